"""The report's part on the first look, and on looking at confirmatory outcomes over time.

attention.py computes the measures. This module decides what the design can show, tests it, and
words and draws it. Results are those of free choices, and forced ones are a level of their own.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from gazebias.analysis.bandit.behaviour import attention, looking
from gazebias.analysis.bandit.behaviour.performance import is_forced
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.by_level import (
    ALL,
    StudyLevel,
    Subset,
    levels_of,
    means_by,
    strata_of,
    subsets_of,
    tested_curves,
)
from gazebias.analysis.clusters import FEWEST_PEOPLE, PERMUTATIONS
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.levels import (
    COLUMN_WORDS,
    MeasureWords,
    draw_points,
    series_to_draw,
    tests_part,
)
from gazebias.analysis.report.style import BLACK, GREY, legend_above, panels
from gazebias.analysis.report.wording import counted
from gazebias.sessions.bandit.outcomes import has_graded_outcomes
from gazebias.sessions.bandit.reveal import is_revealed_by
from gazebias.sessions.seeds import random_stream

# The column that tells free choices from forced ones.
CHOICE_KIND = "choice_kind"
# Each person is measured apart at each value of these.
APART = ["stratum", CHOICE_KIND]
FIRST_LOOK_MEASURES = {
    "chosen_first": MeasureWords("The chosen outcome was looked at first in {}", "share", 0.5),
    "rewarded_first": MeasureWords(
        "Where only one outcome was a reward, it was looked at first in {}", "share", 0.5
    ),
    "confirmatory_first": MeasureWords(
        "Where only one outcome confirmed the choice, it was looked at first in {}", "share", 0.5
    ),
    "confirmatory_latency_ms": MeasureWords(
        "The latency of first looks at confirmatory outcomes, minus that at others, was {}", " ms"
    ),
    "chosen_uncovered_first": MeasureWords(
        "Of two covered outcomes, the chosen one was uncovered first in {}", "share", 0.5
    ),
}
PAIR_LABELS = ("Only\nchosen", "Only\nunchosen", "Both", "Neither")
ATTENTION_DESCRIPTIONS = {
    "bandit_first_look* bandit_confirmatory_looking*": COLUMN_WORDS
    | dict.fromkeys(looking.PAIRS, "The share of first looks at the chosen outcome in such trials")
    | dict.fromkeys(CELLS, "The mean latency of first looks at such outcomes (ms)")
    | {
        CHOICE_KIND: "Whether the choice was free or forced",
        "case": "Which symbols were rewarded, for a share; the outcome looked at, for a latency",
        "chosen_first": "The share of first looks at the chosen outcome",
        "rewarded_first": "The share at the reward, where only one outcome was a reward",
        "confirmatory_first": "The share at the confirmatory outcome, where only one was that",
        "confirmatory_latency_ms": "Latency at confirmatory minus at disconfirmatory outcomes (ms)",
        "chosen_uncovered_first": "The share at the chosen outcome, where both were covered",
        "curve": "Fixating a confirmatory outcome, a disconfirmatory one, or their difference",
        "confirmatory": "The probability of fixating a confirmatory outcome",
        "disconfirmatory": "The probability of fixating a disconfirmatory outcome",
        "difference": "Confirmatory minus disconfirmatory",
        "start_ms": "The middle of the cluster's first bin of time (ms); empty without a cluster",
        "end_ms": "The middle of its last bin (ms)",
        "mass": "The sum of its t values; above 0 for more looking at confirmatory outcomes",
    }
}


def attention_part(
    trials: pd.DataFrame,
    looks: pd.DataFrame | None,
    feedback_ms: float,
    seed: int,
    by: Sequence[str] = (),
) -> Section:
    """Build the part from the analysed rows of the people who are included.

    `looks` are the sessions' fixations on outcomes, if there are any. `feedback_ms` is for trials
    that do not give their own, and `by` names the categories to split by.
    """
    part = Section("The first look, and looking at confirmation")
    if "first_look" not in trials or trials["first_look"].isna().all():
        return part
    part.blocks.append(Heading(part.title))
    if has_graded_outcomes(trials):
        text = "This was skipped: with over two values, an outcome is not simply a reward or none."
        part.blocks.append(Paragraph(text))
        return part
    levels = levels_of(trials, by)
    trials = trials.assign(stratum=strata_of(trials, by))
    trials[CHOICE_KIND] = np.where(is_forced(trials), "forced", "free")
    is_open = attention.shows_both_openly(trials)
    part.blocks.append(Paragraph(_trials_in_words(trials)))
    _add_first_look(part, trials, levels)
    if looks is not None and is_open.any():
        outcomes = looking.seen_outcomes(trials, feedback_ms, APART)
        outcomes = outcomes.merge(trials.loc[is_open, looking.TRIAL], on=looking.TRIAL)
        outcomes = looking.with_timed_looks(outcomes, looks)
        if outcomes["dwell"].any():
            curves = attention.confirmatory_time_course(outcomes, looks, APART)
            _add_time_course(part, _subsets(curves, levels), seed)
    return part


def _subsets(people: pd.DataFrame, levels: Sequence[StudyLevel]) -> list[Subset]:
    """Split the free choices by the study's columns, and set the forced ones beside them."""
    is_free = people[CHOICE_KIND] == "free"
    subsets = subsets_of(people[is_free], levels)
    if not is_free.all():
        subsets.append(Subset("kind of choice", "free", people[is_free]))
        subsets.append(Subset("kind of choice", "forced", people[~is_free]))
    return subsets


