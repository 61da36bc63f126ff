"""What runs the stages: this process alone, or Prefect. The stages cannot tell which."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from ..crawler.contract import Submit

Result = TypeVar("Result")


class Runner:
    """Calls everything directly and says nothing. The command and the flow each override a part."""

    def stage(self, name: str, work: Callable[[], None]) -> None:
        """A stage may be tried again."""
        work()

    def step(self, name: str, work: Callable[[], Result]) -> Result:
        return work()

    def shards(self, submit: "Submit") -> "Submit":
        return submit

    def dask_client(self, address: str, **options: Any) -> Any:
        from distributed import Client

        return Client(address, **options)

    def progress(self, text: str) -> None:
        """Replaces the last such line."""

    def log(self, text: str) -> None:
        """A line that stays."""
