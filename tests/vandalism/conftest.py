import pytest

from crawl_classify.flows import pipeline


@pytest.fixture
def vandalism_only(monkeypatch):
    """Leaves out the other models and the report."""
    stages = {name: pipeline.BUILDING[name] for name in ("crawl", "changes", "features", "vandalism")}
    monkeypatch.setattr(pipeline, "BUILDING", stages)
    monkeypatch.setattr(pipeline, "FINISHING", {name: pipeline.FINISHING[name] for name in ("publish", "alerts")})
