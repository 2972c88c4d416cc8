"""What each column of trials.csv means. The BIDS dictionary and the manual are made from this."""

from typing import NamedTuple

from gazebias.sessions.settings.study import Task


class Column(NamedTuple):
    description: str
    units: str = ""


SHARED = {
    "participant": Column("The participant's code"),
    "visit": Column("The visit at this task, from 1"),
    "block": Column("The block of trials; 0 is practice"),
    "trial": Column("The trial's number in the session, from 1, with practice and aborted trials"),
    "practice": Column("1 for a practice trial, which is not analysed; otherwise 0"),
    "aborted": Column("1 for an aborted saccade trial, which is not analysed; otherwise 0"),
    "episode": Column("The number of the stretch of recording that holds the trial's gaze"),
    "source": Column("What gave the data: real, pilot, mouse or synthetic"),
    "protocol": Column("A hash of the settings that make sessions comparable"),
    "format_version": Column("The version of this table's format"),
}
BANDIT = {
    "left": Column("The symbol on the left: A to D, or E or F in practice"),
    "right": Column("The symbol on the right"),
    "choice": Column("The side chosen: left or right"),
    "left_reward": Column("1 if the left symbol gave a reward, chosen or not; otherwise 0"),
    "right_reward": Column("1 if the right symbol gave a reward, chosen or not; otherwise 0"),
    "rt_ms": Column("From the symbols' onset to the key press", "ms"),
    "left_p": Column("The left symbol's true chance of a reward on this trial"),
    "right_p": Column("The right symbol's true chance of a reward on this trial"),
    "left_dwell": Column(
        "The share of the feedback period in fixations on the left box; missing if gaze was lost"
    ),
    "right_dwell": Column(
        "The share of the feedback period in fixations on the right box; missing if gaze was lost"
    ),
    "gaze_lost_share": Column("The share of the feedback period without valid gaze"),
    "gaze_gated": Column("1 if the outcomes waited for central fixation; 0 if that was waived"),
    "interrupted": Column("1 if the run ended after the choice, so that gaze is missing; else 0"),
}
# A name that ends in _k stands for the columns that end in a number.
SACCADE = {
    "category": Column("The trial's true orientation: 1 clockwise, -1 anticlockwise"),
    "choice": Column("The answer: 1 clockwise, -1 anticlockwise"),
    "rt_ms": Column("From the question's onset to the key press", "ms"),
    "fovea_k": Column("The orientation (1 or -1) of the patch at fixation k"),
    "skipped_k": Column("The orientation of the patch that saccade k passed over"),
    "last_a": Column("The orientation of one patch of the last pair, which is never fixated"),
    "last_b": Column("The orientation of the other patch of the last pair"),
    "abort_reason": Column(
        "Why the trial was aborted: blink, early_saccade, broke_fixation, late_saccade, "
        "missed_landing, contradicted_trigger or no_answer"
    ),
    "saccades_made": Column("How many of the three saccades landed on a patch"),
    "pending_a": Column("The orientation of one patch on offer when the trial was aborted"),
    "pending_b": Column("The orientation of the other patch on offer then"),
    "late_changes": Column(
        "How many display changes came after the eye had landed; missing with the mouse"
    ),
    "orientation_kappa": Column("The patches' concentration around their tilt; more is easier"),
    "chosen_direction_deg_k": Column("Where the target of saccade k lay: 0 right, 90 up", "deg"),
    "skipped_direction_deg_k": Column("Where the patch that saccade k passed over lay", "deg"),
    "cue_ms_k": Column("When the fixated patch vanished to cue saccade k (task clock)", "ms"),
    "onset_ms_k": Column("When saccade k began (task clock)", "ms"),
    "trigger_ms_k": Column("When the target of saccade k was decided (task clock)", "ms"),
    "flip_ms_k": Column("When the display changed for saccade k (task clock)", "ms"),
    "landing_ms_k": Column("When the eye came to rest after saccade k (task clock)", "ms"),
    "in_flight_k": Column("1 if the change reached mid-screen before saccade k landed; else 0"),
}
OF_TASK: dict[Task, dict[str, Column]] = {"bandit": BANDIT, "saccade": SACCADE}
