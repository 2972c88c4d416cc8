"""Keep the operator informed of progress, aborts, drift and the time left."""

from collections import Counter, deque
from statistics import median

from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.operator_console import Status
from gazebias.sessions.storage.records import Episode

RECENT_TRIALS = 10


class Pace:
    def __init__(self, controller: SessionController) -> None:
        self._controller = controller
        earlier = controller.session.all(Episode)
        self._aborts = Counter(reason for episode in earlier if (reason := _abort_reason(episode)))
        self._drifts_deg: deque[float] = deque(maxlen=RECENT_TRIALS)
        self._first: tuple[float, int] | None = None

    def report(self, episode: Episode, done_trials: int, total_trials: int) -> None:
        if reason := _abort_reason(episode):
            self._aborts[reason] += 1
        if episode.measures.get("drift_deg") is not None:
            self._drifts_deg.append(episode.measures["drift_deg"])
        now_s = self._controller.display.now_ms() / 1000
        first_s, first_done = self._first = self._first or (now_s, done_trials)
        remaining_s = None
        if done_trials > first_done:
            remaining_s = (
                (now_s - first_s) / (done_trials - first_done) * (total_trials - done_trials)
            )
        drift_deg = median(self._drifts_deg) if self._drifts_deg else None
        self._controller.console.show_status(
            Status(done_trials, total_trials, self._aborts, drift_deg, remaining_s)
        )


def _abort_reason(episode: Episode) -> str | None:
    return (episode.result or {}).get("abort_reason")
