import pytest

from crawl_classify.flows import pipeline


@pytest.fixture(autouse=True)
def _up_to_spam(monkeypatch):
    stages = {name: pipeline.BUILDING[name] for name in ("crawl", "changes", "features", "spam")}
    monkeypatch.setattr(pipeline, "BUILDING", stages)
    monkeypatch.setattr(pipeline, "FINISHING", {"publish": pipeline.FINISHING["publish"]})
