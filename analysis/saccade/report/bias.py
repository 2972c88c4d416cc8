"""The report's part "Accuracy and bias": the paper's Figures 2A and 2B, and the bias taken apart.

It shows each person's accuracy and share of confirmatory saccades, then the coefficients of the
belief and the habits, on which the verdict rests, and then the share by saccade number and by
strength of belief. behaviour/shares.py and verdict/coefficients.py define those measures.
"""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from gazebias.analysis.report.blocks import Block, Figure, Heading, Paragraph, Table
from gazebias.analysis.report.style import BLUE, GREY, ORANGE, PAGE_IN, SKY, legend_above, panels
from gazebias.analysis.report.wording import counted, listed
from gazebias.analysis.saccade.behaviour.shares import STRENGTHS, Share
from gazebias.analysis.saccade.behaviour.stratified import LogOdds
from gazebias.analysis.saccade.behaviour.weights import belief_log_odds
from gazebias.analysis.saccade.findings import Findings
from gazebias.analysis.saccade.fitting.predictions import FitSummary, mean_exact_shares
from gazebias.analysis.saccade.report.drawing import (
    CONFIRMATORY,
    MAX_NAMED_PEOPLE,
    MEASURES,
    name_people,
    points_with_bars,
    reference_line,
)
from gazebias.analysis.saccade.verdict.coefficients import PREDICTORS
from gazebias.analysis.saccade.verdict.excess import (
    DECIDING_BASES,
    EXCESS_NAMES,
    HIGH_MATCH_PROBABILITY,
    SIGNATURE,
)
from gazebias.analysis.saccade.verdict.judgement import (
    CONFIRMATION,
    MIN_TRIALS,
    NO_BELIEF,
    JudgedGroup,
    JudgedPerson,
)
from gazebias.analysis.saccade.verdict.pooling import Pooled, pool_shares

METHOD = (
    "A saccade is informative when its two targets differ, and confirmatory when it goes to the "
    "one that agrees with the person's belief. The belief is their choice weights applied to any "
    "cue and the patches before that pair. Repeating the orientation just foveated, or liking one "
    "orientation, also lifts the share above a half. So the verdict rests on the belief's "
    "coefficient among saccades that start from the same orientation after the same earlier "
    "choices. That of an ideal observer (called exact in the tables) is a little above zero, so "
    "a bias is claimed only when the whole interval lies above the most that it would show with a "
    "periphery that fits."
)
SIGNATURE_METHOD = (
    f"Above a match probability of {HIGH_MATCH_PROBABILITY}, the paper's observer is soon so sure "
    "that it picks targets at random, which hides its bias from the belief's coefficient. So the "
    "same test is also made of its signature: how much more than an ideal observer one with a "
    "single cognitive sample would favour each target. That observer's own excess is near 1, less "
    "its lapses, and either excess can give the verdict."
)
AGAINST_HALF = {1: "above", -1: "below", 0: "not clearly different from"}
# With more people than this, a figure with a place for each is as wide as the page.
FEW_PEOPLE = 12
STAR_LEVELS = np.array([0.05, 0.01, 0.001])
GROUP_LABEL = "group, 95% interval"


class Breakdown(NamedTuple):
    """The confirmatory share at each level of something, with a row for each person or level."""

    people: pd.DataFrame
    # Empty if there is no group.
    group: pd.DataFrame


def bias_blocks(findings: Findings, fits: Sequence[FitSummary], alpha: float) -> list[Block]:
    """Make this part of the section. `alpha` is the level of each person's tests."""
    people, members = findings.people, findings.members
    if not people:
        return []
    blocks: list[Block] = [Heading("Accuracy and bias"), Paragraph(METHOD)]
    if SIGNATURE in findings.overall.excesses:
        blocks.append(Paragraph(SIGNATURE_METHOD))
    without_belief = [person.name for person in people if not person.has_belief]
    if without_belief:
        blocks.append(Paragraph(_unknown_belief_note(without_belief), is_caution=True))
    compared_by = [comparison.share.factor.name for comparison in findings.comparisons.by_column]
    if compared_by:
        text = f"All but the comparisons below pool the levels of {listed(compared_by)}."
        blocks.append(Paragraph(text, is_caution=True))

    rows = _people_table(people, fits)
    blocks += [_accuracy_figure(people), _bias_figure(rows, findings.group)]
    if members:
        blocks.append(Paragraph(_papers_test_finding(findings, fits, alpha)))
    title = "Each person, with the share's 95% interval"
    blocks.append(Table("saccade_participants", title, rows, shown=False))
    if members:
        beliefs = pd.concat(_beliefs_table(person) for person in members)
        blocks += [
            _coefficients_figure(members, findings.group),
            _breakdown_figure(members),
            Table("saccade_beliefs", "The belief at each fixation", beliefs, shown=False),
        ]
    return blocks


