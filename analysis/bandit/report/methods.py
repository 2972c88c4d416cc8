"""The bandit's paragraphs in the report's draft of a methods section.

The procedure is described from the settings that each session stored, which its `Review` holds.
The analysis is described from what it really did, which is the bandit's part of results.json.
`analysis/study/methods/` puts the draft together, and has the phrases that tasks share.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version

import pandas as pd

from gazebias.analysis.bandit.models.wide import NAME as WIDE
from gazebias.analysis.bandit.pupil.blocks import pupil_methods
from gazebias.analysis.contrasts.sentences import comparisons_in_methods
from gazebias.analysis.report.blocks import Results, Table
from gazebias.analysis.report.vocabulary import in_words
from gazebias.analysis.report.wording import columns_in_words, counted, listed
from gazebias.analysis.study.methods.wording import (
    CONDITIONS_GIVEN,
    NOT_ANALYSED,
    TIMES,
    RecordedSettings,
    blank,
    conditions_in_words,
    merged_over_sessions,
    software_in_words,
    values_in_words,
)
from gazebias.analysis.study.review import Review
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.bandit.promises import variants_as_played
from gazebias.sessions.bandit.settings import INTERVALS, BanditSettings
from gazebias.sessions.settings.intervals import interval_in_words
from gazebias.sessions.settings.study import Study

FEEDBACK = {
    "complete": "the outcomes of both symbols were shown",
    "partial": "only the chosen symbol's outcome was shown",
    "none": "no outcome was shown",
}
# By what the estimate about looking rests on.
LOOKING = {
    "dwell": "The rate also varied with dwell. Participants chose where to look, so this term was "
    "interpreted as an association.",
    "assigned": "The effect of viewing time on the rate was estimated from the durations that were "
    "dealt at random, as shares of the feedback period and centred within participant, condition, "
    "choice and outcome. Dwell did not enter this model.",
}
REWARD_COLUMNS = ["left_reward", "right_reward"]


def procedure(trials: pd.DataFrame, reviews: Sequence[Review]) -> str:
    """Say what participants did. A table from elsewhere tells little of that."""
    if not reviews:
        return (
            "On each trial, participants chose between two symbols. "
            f"{blank('reward schedule, what was shown, timing, practice and payment')}"
        )
    bandit = RecordedSettings(reviews, "study.bandit")
    feedback = _length(bandit, "feedback_ms")
    with_gaze = [review for review in reviews if review.info.has_gaze]
    design = merged_over_sessions(_design_of_each(reviews))
    colour_counts = Counter(review.info.cell.reward_colour for review in reviews)
    colours = " and ".join(
        f"{colour} in {counted(count, 'session')}"
        for colour, count in sorted(colour_counts.items())
    )
    return (
        "The task was the two-armed bandit of Tarantola et al. (2021), set to "
        f"{bandit('practice_trials')} practice trials and {bandit('main_trials')} main trials. "
        f"Participants chose by key.{design} {_before_feedback(trials, bandit)}, "
        f"feedback followed for {feedback}, with outcomes as "
        f"coloured boxes of {bandit('box_width_px')} {TIMES} {bandit('box_height_px')} px, "
        f"centred {bandit('box_offset_px')} px to either side. A reward was {colours}. "
        f"{_pay(trials, reviews)} {_dwell(with_gaze) if with_gaze else ''}"
    ).rstrip()


def _before_feedback(trials: pd.DataFrame, bandit: RecordedSettings) -> str:
    """Say what the outcomes waited for. Without a tracker, they cannot wait for a fixation."""
    hold = _length(bandit, "fixation_hold_ms")
    if set(bandit.of_task("paced_by")) == {"scanner"}:
        return f"After a central mark had shown from the choice until {hold} past its deadline"
    is_gated = pd.to_numeric(trials["gaze_gated"]).dropna() == 1
    if len(is_gated) and not is_gated.any():
        return f"After a central mark had shown for {hold}"
    waived_count = int((~is_gated).sum())
    waived = f" (waived in {counted(waived_count, 'trial')})" if waived_count else ""
    radius_px = bandit("fixation_radius_px")
    return f"Once gaze had rested within {radius_px} px of a central mark for {hold}{waived}"


def _length(bandit: RecordedSettings, name: str) -> str:
    """Say how long an interval lasted, by its setting or by a column of the lab's schedule."""
    if any(name in rows[0].intervals_ms for rows in bandit.of_task("schedule") if rows):
        return "the time that the schedule gave"
    return f"{bandit.interval(name)} ms"


