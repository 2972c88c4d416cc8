"""Sum up a session's latest trials for the operator, and say when they should step in.

The limits are rules of thumb for acting now. They exclude nothing, and the quality page judges the
whole session afterwards. *Drift* is how far gaze was from the fixation mark before the stimuli.
"""

from collections import Counter, deque
from collections.abc import Iterator
from statistics import fmean, median
from typing import NamedTuple

from gazebias.sessions.storage.records import Episode

RECENT_TRIALS = 20
# Gaze is judged on fewer trials, so that a warning soon follows a fault and its repair.
GAZE_TRIALS = 5
MIN_TRIALS_TO_JUDGE = 10
MOST_LOST_SHARE = 0.25
MOST_UNANSWERED_SHARE = 0.5
LEAST_IN_FLIGHT_SHARE = 0.5


class RecentTrial(NamedTuple):
    """One trial. What it did not measure is None."""

    choice: str | int | None
    is_correct: bool | None
    rt_ms: float | None
    abort_reason: str | None
    lost_share: float | None  # of its samples, in which the eye was not seen
    drift_deg: float | None
    # For each change of the display that a saccade set off: 1 if it came before the eye landed.
    in_flight: list[int]

    @classmethod
    def of(
        cls, episode: Episode, is_correct: bool | None, lost_share: float | None
    ) -> "RecentTrial":
        result, measures = episode.result or {}, episode.measures
        return cls(
            choice=result.get("choice"),
            is_correct=is_correct,
            rt_ms=result.get("rt_ms"),
            abort_reason=result.get("abort_reason"),
            lost_share=lost_share,
            drift_deg=measures.get("drift_deg"),
            in_flight=[
                value
                for name, value in measures.items()
                if name.startswith("in_flight_") and value is not None
            ],
        )


class RecentSummary(NamedTuple):
    correct_share: float | None
    median_rt_ms: float | None
    lost_share: float | None
    drift_deg: float | None
    in_flight_share: float | None


class RecentTrials:
    def __init__(self) -> None:
        self.trials: deque[RecentTrial] = deque(maxlen=RECENT_TRIALS)

    def summary(self) -> RecentSummary:
        latest = list(self.trials)[-GAZE_TRIALS:]
        correct = [trial.is_correct for trial in self.trials if trial.is_correct is not None]
        times_ms = [trial.rt_ms for trial in self.trials if trial.rt_ms is not None]
        lost = [trial.lost_share for trial in latest if trial.lost_share is not None]
        drifts_deg = [trial.drift_deg for trial in latest if trial.drift_deg is not None]
        in_flight = [change for trial in self.trials for change in trial.in_flight]
        return RecentSummary(
            correct_share=fmean(correct) if correct else None,
            median_rt_ms=median(times_ms) if times_ms else None,
            lost_share=fmean(lost) if lost else None,
            drift_deg=median(drifts_deg) if drifts_deg else None,
            in_flight_share=fmean(in_flight) if in_flight else None,
        )

    def warnings(self, summary: RecentSummary, drift_limit_deg: float) -> Iterator[str]:
        """Give each reason to step in, with what to do."""
        if len(self.trials) < GAZE_TRIALS:
            return
        if (summary.lost_share or 0) > MOST_LOST_SHARE:
            yield (
                f"The eye was lost for {summary.lost_share:.0%} of the last {GAZE_TRIALS} trials. "
                "Pause, and check the camera's picture and the participant's head."
            )
        if (summary.drift_deg or 0) > drift_limit_deg:
            yield (
                f"Gaze has drifted by {summary.drift_deg:.2f}°, and this task allows "
                f"{drift_limit_deg:g}°. Recalibrate."
            )
        if len(self.trials) < MIN_TRIALS_TO_JUDGE:
            return
        unanswered = [trial for trial in self.trials if trial.choice is None]
        if len(unanswered) > MOST_UNANSWERED_SHARE * len(self.trials):
            reasons = Counter(trial.abort_reason or "no_answer" for trial in unanswered)
            commonest = reasons.most_common(1)[0][0].replace("_", " ")
            yield (
                f"{len(unanswered)} of the last {len(self.trials)} trials were lost (most often: "
                f"{commonest}). Pause and explain the task again, or recalibrate."
            )
        choices = [trial.choice for trial in self.trials if trial.choice is not None]
        if len(choices) == RECENT_TRIALS and len(set(choices)) == 1:
            yield (
                f"The last {RECENT_TRIALS} answers were all given with one key. Pause, test both "
                "keys, and ask what they take the task to be."
            )
        if summary.in_flight_share is not None and summary.in_flight_share < LEAST_IN_FLIGHT_SHARE:
            yield (
                f"Only {summary.in_flight_share:.0%} of the display's changes came before the eye "
                "landed. Pause, and close other programs."
            )