def break_down(people: Sequence[JudgedPerson], by: str, levels: Sequence[int | str]) -> Breakdown:
    """Take each person's share, and the group's, at each level of a column of their saccades."""
    person_rows, group_rows = [], []
    for level in levels:
        shares = [
            Share.of(person.saccades.loc[person.saccades[by] == level, "confirmatory"])
            for person in people
        ]
        for person, share in zip(people, shares, strict=True):
            person_rows.append((person.name, by, level, share.count, *share.estimate))
        pooled = pool_shares(shares)
        if pooled is not None:
            group_rows.append((by, level, sum(share.count for share in shares), *pooled.estimate))
    columns = ["by", "level", "informative", "confirmatory", "low", "high"]
    return Breakdown(
        pd.DataFrame(person_rows, columns=["participant", *columns]),
        pd.DataFrame(group_rows, columns=columns),
    )


def _unknown_belief_note(names: list[str]) -> str:
    return (
        f"No belief could be estimated for {listed(names)}: there are fewer than {MIN_TRIALS} "
        "completed trials, no pairs that differ, or answers that do not follow the foveated "
        "patches (check the response keys). Their raw shares are listed, but mean little and are "
        "left out of the group, the fits and the verdicts."
    )


def _papers_test_finding(findings: Findings, fits: Sequence[FitSummary], alpha: float) -> str:
    """Report the paper's own test, of the share against a half, which the verdict does not use."""
    share, baseline = findings.overall.share, mean_exact_shares(fits).baseline
    text = (
        "By the paper's test, which does not allow for habits, the confirmatory share is "
        f"{AGAINST_HALF[findings.overall.side_of_half]} a half: {share.mean:.1%} (95% interval "
        f"{share.low:.1%} to {share.high:.1%}), where an ideal observer would score {baseline:.1%}."
    )
    if findings.group is None:
        return text
    above = sum(person.confirmatory.side_of_half(alpha) > 0 for person in findings.members)
    biased = sum(person.verdict == CONFIRMATION for person in findings.members)
    return (
        f"{text} It is significantly above a half in {above} of {counted(len(fits), 'person')}, "
        f"and {biased or 'none'} would get the verdict alone."
    )


def _people_table(people: Sequence[JudgedPerson], fits: Sequence[FitSummary]) -> pd.DataFrame:
    baselines = {summary.person.name: summary.exact.baseline for summary in fits}
    return pd.DataFrame(
        {
            "participant": person.name,
            "trials": len(person.trials),
            "accuracy": person.accuracy.share,
            "informative": person.confirmatory.count,
            **person.confirmatory.estimate.as_dict("confirmatory"),
            "p_value": person.confirmatory.p_value,
            "exact_baseline": baselines.get(person.name, np.nan),
            "verdict": person.verdict,
        }
        for person in people
    )


def _beliefs_table(person: JudgedPerson) -> pd.DataFrame:
    """For each trial, give the estimated chance of +1 in the person's mind at each fixation."""
    beliefs = expit(belief_log_odds(person.trials, person.weights.by_term))
    columns = {f"belief_{number}": belief for number, belief in enumerate(beliefs.T, start=1)}
    return person.trials[["participant", "visit", "trial"]].assign(**columns)


def _accuracy_figure(people: Sequence[JudgedPerson]) -> Figure:
    rows = pd.DataFrame(
        {"participant": person.name, **person.accuracy.as_dict()} for person in people
    )
    drawing, (panel,) = panels(width_in=_width_in(rows))
    points_with_bars(panel, rows.index, rows, "share", BLUE, "participant, 95% interval")
    reference_line(panel, 0.5, "chance")
    name_people(panel, list(rows["participant"]))
    panel.set(ylabel=MEASURES["accuracy"], ylim=(None, 1.01))
    legend_above(drawing)
    how = "Each point is the share of a person's completed trials that they answered correctly."
    return Figure("saccade_accuracy", "Accuracy (the paper's Figure 2A)", how, drawing, rows)


def _bias_figure(rows: pd.DataFrame, group: JudgedGroup | None) -> Figure:
    """Draw each share in `_people_table` beside an ideal observer's, over the group's interval."""
    drawing, (panel,) = panels(width_in=_width_in(rows))
    has_belief = rows["verdict"] != NO_BELIEF
    known, unknown = rows[has_belief], rows[~has_belief]
    if len(known):
        points_with_bars(
            panel, known.index, known, "confirmatory", BLUE, "participant, 95% interval"
        )
    if len(unknown):
        points_with_bars(panel, unknown.index, unknown, "confirmatory", GREY, NO_BELIEF)
    if len(known):
        panel.plot(rows["exact_baseline"], "_", color=ORANGE, ms=14, mew=2, label="ideal observer")
    if len(rows) <= MAX_NAMED_PEOPLE:
        for place, row in known.iterrows():
            stars = "*" * np.sum(row["p_value"] < STAR_LEVELS)
            panel.text(place, row["high"], stars, ha="center", va="bottom")
    if group:
        share = group.confirmatory.estimate
        panel.axhspan(share.low, share.high, color=SKY, alpha=0.25, lw=0, label=GROUP_LABEL)
    reference_line(panel, 0.5, "no bias")
    name_people(panel, list(rows["participant"]))
    panel.margins(y=0.12)
    panel.set(ylabel=CONFIRMATORY, xlim=(-0.7, len(rows) - 0.3))
    legend_above(drawing, 5)
    how = (
        "Above the dashed line, a person looked more often at the patch that agreed with their "
        "belief; one, two and three stars mark p < 0.05, 0.01 and 0.001 against it."
    )
    return Figure("saccade_bias", "Saccade bias (the paper's Figure 2B)", how, drawing, rows)


