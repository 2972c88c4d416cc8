"""The saccade task's paragraphs in the report's draft of a methods section.

The procedure is described from the settings that each session stored, which its `Review` holds.
The analysis is described from what it really did, which is this task's part of results.json.
`analysis/study/methods/` puts the draft together, and has the phrases that tasks share.
"""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter

import pandas as pd

from gazebias.analysis.report.blocks import Results
from gazebias.analysis.report.wording import counted, listed
from gazebias.analysis.saccade.measures import LANDED_SPEED_DEG_S
from gazebias.analysis.study.methods.wording import (
    CONDITIONS_GIVEN,
    NOT_ANALYSED,
    TIMES,
    RecordedSettings,
    blank,
    conditions_in_words,
    intervals_in_words,
    merged_over_sessions,
    software_in_words,
    values_in_words,
)
from gazebias.analysis.study.review import Review
from gazebias.sessions.saccade.columns import patch_columns, saccades_in
from gazebias.sessions.saccade.settings import SaccadeSettings
from gazebias.sessions.settings.intervals import LengthOrRange
from gazebias.sessions.settings.study import Study
from gazebias.sessions.tables import analysed_rows


def procedure(trials: pd.DataFrame, reviews: Sequence[Review]) -> str:
    """Say what participants did. A table from elsewhere tells little of that."""
    if not reviews:
        saccades = counted(saccades_in(analysed_rows(trials)), "saccade")
        return (
            f"On each trial, participants made {saccades}, each to one of two oriented patches, "
            f"and then reported the trial's orientation.{_cues_in_table(trials)} "
            f"{blank('stimuli, their match probability, timing, training and payment')}"
        )
    saccade = RecordedSettings(reviews, "study.saccade")
    pay = RecordedSettings(reviews, "study.payment")
    # Sessions that differ in this are never pooled.
    saccade_count = reviews[0].info.study.saccade.saccades
    saccades = counted(saccade_count, "saccade")
    visits = Counter(review.info.participant for review in reviews).values()
    # The patches' strength may have been fitted to each person, so it is read from the trials.
    strengths = trials.reindex(columns=["orientation_kappa", "contrast_levels"])
    kappa = values_in_words(pd.to_numeric(strengths["orientation_kappa"]).dropna().tolist())
    contrast = values_in_words(pd.to_numeric(strengths["contrast_levels"]).dropna().tolist())
    displays = [segment.display for review in reviews for segment in review.segments]
    feedback = values_in_words("a tone" if shown["has_sound"] else "a word" for shown in displays)
    aborted = trials.loc[trials["practice"] == 0, "aborted"]
    conditions = merged_over_sessions(_conditions(review.info.study.saccade) for review in reviews)
    return (
        "The task was the gaze-contingent task of Chattoraj et al. (2021), set to "
        f"{saccade('training_trials')} training trials at the first visit and "
        f"{saccade('blocks')} {TIMES} {saccade('trials_per_block')} main trials "
        f"at each. Each participant gave {values_in_words(visits)} of their visits to the "
        "analysis. Stimuli were annuli of "
        f"band-pass noise, {saccade('patch.diameter_deg')}° across "
        f"({saccade('patch.frequency_cycles_per_deg')} cycles/°, spread "
        f"{saccade('patch.frequency_spread_cycles_per_deg')}; orientation concentration {kappa}; "
        f"level {saccade('patch.mean_level')} ± {contrast} at the peak, on a linear scale of "
        "0 to 255), "
        f"tilted {saccade('patch.tilt_deg')}° clockwise or anticlockwise. Each of a trial's "
        f"{len(patch_columns(saccade_count))} patches had its category with probability "
        f"{saccade('match_probability')}. {_whether_stated(trials)} The fixated "
        f"patch vanished after {saccade.interval('viewing_ms')} ms, and a saccade to one of two "
        f"patches {saccade('spacing_deg')}° away had to start within "
        f"{saccade('saccade_deadline_ms')} ms. "
        "The display changed when the saccade was detected from the speed and direction of the "
        f"samples. After {saccades}, participants reported the category within "
        f"{saccade('answer_deadline_ms')} ms, with {feedback} as feedback. A trial was aborted by "
        "a blink, a mistimed saccade, gaze more than "
        f"{saccade('window_radius_deg')}° from its patch or a missing answer ({aborted.sum()} "
        f"of {len(aborted)} main trials); up to {saccade('max_replacements_per_block')} a "
        f"block were replaced. Pay was set at {pay('currency')} {pay('fee_per_visit')} a visit."
        f"{_prior_cues(reviews)}{_ratings(saccade)}{conditions}{_fovea_test(reviews)}"
    )


def _whether_stated(trials: pd.DataFrame) -> str:
    is_stated = trials["match_stated"].dropna() == 1
    if not is_stated.any():
        return "The built-in instructions did not state this."
    if is_stated.all():
        return "Participants were told so."
    return f"Participants were told so for {is_stated.mean():.0%} of the trials."


def _prior_cues(reviews: Sequence[Review]) -> str:
    """Describe the cues before the trials, if any condition has them."""
    variants = [
        settings for review in reviews for settings in review.info.study.saccade.variants().values()
    ]
    cued = [settings for settings in variants if settings.prior_validity]
    if not cued:
        return ""
    which = "each trial" if len(cued) == len(variants) else "each trial of a cued condition"
    return (
        f" Before {which}, words at the centre named one category for "
        f"{intervals_in_words([settings.prior_ms for settings in cued])} ms. They were right with "
        f"probability {values_in_words(settings.prior_validity for settings in cued)}, which they "
        "stated."
    )


