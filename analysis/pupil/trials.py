"""The pupil epochs of a stored session, in any task.

A task says where a trial's epoch lies, and lists the resulting table among its `TaskMeasures`. The
pupil is never stored in a journal, so sessions of every release have it.
"""

from collections.abc import Sequence

from gazebias.analysis.gaze.sampling import Period
from gazebias.analysis.measures import RecordedTrial
from gazebias.analysis.pupil.cleaning import PupilSamples
from gazebias.analysis.pupil.epochs import Epochs, Stretch, cut_epochs

NO_EPOCH = (
    "it was not recorded at the baseline or for most of the epoch, or the baseline lay beyond "
    "2 SD for that session"
)


def session_epochs(trials: Sequence[RecordedTrial], phase: str) -> Epochs:
    """Cut an epoch from the flip that first shows `phase` to the last flip of each trial.

    A trial that never reached the phase has none. All of a trial's samples are cleaned, since the
    saccades before the epoch also show how the eye's position affects the pupil.
    """
    return cut_epochs(
        _stretch(trial, phase)
        for trial in trials
        if any(flip.phase == phase for flip in trial.episode.flips)
    )


def _stretch(trial: RecordedTrial, phase: str) -> Stretch:
    samples, flips = trial.samples, trial.episode.flips
    return Stretch(
        trial=trial.episode.plan["trial"],
        samples=PupilSamples(
            time_ms=samples["time_ms"],
            size=samples["pupil"],
            measure="area",
            x_px=samples["x_px"],
            y_px=samples["y_px"],
            px_per_deg=trial.screen.px_per_deg,
        ),
        recorded=Period(flips[0].flip_ms, max([flips[-1].flip_ms, *samples["time_ms"][-1:]])),
        epoch=Period(trial.onset_ms(phase), flips[-1].flip_ms),
    )