def _pay(trials: pd.DataFrame, reviews: Sequence[Review]) -> str:
    pay = RecordedSettings(reviews, "study.payment")
    text = (
        f"Pay was set at {pay('currency')} {pay('fee_per_visit')} a visit plus "
        f"{pay('currency')} {pay('pay_per_reward')} for each reward in the main trials"
    )
    has_losses = (trials[REWARD_COLUMNS] < 0).any(axis=None)
    if has_losses or any(pay.values("starting_points")):
        text += f", counting points from {pay('starting_points')} at the start and never under 0"
    return f"{text}."


def _dwell(reviews: Sequence[Review]) -> str:
    gaze = RecordedSettings(reviews, "study.gaze")
    lost_percent = values_in_words(100 * share for share in gaze.values("max_lost_share"))
    fixations = (
        f"Fixations were the stretches of at least {gaze('min_fixation_ms')} ms between blinks and "
        f"movements of {gaze('min_saccade_deg')}° or more that were faster than "
        f"{gaze('saccade_speed_deg_s')}°/s (a threshold that rose with the noise)."
    )
    if "free" not in RecordedSettings(reviews, "study.bandit").values("feedback_gaze"):
        return fixations
    return (
        f"{fixations} Dwell was the "
        "share of the feedback period spent in fixations inside a box while its outcome showed, "
        f"and was missing when more than {lost_percent}% of the period had no valid gaze."
    )


def _design_of_each(reviews: Sequence[Review]) -> list[str]:
    """Describe each session's design. That takes drawing schedules, so equal settings share it."""
    settings = [review.info.study.bandit for review in reviews]
    keys = [bandit.model_dump_json() for bandit in settings]
    distinct = dict(zip(keys, settings, strict=True))
    designs = {key: _design(bandit) for key, bandit in distinct.items()}
    return [designs[key] for key in keys]


def _design(bandit: BanditSettings) -> str:
    """Give the rules that all of one session's conditions share, and then those of each."""
    # A share is rounded to whole trials, and a reversal that was set may never have come.
    as_played = variants_as_played(bandit)
    rules = {name: list(_rules(settings, bandit)) for name, settings in as_played.items()}
    first_rules, *other_rules = rules.values()
    shared = [rule for rule in first_rules if all(rule in others for others in other_rules)]
    text = "".join(f" {rule[0].upper()}{rule[1:]}." for rule in shared)
    if bandit.blocks > 1:
        symbols = "each with new symbols" if bandit.fresh_symbols else "with the same symbols"
        text += f" The main trials formed {bandit.blocks} blocks, {symbols}."
    if bandit.visits > 1:
        text += f" There were {bandit.visits} visits, each with new symbols ({blank('interval')})."
    how_given = "by the schedule"
    if bandit.allocated_conditions:
        how_given = CONDITIONS_GIVEN[bandit.conditions_by]
    differences = {
        name: [rule for rule in its_rules if rule not in shared]
        for name, its_rules in rules.items()
        if name
    }
    return text + conditions_in_words(how_given, differences)


