import shutil

import pytest

from crawl_classify.crawler.rendering.chromium import _PROGRAMS


@pytest.fixture(scope="session")
def chromium():
    if not any(map(shutil.which, _PROGRAMS)):
        pytest.skip("needs Chromium")
