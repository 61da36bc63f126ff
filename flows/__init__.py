"""Settings, the stages, their order, and the Prefect flows that run them."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .orchestration.flows import crawl_classify, recluster

__all__ = ["crawl_classify", "recluster"]


def __getattr__(name: str) -> Any:
    """Prefect takes seconds to import, and `crawl-classify run` needs none of it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .orchestration import flows

    return getattr(flows, name)


def __dir__() -> list[str]:
    return __all__
