import shutil

import pytest


@pytest.fixture(scope="session")
def chromium():
    if not any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        pytest.skip("needs Chromium")