def _trials_in_words(trials: pd.DataFrame) -> str:
    """Say which first looks are used, and why the others are not."""
    has_look = trials["first_look"].notna()
    is_open = attention.shows_both_openly(trials)
    is_early = is_open & attention.is_too_early(trials)
    is_by_gaze = is_revealed_by(trials, "gaze")
    is_timed = is_revealed_by(trials, "timed") | is_revealed_by(trials, "timed_by_choice")
    sentences = [
        (
            is_open & ~is_early,
            "There is a first look in {} with both outcomes in view. An outcome confirms the "
            "choice if the chosen symbol paid or the other did not. Left and right choices, and "
            "each kind of trial, count equally, so that other habits of looking cancel.",
        ),
        (
            is_early,
            f"In {{}} it came within {attention.EARLIEST_GUIDED_LOOK_MS} ms, too soon for the "
            "outcomes to guide it, and is left out.",
        ),
        (
            is_by_gaze,
            "In {} the outcomes were covered until looked at. They could not draw the eye by what "
            "they were, so only the choice is related to the first look there.",
        ),
        (
            is_timed,
            "In {} the program decided which outcome showed when. Looking then follows the "
            "program, so those are left out.",
        ),
        (
            ~is_open & ~is_by_gaze & ~is_timed,
            "In {} only one outcome was shown. It has no rival for the eye, and confirms the "
            "choice exactly when it is a reward, so those are left out.",
        ),
        (is_forced(trials), "Results are for free choices, and {} with a forced one stand apart."),
    ]
    counts = [(int((has_look & applies).sum()), sentence) for applies, sentence in sentences]
    return " ".join(text.format(counted(count, "trial")) for count, text in counts if count)


def _add_first_look(part: Section, trials: pd.DataFrame, levels: Sequence[StudyLevel]) -> None:
    in_view = attention.first_looks(trials, APART)
    covered = attention.first_uncovered(trials, APART)
    people = in_view.merge(covered, how="outer", on=["participant", *APART])
    if people.empty:
        return
    subsets = _subsets(people, levels)
    tests = tests_part("bandit_first_look_tests", "The first look", subsets, FIRST_LOOK_MEASURES)
    if not tests.results:
        text = "Nobody has first looks in enough kinds of trial, after both left and right choices."
        part.blocks.append(Paragraph(text))
        return
    part.blocks += tests.blocks
    part.results["first_look"] = tests.results
    if people[list(looking.PAIRS)].notna().any(axis=None):
        part.blocks.append(_first_look_figure(subsets))
    part.blocks.append(
        Table("bandit_first_look_people", "Each person's first looks", people, False)
    )


def _first_look_figure(subsets: Sequence[Subset]) -> Figure:
    has_latencies = any(subset.rows[list(CELLS)].notna().any(axis=None) for subset in subsets)
    drawing, axes = panels(1, 2 if has_latencies else 1)
    points = [_draw_cases(axes[0], subsets, list(looking.PAIRS)).assign(measure="chosen_first")]
    axes[0].axhline(0.5, color=GREY, ls=":", lw=1)
    axes[0].set_xticks(range(len(PAIR_LABELS)), PAIR_LABELS)
    axes[0].set(xlabel="Rewarded", ylabel="First looks at the chosen outcome", ylim=(-0.03, 1.03))
    axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    if has_latencies:
        points.append(_draw_cases(axes[1], subsets, list(CELLS)).assign(measure="latency_ms"))
        labels = [cell.capitalize().replace("_", "\n") for cell in CELLS]
        axes[1].set_xticks(range(len(CELLS)), labels)
        axes[1].set(xlabel="The outcome looked at first", ylabel="Latency (ms)")
    legend_above(drawing)
    how_to_read = (
        "If rewards draw the first look, 'only chosen' lies above 'only unchosen'. If confirmation "
        "draws it, 'both' lies above 'neither'. Bars are 95% intervals over people."
    )
    title = "The first look, by choice and reward"
    source = pd.concat(points, ignore_index=True)
    return Figure("bandit_first_look", title, how_to_read, drawing, source)


def _draw_cases(panel: Axes, subsets: Sequence[Subset], cases: list[str]) -> pd.DataFrame:
    """Draw the means of these columns side by side, and return them."""
    melted = [
        subset._replace(rows=subset.rows.melt("participant", cases, "case")) for subset in subsets
    ]
    points = means_by(melted, "value", ["case"])
    draw_points(panel, points, points["case"].map(cases.index), series_to_draw(subsets))
    panel.set_xlim(-0.5, len(cases) - 0.5)
    return points


