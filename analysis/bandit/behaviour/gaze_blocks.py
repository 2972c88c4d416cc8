"""The report's part on where people looked during feedback.

`looking` computes the measures, and defines *dwell*, *cell*, *pair* and *looks*. This module
decides which of them the data can support, and turns those into paragraphs, figures, tables and
entries of results.json. Whatever is skipped gets a sentence that says why.
"""

from collections.abc import Sequence

import pandas as pd

from gazebias.analysis.bandit.behaviour import looking
from gazebias.analysis.bandit.behaviour.figures import dwell_figure, time_course_figure
from gazebias.analysis.bandit.behaviour.performance import varying_levels
from gazebias.analysis.bandit.behaviour.summary import Bootstrap, by_name
from gazebias.analysis.bandit.behaviour.uncovering import uncovering_part
from gazebias.analysis.report.blocks import Block, Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import counted, listed
from gazebias.sessions.bandit.outcomes import has_graded_outcomes

# The measures that get a figure, with its file name and title.
DWELL_FIGURES = {
    "dwell_ms": ("bandit_dwell", "Dwell by choice and outcome (the paper's Figure 4, right)"),
    "dwell_given_look_ms": (
        "bandit_dwell_given_look",
        "Dwell in trials with a look at either outcome",
    ),
}
# For each term of the regression, how "An outcome was looked at more often" goes on.
EFFECT_WORDS = {
    "reward_difference": "when it paid and the other did not",
    "missed_opportunity": "after a missed opportunity",
    "absolute_prediction_error": "when it was surprising",
}
ALPHA = 0.05
# Below this many trials, a z test of a logistic coefficient cannot be trusted.
FEWEST_REGRESSION_TRIALS = 40


def gaze_part(
    trials: pd.DataFrame,
    looks: pd.DataFrame | None,
    trialwise: pd.DataFrame | None,
    feedback_ms: float,
    bootstrap: Bootstrap,
    by: Sequence[str] = (),
) -> Section:
    """Build the part from the analysed rows of the people who are included.

    `looks` are the sessions' fixations, and `trialwise` the prediction errors of the paper's model;
    either may be None. `feedback_ms` is for trials that do not give their own. `by` names columns,
    beside group and condition, whose levels are also shown apart.
    """
    part = Section("Looking at the outcomes")
    part.blocks.append(Heading(part.title))
    uncovering = uncovering_part(trials, bootstrap, varying_levels(trials, by))
    part.blocks += uncovering.blocks
    part.headlines += uncovering.headlines
    part.results |= uncovering.results
    every = looking.seen_outcomes(trials, feedback_ms, varying_levels(trials, by))
    if not every["dwell"].any():
        cause = "No look at an outcome was recorded"
        if every.empty:
            cause = "No trial has a dwell on the outcomes"
        part.blocks.append(Paragraph(f"{cause}, so the analyses of looking were skipped."))
        return part
    if has_graded_outcomes(trials):
        text = (
            "The analyses of looking were skipped: they compare rewarded with unrewarded outcomes, "
            "and these outcomes take more than two values. The gaze models still use the dwells."
        )
        part.blocks.append(Paragraph(text))
        return part

    outcomes = looking.comparable(every)
    _add_counts(part, trials, every, outcomes)
    if pooled := varying_levels(outcomes, by):
        text = f"These results pool all levels of {listed(pooled)}, but for the table by level."
        part.blocks.append(Paragraph(text, is_caution=True))
    _add_dwell(part, looking.dwell_times(outcomes), bootstrap)
    dividing = varying_levels(every, by)
    if len(outcomes) < len(every):
        dividing.append("trial_kind")
    if dividing:
        people = looking.dwell_times(every, dividing)
        summary = bootstrap.summarise(people, ["dwell_ms"], [*dividing, "cell"])
        title = f"Dwell by {listed(dividing).replace('_', ' ')}"
        part.blocks.append(Table("bandit_dwell_by_level", title, summary))
    if outcomes["pair"].isna().all():
        text = (
            "The time course and the regression of looking were skipped: they need two outcomes "
            "that are in view before they are looked at."
        )
        part.blocks.append(Paragraph(text))
        return part
    part.blocks += _time_course_blocks(outcomes, looks, bootstrap)
    _add_regression(part, outcomes, trialwise)
    return part


