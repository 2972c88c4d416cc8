"""Keep the operator informed of progress, aborts, drift and the time left.

A task's session makes one `Pace`, and reports each trial to it. *Drift* is how far gaze was from
the fixation mark just before a trial's stimuli, which grows as the calibration goes stale.
"""

from collections import Counter, deque
from statistics import median
from typing import NamedTuple

from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.operator_console import Status
from gazebias.sessions.storage.records import Episode

RECENT_TRIALS = 10


class _Progress(NamedTuple):
    time_s: float
    done_trials: int


class Pace:
    """Sums up the trials so far. Only the count of aborts reaches back before a resume."""

    def __init__(self, controller: SessionController) -> None:
        self._controller = controller
        earlier = controller.session.all(Episode)
        self._aborts = Counter(reason for episode in earlier if (reason := _abort_reason(episode)))
        self._drifts_deg: deque[float] = deque(maxlen=RECENT_TRIALS)
        self._first: _Progress | None = None

    def report(self, episode: Episode, done_trials: int, total_trials: int) -> None:
        """Take in a trial that has just ended, and show the operator the new status."""
        if reason := _abort_reason(episode):
            self._aborts[reason] += 1
        if episode.measures.get("drift_deg") is not None:
            self._drifts_deg.append(episode.measures["drift_deg"])
        drift_deg = median(self._drifts_deg) if self._drifts_deg else None
        remaining_s = self._remaining_s(done_trials, total_trials)
        self._controller.console.show_status(
            Status(done_trials, total_trials, self._aborts, drift_deg, remaining_s)
        )

    def _remaining_s(self, done_trials: int, total_trials: int) -> float | None:
        """Estimate the time left from the mean time of a trial since the first report."""
        now_s = self._controller.display.now_ms() / 1000
        if self._first is None:
            self._first = _Progress(now_s, done_trials)
        timed_trials = done_trials - self._first.done_trials
        if timed_trials <= 0:
            return None
        trial_s = (now_s - self._first.time_s) / timed_trials
        return trial_s * (total_trials - done_trials)


def _abort_reason(episode: Episode) -> str | None:
    return (episode.result or {}).get("abort_reason")