def _coefficients_figure(people: Sequence[JudgedPerson], group: JudgedGroup | None) -> Figure:
    """Draw the excess and each coefficient: people as a swarm, and the group to their right."""
    rows = pd.DataFrame(
        {"participant": person.name, "predictor": name, **effect.as_dict()}
        for person in people
        for name, effect in _with_excesses(person.coefficients, person.excesses).items()
    )
    labels = {
        name: f"{PREDICTORS[basis]}, less an ideal observer's"
        for basis, name in EXCESS_NAMES.items()
    }
    labels |= PREDICTORS
    names = [name for name in labels if name in set(rows["predictor"])]
    drawing, (panel,) = panels(width_in=PAGE_IN)
    person_number = rows.groupby("participant").ngroup()
    places = rows["predictor"].map(names.index) - 0.3 + 0.25 * (person_number + 0.5) / len(people)
    panel.plot(places, rows["estimate"], "o", color=SKY, ms=4, label="participant")
    more_tables = {}
    if group:
        group_rows = pd.DataFrame(
            {"predictor": name, **pooled.estimate.as_dict("estimate")}
            for name, pooled in _with_excesses(group.coefficients, group.excesses).items()
        )
        places = group_rows["predictor"].map(names.index) + 0.05
        points_with_bars(panel, places, group_rows, "estimate", label=GROUP_LABEL)
        more_tables["group"] = group_rows
    reference_line(panel, 0, "no effect")
    panel.set_xticks(
        range(len(names)),
        [textwrap.fill(labels[name], 108 // max(6, len(names))) for name in names],
    )
    panel.set(
        xlabel="What draws the eye", ylabel="Coefficient (log odds)", xlim=(-0.6, len(names) - 0.5)
    )
    legend_above(drawing)
    how = (
        "The verdict is confirmation when a coefficient less an ideal observer's lies clearly "
        "above zero, and reverse when the belief's own lies clearly below it; the orientations and "
        "directions are habits."
    )
    return Figure("saccade_coefficients", "Belief beside habits", how, drawing, rows, more_tables)


def _with_excesses(
    coefficients: Mapping[str, LogOdds | Pooled], excesses: Mapping[str, LogOdds | Pooled]
) -> dict[str, LogOdds | Pooled]:
    """Put the excesses that decide the verdict beside the coefficients, under their own names."""
    deciding = {
        EXCESS_NAMES[basis]: excesses[basis] for basis in DECIDING_BASES if basis in excesses
    }
    return {**coefficients, **deciding}


def _breakdown_figure(people: Sequence[JudgedPerson]) -> Figure:
    """Draw the share by saccade number and by strength of belief, with a line for each person."""
    drawing, axes = panels(1, 2, share_y=True)
    levels_by_column: dict[str, list[int | str]] = {
        "saccade": list(range(1, people[0].weights.saccades + 1)),
        "strength": list(STRENGTHS),
    }
    labels = ["Saccade number", "Strength of belief (thirds of each person's)"]
    person_tables, group_tables = [], []
    for panel, label, (by, levels) in zip(axes, labels, levels_by_column.items(), strict=True):
        shares = break_down(people, by, levels)
        person_tables.append(shares.people)
        lines = shares.people.pivot(index="level", columns="participant", values="confirmatory")
        first_line, *_ = panel.plot(
            lines.loc[levels].to_numpy(), ".-", color=SKY, lw=0.8, alpha=0.7
        )
        first_line.set_label("participant")
        if len(shares.group):
            group_tables.append(shares.group)
            places = shares.group["level"].map(levels.index)
            points_with_bars(panel, places, shares.group, "confirmatory", label=GROUP_LABEL)
        reference_line(panel, 0.5, "no bias")
        panel.set_xticks(range(len(levels)), [str(level) for level in levels])
        panel.set_xlabel(label)
    axes[0].set_ylabel(CONFIRMATORY)
    legend_above(drawing)
    how = "A line that rises to the right is a bias that grows within a trial, or with conviction."
    title = "Bias by saccade number and by strength of belief"
    more_tables = {"group": pd.concat(group_tables)} if group_tables else {}
    rows = pd.concat(person_tables)
    return Figure("saccade_bias_breakdown", title, how, drawing, rows, more_tables)


def _width_in(people: pd.DataFrame) -> float | None:
    """Choose a figure's width in inches, or None for the usual one."""
    return PAGE_IN if len(people) > FEW_PEOPLE else None