def _add_counts(
    part: Section, trials: pd.DataFrame, every: pd.DataFrame, outcomes: pd.DataFrame
) -> None:
    """Say how many trials the results rest on. `outcomes` are the comparable ones of `every`."""
    with_feedback = trials["choice"].notna() & (
        trials["left_reward"].notna() | trials["right_reward"].notna()
    )
    kind = outcomes["trial_kind"].iloc[0]
    is_of_kind = looking.trial_kinds(trials) == kind
    used, known = looking.count_trials(outcomes), looking.count_trials(every)
    lost = int((with_feedback & is_of_kind).sum()) - used
    if kind in looking.LOOK_TO_REVEAL_KINDS:
        any_look = None
        text = f"Dwell is that on uncovered outcomes, and is known for {counted(used, 'trial')}."
    else:
        any_look = outcomes["looked_at_either"].mean()
        text = (
            f"Gaze is known for {counted(used, 'trial')}, and in {any_look:.0%} of them at least "
            "one outcome was looked at."
        )
    part.results["gaze"] = {"trials": used, "lost_trials": lost, "any_look": any_look}
    shortest_ms, longest_ms = outcomes["feedback_ms"].agg(["min", "max"])
    period = f"{shortest_ms:g}" + (f" to {longest_ms:g}" if longest_ms > shortest_ms else "")
    text += (
        f" Left out here for lost gaze: {counted(lost, 'trial')}. Times are for a feedback period "
        f"of {period} ms."
    )
    if known > used:
        text += (
            f" Both counts are of one kind of trial ({kind}). The {known - used:,} of other kinds "
            "that have gaze are only in the table of dwell by trial kind."
        )
    part.blocks.append(Paragraph(text))


def _add_dwell(part: Section, people: pd.DataFrame, bootstrap: Bootstrap) -> None:
    """Add the group means of each measure in `people`, a table from `looking.dwell_times`."""
    measures = people.columns.drop(["participant", "cell"])
    summary = bootstrap.summarise(people, measures, ["cell"])
    for measure, rows in summary.groupby("measure", sort=False):
        part.results[measure] = by_name(rows, "cell")
        if measure in DWELL_FIGURES:
            part.blocks.append(dwell_figure(*DWELL_FIGURES[measure], people, rows))
    part.blocks += [
        Table("bandit_looking", "All measures of looking", summary, shown=False),
        Table("bandit_looking_people", "Each person's measures", people, shown=False),
    ]


def _time_course_blocks(
    outcomes: pd.DataFrame, looks: pd.DataFrame | None, bootstrap: Bootstrap
) -> list[Block]:
    """Draw the time course from the visits whose fixation times are known."""
    timed = outcomes[:0] if looks is None else looking.with_timed_looks(outcomes, looks)
    if looks is None or not timed["dwell"].any():
        text = (
            "The time course of looking (the paper's Figure 5) was skipped: it needs the times of "
            "fixations, which session folders hold and trial tables do not."
        )
        return [Paragraph(text)]
    people = looking.time_course(timed, looks)
    summary = bootstrap.summarise(people, ["fixating"], ["pair", "chosen", "time_ms"])
    blocks: list[Block] = [
        time_course_figure(summary, timed["pair"].value_counts(normalize=True)),
        Table("bandit_fixation_time_course_people", "Each person's curves", people, shown=False),
    ]
    if untimed := (len(outcomes) - len(timed)) // 2:
        text = f"The time course leaves out {counted(untimed, 'trial')} with no fixation times."
        blocks.append(Paragraph(text, is_caution=True))
    return blocks


def _add_regression(part: Section, outcomes: pd.DataFrame, trialwise: pd.DataFrame | None) -> None:
    """Add the regression of looking, with its caveats, or the reason why it was skipped."""
    enough = looking.count_trials(outcomes) >= FEWEST_REGRESSION_TRIALS
    fit = looking.look_regression(outcomes, trialwise) if enough else None
    if fit is None:
        cause = (
            "some kind of outcome never occurred, or was always or never looked at"
            if enough
            else f"it needs gaze in at least {FEWEST_REGRESSION_TRIALS} trials"
        )
        part.blocks.append(Paragraph(f"The regression of looking was skipped: {cause}."))
        return
    table, intercept_sd = fit
    is_group = outcomes["participant"].nunique() > 1
    method = (
        f"with a random intercept for each participant (SD {intercept_sd:.2f}). As in the paper, "
        "slopes are taken to be the same for everyone and the two outcomes of a trial to be "
        "independent, so p values near the threshold deserve caution."
        if is_group
        else "for this one participant, taking the two outcomes of a trial to be independent."
    )
    if trialwise is None:
        method += " It lacks the prediction error, which needs a sound fit of the paper's model."
    part.blocks += [
        Heading("What draws a look", folded=True),
        Paragraph(f"{_regression_sentence(table)} This is a logistic regression {method}"),
        Table("bandit_look_regression", "What draws a look (log odds)", table),
    ]
    part.results["look_regression"] = {
        "terms": table.set_index("term").to_dict("index"),
        "intercept_sd": intercept_sd if is_group else None,
    }


def _regression_sentence(table: pd.DataFrame) -> str:
    """Put the regression's significant terms into words."""
    clear = table[table["term"].isin(EFFECT_WORDS) & (table["p_value"] < ALPHA)]
    effects = [
        f"{'more' if row.estimate > 0 else 'less'} often {EFFECT_WORDS[row.term]}"
        for row in clear.itertuples()
    ]
    if not effects:
        return f"No term clearly predicted looking at an outcome (p < {ALPHA})."
    return f"An outcome was looked at {'; '.join(effects)} (p < {ALPHA})."
