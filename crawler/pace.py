"""How long to wait between two requests to one host, from what its answers have shown."""

from dataclasses import dataclass

SLOW_ANSWER_S = 1.0
_ANSWERS_BEFORE_CREDIT = 2
_FIRST_BACKOFF_S = {429: 1.0, 503: 0.25}
# A 503 may also mean a broken page, which no delay fixes. So it raises the delay only this far.
_MAX_503_STEPS_IN_A_ROW, _MAX_503_FACTOR, _MAX_503_BACKOFF_S = 3, 10, 4.0
_RECOVERY = 0.8
_PATIENCE = 5
_NEGLIGIBLE_S = 0.2


@dataclass(slots=True)
class Pace:
    """The delay doubles with each refusal. After some good answers a shorter one is tried, and then more often.

    If that is refused, the last delay that worked comes back, and the next try waits five times as long.
    """

    backoff_s: float = 0.0
    """The delay that refusals have led to."""
    proven_s: float = 0.0
    """The backoff under which the last good answer came."""
    crawl_delay_s: float = 0.0
    slow_s: float = 0.0
    """How long the server took for each of its last two answers, at least, if that is slow."""
    refusals: int = 0
    answers: int = 0
    fastest_s: float | None = None
    typical_s: float = 0.0
    _last_latency_s: float = 0.0
    _refusals_in_a_row: int = 0
    _answers_at_this_delay: int = 0
    _patience: int = _PATIENCE
    _failed_tries: int = 0
    _longer_s: float = 0.0
    """The backoff before it was last shortened."""

    def delay_s(self, least_s: float) -> float:
        return max(least_s, self.crawl_delay_s, self.backoff_s, self.slow_s)

    def rest_s(self, least_s: float, latency_s: float) -> float:
        """The wait from the start of an answer to the next request.

        The delay runs from when the request arrived, which is known only to lie before its answer. The time that
        this host always takes is credited, so that a busy worker never shortens the gap.
        """
        delay_s = max(least_s, self.crawl_delay_s)
        usual_s = (self.fastest_s or 0.0) if self.answers > _ANSWERS_BEFORE_CREDIT else 0.0
        return max(delay_s - min(0.9 * min(usual_s, latency_s), delay_s / 2), self.backoff_s, self.slow_s)

    def record_time(self, took_s: float) -> None:
        """For every request, also one that failed."""
        self.typical_s += (took_s - self.typical_s) / min(self.answers + 1, 4)

    def record_latency(self, latency_s: float, may_be_our_queue: bool) -> None:
        self.fastest_s = latency_s if self.fastest_s is None else min(self.fastest_s, latency_s)
        latency_s = 0.0 if may_be_our_queue else latency_s
        lately_s, self._last_latency_s = min(latency_s, self._last_latency_s), latency_s
        self.slow_s = lately_s if lately_s >= SLOW_ANSWER_S else 0.0

    def record_answer(self, least_s: float) -> None:
        self.answers += 1
        self._answers_at_this_delay += 1
        self._refusals_in_a_row, self.proven_s = 0, self.backoff_s
        if self._answers_at_this_delay >= self._patience:
            if self._longer_s:  # The last try has worked.
                self._failed_tries = 0
            self._longer_s, self.backoff_s = self.backoff_s, shortened(self.backoff_s, least_s)
            self._answers_at_this_delay, self._patience = 0, min(max(self._patience // 2, 2), _PATIENCE)

    def record_refusal(self, status: int, least_s: float, retry_after_s: float | None = None) -> None:
        """For a 429 or a 503. If the host says how much too early we were, the delay grows by no more than that."""
        self.refusals += 1
        self._refusals_in_a_row += 1
        least_s = max(least_s, self.crawl_delay_s)
        if self._longer_s:
            self._failed_tries = min(self._failed_tries + 1, 2)
            backoff_s, self._longer_s = self._longer_s, 0.0
        else:
            self._failed_tries = 0
            backoff_s = max(2 * self.backoff_s, 2 * least_s, _FIRST_BACKOFF_S[status])
        if retry_after_s:
            backoff_s = min(backoff_s, max(self.backoff_s, least_s) + retry_after_s)
        if status == 503:
            may_grow = self._refusals_in_a_row <= _MAX_503_STEPS_IN_A_ROW
            backoff_s = min(backoff_s, max(_MAX_503_FACTOR * least_s, _MAX_503_BACKOFF_S)) if may_grow else 0.0
        self.backoff_s = max(self.backoff_s, backoff_s)
        self._answers_at_this_delay, self._patience = 0, _PATIENCE ** (1 + self._failed_tries)


def shortened(backoff_s: float, least_s: float) -> float:
    """One step of recovery. Zero once the backoff adds nothing."""
    backoff_s *= _RECOVERY
    return backoff_s if backoff_s > max(least_s, _NEGLIGIBLE_S) else 0.0