def _rules(condition: BanditSettings, task: BanditSettings) -> Iterator[str]:
    """Yield a clause for each rule, given the settings in one condition and those of the task."""
    # A lab's own schedule sets forcing and feedback for all of its trials or for none.
    scheduled = task.schedule[0] if task.schedule else None
    if scheduled:
        count = task.symbols_per_set
        yield f"the trials, with {count} symbols, followed the lab's {blank('schedule')}"
    else:
        yield _reward_rates(condition)
    if reversal_trials := condition.reverse_every_trials:
        yield f"better and worse symbols traded chances every {reversal_trials} trials"
    if condition.outcomes != (0, 1) or "outcomes" in task.overridden():
        worse, better = condition.outcomes
        yield f"a symbol gave {better} or {worse} points, as written in its box"
    if scheduled and scheduled.forced:
        yield "in the trials that the schedule forced, a frame marked the symbol to take"
    elif condition.forced_share:
        yield f"in {100 * condition.forced_share:.3g}% of trials a frame marked the symbol to take"
    if condition.response_deadline_ms:
        yield (
            f"a choice was due within {condition.response_deadline_ms:g} ms, and a missed trial "
            "showed no outcome and earned the worse one"
        )
    if task.paced_by == "scanner":
        yield (
            f"each run began with the scanner's trigger, had {task.scanner_rest_ms:g} ms of rest "
            "at either end, and kept to onsets that were fixed in advance"
        )
    if condition.confidence_levels:
        yield f"confidence in each free choice was rated on {condition.confidence_levels} steps"
    if scheduled and scheduled.feedback:
        yield "the schedule set which outcomes were shown"
    elif share := condition.no_feedback_share:
        yield f"{FEEDBACK[condition.feedback]}, but for {100 * share:.3g}% of trials with none"
    else:
        yield FEEDBACK[condition.feedback]
    if condition.no_feedback_ms and (condition.no_feedback_share or condition.feedback == "none"):
        yield (
            "a trial without feedback needed no fixation, and showed grey boxes for "
            f"{condition.no_feedback_ms:g} ms"
        )
    if condition.covers_before_outcomes:
        yield "grey boxes appeared with the central mark, and an outcome changed only their colour"
    if condition.feedback_gaze == "centre":
        yield "the mark stayed during the feedback, and participants were told to keep fixating it"
    if condition.reveal == "gaze":
        yield "an outcome showed only while gaze was inside its box"
    elif condition.reveal != "always":
        whose = "dealt at random" if condition.reveal == "timed" else "the chosen and the other one"
        times = "{:g} and {:g} ms".format(*condition.reveal_ms)
        yield f"the outcomes showed one after the other in a random order, for {times} ({whose})"
    if scheduled and "between_trials_ms" in scheduled.intervals_ms:
        yield "the schedule set the time between trials"
    elif isinstance(condition.between_trials_ms, tuple):
        yield f"a random {interval_in_words(condition.between_trials_ms)} ms lay between trials"
    # The procedure gives the intervals once, so a condition that changes one must say so.
    for name in sorted(task.overridden() & set(INTERVALS)):
        yield f"{name} was {interval_in_words(getattr(condition, name))}"


def _reward_rates(condition: BanditSettings) -> str:
    count = len(condition.start_reward_rates)
    rates = values_in_words([condition.start_reward_rates])
    pairs = f"two of {count}"
    if condition.pairs == "fixed":
        pairs = f"{counted(count // 2, 'fixed pair')} of"
    course = f"were {rates}"
    if step := condition.walk_step_probability:
        course = f"began at {rates} and took a random step of {step:g} after each showing"
    return f"the choice was between {pairs} symbols, whose chances of a reward {course}"


def analysis(trials: pd.DataFrame, study: Study, results: Results) -> str:
    """Say how the trials were analysed, leaving out any step that was not taken."""
    if "inclusion" not in results:
        return NOT_ANALYSED
    settings = study.analysis.bandit
    sentences = [software_in_words(study), _inclusion(results, settings)]
    if results["models"]:
        sentences += _models(results, _starting_value(trials, settings))
    if "bias" in results:
        sentences += _verdict(results)
    if results.get("pupil", {}).get("tested"):
        sentences.append(pupil_methods(results["pupil"]))
    return " ".join(sentences)


def _inclusion(results: Results, settings: BanditAnalysisSettings) -> str:
    people = results["inclusion"].values()
    tested = [person for person in people if person["result"] != "not tested"]
    analysed = counted(sum(person["included"] for person in people), "participant")
    if not tested:
        return f"No inclusion test could be made, and the analysis covers {analysed}."
    failed = [person for person in tested if person["result"] == "failed"]
    excluded_count = sum(not person["included"] for person in failed)
    return (
        "Whether the difference in true reward rates predicted choices of the better symbol was "
        f"tested against an intercept alone (likelihood ratio, p < {settings.inclusion_alpha:g}). "
        f"Of the {len(tested)} tested, {len(failed) or 'none'} failed. The test excluded "
        f"{excluded_count or 'nobody'}, so the analysis covers {analysed}."
    )


