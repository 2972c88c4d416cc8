"""Who took part in each task, and what they did."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from gazebias.analysis.report.wording import counted
from gazebias.analysis.study.methods.design import bandit_design, groups, saccade_conditions
from gazebias.analysis.study.methods.wording import Recorded, blank, in_words, spread
from gazebias.analysis.study.review import Review
from gazebias.sessions.storage.records import Source
from gazebias.sessions.tables import analysed_rows


def participants(
    trials: pd.DataFrame, reviews: Sequence[Review], source: Source, excluded: int
) -> str:
    people = trials["participant"].nunique()
    if source == "synthetic":
        text = f"The data are simulated, for {counted(people, 'synthetic participant')}."
    elif source == "mouse":
        text = f"The data are from a dry run with {counted(people, 'participant ID')}."
    else:
        text = (
            f"The data are from {counted(people, 'participant')} ({blank('age')}; "
            f"{blank('sex or gender')}; {blank('vision and its correction')}; "
            f"{blank('recruitment, consent and ethical approval')})."
        )
    text += groups(reviews)
    if excluded:
        text += f" The experimenter excluded {excluded} more ({blank('reasons')})."
    completed = analysed_rows(trials).dropna(subset="choice")["participant"].value_counts()
    each = completed.reindex(trials["participant"].unique(), fill_value=0)
    text += f" Each completed {spread(each, '{:g}', 'number')} main trials."
    if partial := sum(not review.quality.summary["finished"] for review in reviews):
        text += f" {counted(partial, 'session')} ended early."
    visits = len(trials[["participant", "visit"]].drop_duplicates())
    if reviews and len(reviews) < visits:
        text += (
            f" What follows holds for {len(reviews)} of the {visits} sessions; the others came as "
            f"trial tables ({blank('their procedure and apparatus')})."
        )
    return text


def bandit_procedure(trials: pd.DataFrame, reviews: Sequence[Review]) -> str:
    if not reviews:
        return (
            "On each trial, participants chose between two symbols. "
            f"{blank('reward schedule, what was shown, timing, practice and payment')}"
        )
    bandit, pay = Recorded(reviews, "study.bandit"), Recorded(reviews, "study.payment")
    colours = Counter(review.info.cell.reward_colour for review in reviews)
    has_losses = bool((trials[["left_reward", "right_reward"]] < 0).any(axis=None))
    endowment = f", counting points from {pay('starting_points')} at the start and never under 0"
    endowment *= has_losses or any(pay.values("starting_points"))
    waived = int((pd.to_numeric(trials["gaze_gated"]) == 0).sum())
    return (
        "The task was the two-armed bandit of Tarantola et al. (2021), set to "
        f"{bandit('practice_trials')} practice trials and {bandit('main_trials')} main trials. "
        f"Participants chose by key.{bandit_design(reviews)} Once gaze had rested within "
        f"{bandit('fixation_radius_px')} px of a central mark for {bandit('fixation_hold_ms')} ms"
        + (f" (waived in {counted(waived, 'trial')})" if waived else "")
        + f", feedback followed for {bandit('feedback_ms')} ms, with outcomes as "
        f"coloured boxes of {bandit('box_width_px')} \N{MULTIPLICATION SIGN} "
        f"{bandit('box_height_px')} px, centred {bandit('box_offset_px')} px to either side. "
        "A reward was "
        + " and ".join(f"{name} in {counted(n, 'session')}" for name, n in sorted(colours.items()))
        + f". Pay was set at {pay('currency')} {pay('fee_per_visit')} a visit plus "
        f"{pay('currency')} {pay('pay_per_reward')} for each reward in the main trials{endowment}. "
        + _dwell(reviews)
    )


def _dwell(reviews: Sequence[Review]) -> str:
    gaze = Recorded(reviews, "study.gaze")
    lost_percent = in_words(100 * share for share in gaze.values("max_lost_share"))
    return (
        f"Fixations were the stretches of at least {gaze('min_fixation_ms')} ms between blinks and "
        f"movements of {gaze('min_saccade_deg')}° or more that were faster than "
        f"{gaze('saccade_speed_deg_s')}°/s (a threshold that rose with the noise). Dwell was the "
        "share of the feedback period spent in fixations inside a box while its outcome showed, "
        "and was missing when more "
        f"than {lost_percent}% of the period had no valid gaze."
    )


def saccade_procedure(trials: pd.DataFrame, reviews: Sequence[Review]) -> str:
    if not reviews:
        return (
            "On each trial, participants made three saccades, each to one of two oriented patches, "
            "and then reported the trial's orientation. "
            f"{blank('stimuli, their match probability, timing, training and payment')}"
        )
    saccade, pay = Recorded(reviews, "study.saccade"), Recorded(reviews, "study.payment")
    visits = Counter(review.info.participant for review in reviews).values()
    shown = trials.reindex(columns=["orientation_kappa", "contrast_levels"])
    kappa, contrast = (in_words(pd.to_numeric(shown[name]).dropna().tolist()) for name in shown)
    has_sound = (segment.display["has_sound"] for review in reviews for segment in review.segments)
    feedback = in_words("a tone" if sound else "a word" for sound in has_sound)
    aborted = trials.loc[trials["practice"] == 0, "aborted"]
    return (
        "The task was the gaze-contingent task of Chattoraj et al. (2021), set to "
        f"{saccade('training_trials')} training trials at the first visit and "
        f"{saccade('blocks')} \N{MULTIPLICATION SIGN} {saccade('trials_per_block')} main trials "
        f"at each. Each participant gave {in_words(visits)} of their visits to the analysis. "
        "Stimuli were annuli of "
        f"band-pass noise, {saccade('patch.diameter_deg')}° across "
        f"({saccade('patch.frequency_cycles_per_deg')} cycles/°, spread "
        f"{saccade('patch.frequency_spread_cycles_per_deg')}; orientation concentration {kappa}; "
        f"level {saccade('patch.mean_level')} ± {contrast} at the peak, on a linear scale of "
        "0 to 255), "
        f"tilted {saccade('patch.tilt_deg')}° clockwise or anticlockwise. Each of a trial's nine "
        f"patches had its category with probability {saccade('match_probability')}. The fixated "
        f"patch vanished after {saccade('viewing_ms')} ms, and a saccade to one of two patches "
        f"{saccade('spacing_deg')}° away had to start within {saccade('saccade_deadline_ms')} ms. "
        "The display changed when the saccade was detected from the speed and direction of the "
        "samples. After three saccades, participants reported the category within "
        f"{saccade('answer_deadline_ms')} ms, with {feedback} as feedback. A trial was aborted by "
        "a blink, a mistimed saccade, gaze more than "
        f"{saccade('window_radius_deg')}° from its patch or a missing answer ({aborted.sum()} "
        f"of {len(aborted)} main trials); up to {saccade('max_replacements_per_block')} a "
        f"block were replaced. Pay was set at {pay('currency')} {pay('fee_per_visit')} a visit."
        + saccade_conditions(reviews)
        + _fovea_test(reviews)
    )


def _fovea_test(reviews: Sequence[Review]) -> str:
    """From the tests that were taken: sessions of earlier releases have the settings, but none."""
    tested = [r for r in reviews if r.quality.summary["fovea_test_passed"] is not None]
    if not tested:
        return ""
    test = Recorded(tested, "study.saccade.fovea_test")
    percent = in_words(100 * share for share in test.values("min_accuracy"))
    passed = sum(review.quality.summary["fovea_test_passed"] for review in tested)
    return (
        f" Before training, {counted(len(tested), 'participant')} judged {test('trials')} single "
        f"patches at the fovea; {passed} had at least {percent}% right at the first or second try."
    )