def _cues_in_table(trials: pd.DataFrame) -> str:
    """Say what a table from elsewhere shows of cues before its trials."""
    cues = analysed_rows(trials).reindex(columns=["prior", "prior_validity"])
    cued = cues.dropna()
    if cued.empty:
        return ""
    return (
        f" Before {len(cued)} of {len(cues)} trials, a cue named one category, with a stated "
        f"validity of {values_in_words(cued['prior_validity'].tolist())}."
    )


def _ratings(saccade: RecordedSettings) -> str:
    levels = saccade.values("confidence_levels")
    if not any(levels):
        return ""
    where = "" if all(levels) else ", in the conditions that asked for it"
    return (
        " Between the answer and its feedback, confidence was rated on "
        f"{values_in_words(filter(None, levels))} steps without a deadline{where}."
    )


def _conditions(settings: SaccadeSettings) -> str:
    differences = {
        name: [
            f"{setting} was {_setting_in_words(attrgetter(setting)(settings.under(name)))}"
            for setting in sorted(settings.overridden())
        ]
        for name in settings.conditions
    }
    return conditions_in_words(CONDITIONS_GIVEN[settings.conditions_by], differences)


def _setting_in_words(value: LengthOrRange | None) -> str:
    """Give a condition's value of a setting, which may be a range or switched off."""
    return "not set" if value is None else intervals_in_words([value])


def _fovea_test(reviews: Sequence[Review]) -> str:
    """Describe the tests that were taken. Early releases stored the settings, but no test."""
    tested = [review for review in reviews if pd.notna(review.quality.summary["fovea_test_passed"])]
    if not tested:
        return ""
    test = RecordedSettings(tested, "study.saccade.fovea_test")
    percent = values_in_words(100 * share for share in test.values("min_accuracy"))
    passed = sum(review.quality.summary["fovea_test_passed"] for review in tested)
    return (
        f" Before training, {counted(len(tested), 'participant')} judged {test('trials')} single "
        f"patches at the fovea; {passed} had at least {percent}% right at the first or second try."
    )


def display_changes(reviews: Sequence[Review]) -> list[str]:
    """Return a sentence on how often the display changed in time, if any landing was measured."""
    sessions = pd.DataFrame(review.quality.summary for review in reviews)
    landed = sessions["landed_saccades"].sum()
    if not landed:
        return []
    in_time = round((sessions["in_flight_share"] * sessions["landed_saccades"]).sum())
    is_lag_known = all(review.info.rig.screen.lag_ms is not None for review in reviews)
    return [
        f"The display changed before the eye landed in {in_time} of {landed} saccades, taking a "
        f"landing as a speed under {LANDED_SPEED_DEG_S}°/s toward the target"
        + ("." if is_lag_known else " and the screen's unmeasured lag as 0.")
    ]


def analysis(trials: pd.DataFrame, study: Study, results: Results) -> str:
    """Say how the trials were analysed, leaving out any step that was not taken."""
    people = results.get("participants")
    if not people:
        return NOT_ANALYSED
    settings = study.analysis.saccade
    sentences = [
        software_in_words(study),
        "Each participant's choice weights were estimated from their completed main trials by "
        f"logistic regression (normal prior, SD {settings.weight_prior_sd:g}), and gave their "
        "belief before each saccade from the patches seen before that pair. Among saccades whose "
        "two targets differed, the share that went to the patch agreeing with the belief was "
        f"tested against 0.5 (two-sided binomial test, alpha {settings.alpha:g}).",
    ]
    if settings.exclude_late_changes and "late_changes" in trials:
        late = int((pd.to_numeric(analysed_rows(trials)["late_changes"]) > 0).sum())
        sentences.append(f"Trials with a display change after the landing ({late}) were left out.")
    if fitted := sum(person["fit"] is not None for person in people.values()):
        sentences.append(
            f"For the {counted(fitted, 'participant')} whose belief could be estimated, the "
            f"sampling observer of Chattoraj et al. (2021), with {settings.n_sensory} sensory "
            "samples, was fitted on a grid and compared with four rivals by Bayes factors. The "
            "belief's effect on the choice of target was estimated among saccades of the same "
            "number, from the same orientation and after the same earlier choices (Peto's log "
            "odds), and a bias was claimed only if it lay significantly above the most that an "
            "ideal observer would show with a periphery that fitted. The trend in the weights was "
            "their least-squares slope over fixations."
        )
    if results.get("signature_excess"):
        sentences.append(
            "Because of the high match probability, the same test was made of the log odds by "
            "which an observer with one cognitive sample would differ from an ideal one, and "
            "either test could establish a bias."
        )
    if results.get("prior_excess"):
        sentences.append(
            "The cue's stated log odds were a further term of the belief, and the cue's own effect "
            "was estimated in the same way among saccades with the same sum of earlier patches."
        )
    if results.get("confidence"):
        sentences.append(
            "Ratings were related to accuracy and to the weighted evidence by areas under ROC "
            "curves, which were tested over participants (Student's t)."
        )
    if results.get("group"):
        sentences.append(
            "Group estimates and their 95% intervals came from normal random-effects models, with "
            "shares on the arcsine scale. Log Bayes factors were summed over participants."
        )
    if results.get("peripheral_link"):
        sentences.append("The share was correlated with the mean weight of unfoveated patches.")
    if by := results.get("by"):
        sentences.append(
            f"The share was compared by {listed(by)} in one Bayesian linear mixed model, and a "
            "change was claimed only if its 95% interval, and that of the change in the belief's "
            "effect beyond an ideal observer's, lay on the same side of zero."
        )
    return " ".join(sentences)
