"""What a bandit session's samples yield of the pupil: an epoch for each trial's feedback period.

`gb.read_pupil` gets every bin. A report gets a row for each trial, whose cells hold the epoch at a
lower rate, so that a study takes about a kilobyte a trial however fast it was sampled. A running
session imports this file, so it uses no plotting or fitting library.
"""

from collections.abc import Sequence

import pandas as pd

from gazebias.analysis.measures import GazeTable, RecordedTrial
from gazebias.analysis.pupil.epochs import KEPT, Epochs
from gazebias.analysis.pupil.position import BIN_MS
from gazebias.analysis.pupil.trials import NO_EPOCH, session_epochs
from gazebias.sessions.luminance import relative_luminance

# After a filter at 4 Hz, 20 values a second lose next to nothing.
STEP_MS = 50
GAZE_LEFT = "gaze left the centre"


def time_course_table(trials: Sequence[RecordedTrial]) -> pd.DataFrame:
    """Return a row for each 10 ms of each epoch that was kept."""
    return _feedback_epochs(trials).time_courses()


def epoch_table(trials: Sequence[RecordedTrial]) -> pd.DataFrame:
    """Return a row for each epoch, with what decides whether its pupil can be interpreted.

    The cells of change_percent and uncorrected_percent are arrays, with a value every STEP_MS.
    """
    cut = _feedback_epochs(trials)
    table = cut.summary()
    if table.empty:
        return table
    step = STEP_MS // BIN_MS
    # A copy lets go of the bins in between.
    table["change_percent"] = [epoch.change_percent[::step].copy() for epoch in cut.epochs]
    table["uncorrected_percent"] = [
        epoch.uncorrected_percent[::step].copy() for epoch in cut.epochs
    ]
    info = trials[0].info
    bandit, gamma = info.study.bandit, info.rig.screen.gamma
    return table.assign(
        is_corrected=cut.position_effect.is_known,
        is_gaze_held=bandit.feedback_gaze == "centre",
        has_points=bandit.counts_points,
        reward_colour=info.cell.reward_colour,
        orange_luminance=round(relative_luminance(bandit.orange, gamma), 4),
        purple_luminance=round(relative_luminance(bandit.purple, gamma), 4),
    )


def _feedback_epochs(trials: Sequence[RecordedTrial]) -> Epochs:
    """Cut the epochs. Where gaze was to stay at the centre, leave out those in which it did not."""
    # A trial without feedback has no outcome to respond to, and may have had no steady baseline.
    trials = [trial for trial in trials if trial.episode.plan.get("feedback") != "none"]
    cut = session_epochs(trials, "outcomes")
    if not trials or trials[0].study.bandit.feedback_gaze != "centre":
        return cut
    limit_deg = trials[0].study.bandit.fixation_radius_px / trials[0].screen.px_per_deg
    epochs = [
        epoch._replace(status=GAZE_LEFT)
        if epoch.status == KEPT and epoch.gaze_shift_deg > limit_deg
        else epoch
        for epoch in cut.epochs
    ]
    return cut._replace(epochs=epochs)


PUPIL_TABLES = {
    "pupil": GazeTable(
        time_course_table,
        in_analysis=False,
        why_absent=f"{NO_EPOCH}, or no outcome showed, or gaze left a centre that it had to keep",
    ),
    "pupil_epochs": GazeTable(epoch_table),
}