def _starting_value(trials: pd.DataFrame, settings: BanditAnalysisSettings) -> str:
    """Say what `initial_value` meant. It needs explaining unless the outcomes are 0 and 1."""
    outcomes = trials[REWARD_COLUMNS]
    if (outcomes.isin([0, 1]) | outcomes.isna()).all(axis=None):
        return f"{settings.initial_value:g}"
    if settings.initial_value == 0:
        return "0 points, or at the nearest outcome where all outcomes lay on one side of 0"
    return f"{settings.initial_value:g} of the way from the worst outcome to the best"


def _models(results: Results, starting_value: str) -> list[str]:
    fits = results["models"]
    reliable = {name: fit for name, fit in fits.items() if fit["reliable"]}
    described = listed(
        _model_name(name) + (f" ({fit['description']})" if fit["description"] else "")
        for name, fit in fits.items()
    )
    sentences = [
        f"Choices were fitted with {counted(len(fits), 'hierarchical learning model')}, by the "
        f"No-U-Turn sampler (nutpie {version('nutpie')}). "
        f"{'They were' if len(fits) > 1 else 'It was'} {described}.",
        f"In the models of Tarantola et al. (2021), values started at {starting_value}.",
        "Each participant's parameters were drawn from normal distributions, whose means had "
        "normal priors and whose SDs had half-normal priors (see the table of priors).",
    ]
    if results["filled_gaze_trials"] and any(fit["uses_gaze"] for fit in fits.values()):
        sentences.append(
            f"In {counted(results['filled_gaze_trials'], 'trial')} without gaze, each missing "
            "dwell was replaced by the participant's mean for that choice and outcome, or else the "
            "group's."
        )
    if reliable:
        sentences.append(
            "Group-level parameters had a bulk effective sample size of at least "
            f"{int(min(fit['min_ess'] for fit in reliable.values()))} and a highest R-hat of "
            f"{max(fit['max_rhat'] for fit in reliable.values()):.3f}."
        )
    if failed := [_model_name(name) for name in fits if name not in reliable]:
        sentences.append(f"The fit of {listed(failed)} failed its diagnostics and was not used.")
    if len(reliable) > 1:
        sentences.append("Models were compared by Pareto-smoothed leave-one-trial-out prediction.")
    return sentences


def _verdict(results: Results) -> list[str]:
    outcomes = "confirmatory than from disconfirmatory"
    if results["measure"] == "positivity":
        outcomes = "good than from bad"
    sentences = [
        f"Whether more was learned from {outcomes} outcomes was judged by the 95% interval of the "
        "typical participant's difference in learning rates, in a hierarchical model that also "
        f"allowed for {listed(results['verdict_allows_for'])}."
    ]
    if results["of_free_choices"]:
        sentences.append("The rates were those after free choices.")
    if results["looking_basis"]:
        sentences.append(LOOKING[results["looking_basis"]])
    if results["by"]:
        sentences.append(
            f"The model's parameters depended on {columns_in_words(results['by'])}, with each "
            "participant's own difference where that varied within them. A change in the bias was "
            "judged by its 95% interval."
        )
        sentences += comparisons_in_methods(results, "bias")
    if results["twins"]:
        sentences.append(
            "Estimates were corrected by the mean error, and widened for the spread, in "
            f"{results['twins']} simulations of the fitted participants on their own trials "
            "without the bias."
        )
    return sentences


def _model_name(model: str) -> str:
    return "the wide model" if model == WIDE else in_words(model)


def priors_tables(results: Results) -> list[Table]:
    """Return the table of priors to which the draft refers, if a model was fitted."""
    rows = [
        (model, term, *prior)
        for model, fit in results.get("models", {}).items()
        for term, prior in fit["priors"].items()
    ]
    columns = ["model", "term", "prior_mean", "prior_sd", "scale_prior_sd"]
    title = "Priors of the group means (normal) and of the SDs between people (half-normal)"
    return [Table("bandit_priors", title, pd.DataFrame(rows, columns=columns))] if rows else []
