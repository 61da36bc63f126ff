"""[schedule], [retention], [alerts], [compute] and [pipeline]: when, where and how runs happen."""

from zoneinfo import available_timezones

from pydantic import Field, field_validator

from .section import Section, Strings

MIN_MEMORY_GB = 2


class ScheduleSettings(Section):
    nightly: str = "0 2 * * *"
    """When `serve` starts a run, as cron. Empty: never."""
    recluster: str = "0 12 * * 0"
    """When `serve` clusters all pages again, as cron. Empty: never."""
    timezone: str = ""
    """Of both schedules, such as "Europe/Paris". Empty: this machine's."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if not name:
            return name
        if zone := next((zone for zone in available_timezones() if zone.lower() == name.strip().lower()), None):
            return zone
        raise ValueError(f"{name!r} is not a time zone such as Europe/Paris")


class RetentionSettings(Section):
    generations: int = Field(1, ge=1)
    """How many whole copies of the results to keep, the latest included. Each holds the whole history."""
    history_days: float = Field(365, ge=0)
    """How long the earlier texts of pages are kept. That a page changed, and its verdicts, are kept for ever."""
    absent_days: float = Field(90, ge=0)
    """How long the last copy of a page that is gone or out of reach is kept. That of a labelled page always is."""
    prefect_days: float = Field(30, ge=1)
    """How long `serve` keeps Prefect's flow runs, logs and events."""


class AlertSettings(Section):
    urls: Strings = Field((), repr=False)
    """Apprise addresses (mail, Slack, a webhook) for failed runs and the digest. $NAME is read from the environment."""


class ComputeSettings(Section):
    dask_address: str = ""
    """A Dask scheduler, such as "tcp://scheduler:8786". Empty: this machine's cores."""
    dask_wait_s: float = Field(60, ge=0)
    """How long a run waits while the cluster has no worker."""
    processes: int | None = Field(None, ge=1, le=256)
    """The most crawling and parsing processes on this machine. Unset: one a core, within `memory_gb`."""
    memory_gb: float | None = Field(None, ge=MIN_MEMORY_GB, le=100_000)
    """How much memory a run may use on this machine. Unset: three quarters of it. No result depends on it."""


class PipelineSettings(Section):
    extra_stages: Strings = ()
    """Your own functions, as "module:function". Each gets a DuckDB connection to tonight's results before they are
    published, and may create tables in the schema `custom`."""