def _add_time_course(part: Section, subsets: Sequence[Subset], seed: int) -> None:
    if subsets[0].rows.empty:
        text = (
            "The time course of looking at confirmatory outcomes was skipped: nobody has gaze in "
            "enough kinds of free trial to tell confirmation from choice and reward."
        )
        part.blocks.append(Paragraph(text))
        return
    clusters = tested_curves(subsets, "difference", random_stream(seed, "bandit", "clusters"))
    overall = clusters[clusters["kind"] == "overall"]
    part.results["confirmatory_looking"] = {
        "p_value": overall["p_value"].min(),
        "participants": subsets[0].rows["participant"].nunique(),
        "clusters": clusters.dropna(subset="mass").to_dict("records"),
    }
    title = "Clusters of time in which the two kinds of outcome differ"
    part.blocks += [
        Paragraph(_clusters_in_words(clusters)),
        _time_course_figure(subsets, clusters),
        Table("bandit_confirmatory_looking_clusters", title, clusters, shown=False),
    ]


def _clusters_in_words(clusters: pd.DataFrame) -> str:
    overall = clusters[clusters["kind"] == "overall"]
    if overall.empty:
        return f"The time course is not tested, as that needs at least {FEWEST_PEOPLE} people."
    sentences = []
    if not overall["found"].any():
        sentences.append(
            "Over the feedback period, gaze did not clearly favour confirmatory or disconfirmatory "
            f"outcomes (p = {overall['p_value'].min():.2g})."
        )
    for cluster in clusters[clusters["found"]].itertuples():
        when = f"a cluster from {cluster.start_ms:.0f} to {cluster.end_ms:.0f} ms"
        evidence = f"({when}, p = {cluster.p_value:.2g})"
        if cluster.kind == "overall":
            favoured = "confirmatory" if cluster.mass > 0 else "disconfirmatory"
            sentences.append(f"Gaze favoured {favoured} outcomes {evidence}.")
        elif cluster.kind == "difference":
            sign = "above" if cluster.mass > 0 else "below"
            sentences.append(
                f"The lead of confirmatory outcomes differs by {cluster.column}: {cluster.level} "
                f"is {sign} 0 {evidence}."
            )
    sentences.append(
        f"This is a cluster-based permutation test over people, with up to {PERMUTATIONS:,} "
        "permutations. It shows that curves differ, and not when a difference begins or ends."
    )
    return " ".join(sentences)


def _time_course_figure(subsets: Sequence[Subset], clusters: pd.DataFrame) -> Figure:
    drawing, (both, difference) = panels(1, 2)
    tables = []
    # Colours stand for the study's levels, so these two curves differ in their lines.
    for curve, line in (("confirmatory", "-"), ("disconfirmatory", "--")):
        points = means_by(subsets[:1], curve, ["time_ms"])
        _draw_band(both, points, BLACK, curve, line)
        tables.append(points.assign(curve=curve))
    points = means_by(subsets, "difference", ["time_ms"])
    tables.append(points.assign(curve="difference"))
    found = clusters[clusters["found"]]
    for place, series in enumerate(series_to_draw(subsets)):
        _draw_band(difference, series.rows_in(points), series.colour, series.label)
        for cluster in series.rows_in(found).itertuples():
            height = 0.02 + 0.025 * place
            span = [cluster.start_ms, cluster.end_ms], [height, height]
            along_bottom = difference.get_xaxis_transform()
            difference.plot(*span, color=series.colour, lw=3, transform=along_bottom)
    for cluster in found[found["column"] == ALL].itertuples():
        both.axvspan(cluster.start_ms, cluster.end_ms, color=GREY, alpha=0.15, lw=0)
    difference.axhline(0, color=GREY, ls=":", lw=1)
    difference.margins(y=0.2)
    both.set(ylabel="Probability of fixating the outcome", ylim=(0, None))
    difference.set_ylabel("Confirmatory minus\ndisconfirmatory")
    for panel in (both, difference):
        panel.set(xlabel="Time from feedback onset (ms)", xlim=(0, points["time_ms"].max()))
        panel.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1.06), ncols=2)
    how_to_read = (
        "Bands are 95% intervals over people. The grey stretch, and the bars along the bottom, "
        "mark clusters that the permutation test found."
    )
    title = "Looking at confirmatory and disconfirmatory outcomes over time"
    source = pd.concat(tables, ignore_index=True)
    behind = {"people": subsets[0].rows.round(4)}
    return Figure("bandit_confirmatory_looking", title, how_to_read, drawing, source, behind)


def _draw_band(panel: Axes, points: pd.DataFrame, colour: str, label: str, line: str = "-") -> None:
    times_ms = points["time_ms"]
    panel.fill_between(times_ms, points["low"], points["high"], color=colour, alpha=0.2, lw=0)
    panel.plot(times_ms, points["mean"], line, color=colour, label=label[:1].upper() + label[1:])
