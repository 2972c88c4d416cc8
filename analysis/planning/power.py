"""Run a power study for either task: how often would a study of each size find the effect?

For each number of participants and of trials, many studies are simulated and analysed as a real
one would be. Power is the share of them that claim an effect in its true direction. How a study is
simulated, and which effects ("aims") it should find, is each task's own: see question.py.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from textwrap import fill
from typing import NamedTuple

import pandas as pd
from matplotlib.ticker import MaxNLocator
from scipy.stats import binomtest

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.planning.jobs import Result, run_jobs
from gazebias.analysis.planning.question import CONTRAST, Aim, PowerPlan, question_of
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Block, Draft, Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import counted
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.study import Study, Task

USUAL_POWER = 0.8


class Size(NamedTuple):
    """The size of a study: all of its participants, and each one's trials."""

    participants: int
    trials: int


class CurvePoint(NamedTuple):
    """One point of a power curve: in how many of the simulated studies the aim was detected."""

    size: Size
    replicates: int
    detected: int

    @property
    def power(self) -> Estimate:
        """The share detected, with Wilson's 95% interval."""
        low, high = binomtest(self.detected, self.replicates).proportion_ci(method="wilson")
        return Estimate(self.detected / self.replicates, low, high)

    @property
    def is_enough(self) -> bool:
        """Whether the share reaches the usual power."""
        return self.detected / self.replicates >= USUAL_POWER

    def as_row(self) -> dict[str, float]:
        """Give the point as the tables and results.json have it."""
        power = self.power
        counts = {"replicates": self.replicates, "detected": self.detected}
        return (
            self.size._asdict()
            | counts
            | {"power": power.mean, "lower": power.low, "upper": power.high}
        )


class Curve(NamedTuple):
    """An aim's power at growing sizes, which differ either in participants or in trials."""

    aim: Aim
    points: Sequence[CurvePoint]

    @property
    def best(self) -> CurvePoint:
        """The smallest size from which all that were tried have enough power, or else the largest.

        A small size that reaches the usual power by luck, below one that fails, does not count.
        """
        best = self.points[-1]
        for point in reversed(self.points):
            if not point.is_enough:
                break
            best = point
        return best


@dataclass(frozen=True)
class Simulator:
    """Simulates a plan's studies. Asked again for more, it reuses the jobs kept under `out`."""

    plan: PowerPlan
    seed: int
    out: Path | None
    workers: int | None
    progress: Progress

    def studies(self, sizes: Sequence[Size], replicates: int) -> pd.DataFrame:
        """Give a row for each study, with its size, its replicate and what the task found."""
        jobs = [
            {**size._asdict(), "replicate": replicate}
            for replicate in range(1, replicates + 1)
            for size in sizes
        ]
        results = run_jobs(
            self.plan.study_once,
            jobs,
            self.plan.given,
            self.seed,
            self.out,
            label="Fitting simulated studies",
            workers=self.workers,
            progress=self.progress,
        )
        return pd.DataFrame(results)


def power_section(
    task: Task,
    study: Study,
    out: Path | None = None,
    *,
    participants: Sequence[int] = (),
    trials: Sequence[int] = (),
    by: str | None = None,
    effect: Mapping[str, float] | None = None,
    replicates: int | None = None,
    own_models: Sequence[Model] = (),
    workers: int | None = None,
    progress: Progress = silent,
) -> Section:
    """Do what `gazebias power` does, with the task's defaults for whatever is left out.

    Every number of `participants` is tried with every number of `trials`. `by` and `effect` are
    as for `question_of`. Finished jobs are kept under `out`, if it is given.
    """
    power = ANALYSED_TASKS[task].power()
    shifts = getattr(study.synthetic, task).shifts
    question = question_of(by, effect or {}, power.design_levels(study, by), shifts)
    plan = power.plan(study, question, own_models)
    main_aim = _main_aim(plan.aims, contrast_was_named=by is not None)

    participants = participants or (power.contrast_sizes if main_aim.is_contrast else power.sizes)
    trials = sorted(set(trials or [power.planned_trials(study)]))
    replicates = replicates or power.replicates
    simulator = Simulator(plan, study.seed, out, workers, progress)
    sizes = [Size(people, count) for count in trials for people in sorted(set(participants))]
    studies = simulator.studies(sizes, replicates)
    curves = [
        curve_of(aim, same_trials)
        for aim in plan.aims
        for _, same_trials in studies.groupby("trials")
    ]

    rule = plan.contrast_rule if main_aim.is_contrast else plan.bias_rule
    section = Section(power.title, [Paragraph(_method(plan, studies, replicates))])
    section.blocks += [Paragraph(text, is_caution=True) for text in _cautions(studies, question.by)]
    section.blocks += _curve_blocks(curves)
    section.headlines += [_headline(c, power.trials_unit) for c in curves if c.aim.is_claim]
    results = _results(curves, studies, question.by)

    if power.one_person_trials and not main_aim.is_contrast:
        sizes = [Size(1, count) for count in sorted({*power.one_person_trials, *trials})]
        alone = simulator.studies(sizes, replicates)
        alone_curves = [curve_of(aim, alone) for aim in plan.aims if not aim.is_contrast]
        section.blocks += _one_person_blocks(alone_curves)
        for curve in alone_curves:
            results[curve.aim.key]["one_person"] = {p.size.trials: p.as_row() for p in curve.points}
            if curve.aim.is_claim:
                section.headlines.append(_headline(curve, power.trials_unit, " in one person"))

    main_curves = [curve for curve in curves if curve.aim == main_aim]
    draft = _preregistration(main_curves, plan.cohort_text, rule, power.trials_unit, study.seed)
    section.blocks += [
        Table("power_studies", "Every simulated study", studies, shown=False),
        Heading("For a pre-registration"),
        Draft(draft),
    ]
    section.results = {"power": results | {"preregistration": draft}}
    return section


def curve_of(aim: Aim, studies: pd.DataFrame) -> Curve:
    """Count, at each size among these simulated studies, those that detected the aim."""
    signs = studies[f"{aim.key}_sign"]
    if aim.truth == 0:
        # With no true effect, a claim in either direction is a false alarm.
        detected = signs != 0
    elif aim.truth is None or aim.truth > 0:
        detected = signs > 0
    else:
        detected = signs < 0
    by_size = detected.groupby([studies["participants"], studies["trials"]])
    points = [
        CurvePoint(Size(int(people), int(trials)), len(outcomes), int(outcomes.sum()))
        for (people, trials), outcomes in by_size
    ]
    return Curve(aim, points)


def _main_aim(aims: Sequence[Aim], *, contrast_was_named: bool) -> Aim:
    """Choose what the study is planned for: a contrast that exists or was named, else the bias."""
    for aim in aims:
        if aim.key == CONTRAST and (aim.truth != 0 or contrast_was_named):
            return aim
    return next(aim for aim in aims if aim.is_claim)


def _results(curves: Sequence[Curve], studies: pd.DataFrame, by: str | None) -> Result:
    """Give the curves under their aims' keys, as docs/planning.md lists them."""
    results: Result = {"trials": studies["trials"].max(), "unsound_fits": _unsound_fits(studies)}
    if by is not None:
        results |= {"by": by, "mean_estimate": studies[CONTRAST].astype(float).mean()}
    for aim, points in curves:
        of_aim = results.setdefault(aim.key, {"true": aim.truth, "grid": [], "by_trials": {}})
        by_participants = {point.size.participants: point.as_row() for point in points}
        of_aim["grid"] += by_participants.values()
        of_aim["by_trials"][points[0].size.trials] = by_participants
        # An aim's curves come in order of trials, so the one with the most is left here.
        of_aim["by_participants"] = by_participants
    return results


def _unsound_fits(studies: pd.DataFrame) -> int:
    """Count the fits that failed their checks. Only a task that samples has such checks."""
    return int((~studies["reliable"]).sum()) if "reliable" in studies else 0


def _method(plan: PowerPlan, studies: pd.DataFrame, replicates: int) -> str:
    exclusions = ""
    if "included" in studies:
        everyone = studies["participants"].sum()
        exclusions = (
            f" They are before exclusions, of which there were "
            f"{everyone - studies['included'].sum()} among {counted(everyone, 'participant')}."
        )
    return (
        f"For each size, {counted(replicates, 'cohort')} went through the analysis that a real one "
        f"would. {plan.cohort_text} An effect is found when the report would claim it in its true "
        f"direction. Sizes count all people, of all groups together.{exclusions} Published effects "
        f"tend to be overestimates. {plan.advice}"
    )


def _cautions(studies: pd.DataFrame, by: str | None) -> list[str]:
    """Own up to the studies that could find nothing, whatever their data."""
    cautions = []
    if unsound := _unsound_fits(studies):
        cautions.append(
            f"{unsound} of {len(studies)} fits were unsound, and count as finding nothing."
        )
    if by is not None and (lacking := studies[CONTRAST].isna().sum()):
        cautions.append(
            f"{lacking} of {len(studies)} studies could not be compared by {by}, and count as "
            "finding no contrast. Try more people or more trials."
        )
    return cautions


def _headline(curve: Curve, trials_unit: str, whose: str = "") -> str:
    aim, best = curve.aim, curve.best
    effect = f"{aim.name[0].upper()}{aim.name[1:]}{whose} ({aim.size})"
    if aim.truth == 0:
        false_alarms = sum(point.detected for point in curve.points)
        studies = sum(point.replicates for point in curve.points)
        return (
            f"{effect}: there is no such effect in these cohorts, so its curve shows false "
            f"alarms, {false_alarms} in {studies} studies of up to "
            f"{_size_in_words(curve.points[-1].size, trials_unit)}."
        )
    reaches = (
        "the smallest size tried that reaches" if best.is_enough else "so no size tried reaches"
    )
    return (
        f"{effect}: found in {_power_in_words(best)} of {_size_in_words(best.size, trials_unit)}, "
        f"{reaches} {USUAL_POWER:.0%}."
    )


def _preregistration(
    curves: Sequence[Curve], cohort_text: str, rule: str, trials_unit: str, seed: int
) -> str:
    """Draft the text from one aim's curves, for the sufficient size with the fewest people."""
    aim = curves[0].aim
    if aim.truth == 0:
        return (
            "[____ These cohorts have no such effect. Give the one that you expect with --effect.]"
        )
    candidates = [curve.best for curve in curves]
    if sufficient := [point for point in candidates if point.is_enough]:
        chosen, opening = min(sufficient, key=lambda point: point.size), "We will test"
    else:
        chosen = max(candidates, key=lambda point: point.power.mean)
        opening = "[____ No size tried had enough power.] The most powerful study had"
    return (
        f"{opening} {_size_in_words(chosen.size, trials_unit)}. That counts the people of all "
        f"groups together. The effect of interest is the {aim.name} ({aim.size}) [____ why this "
        f"size]. {rule} In {counted(chosen.replicates, 'simulation')} of this design and analysis "
        f"(gazebias {version('gazebias')}, seed {seed}), the effect was found in "
        f"{_power_in_words(chosen)}. {cohort_text}"
    )


def _size_in_words(size: Size, trials_unit: str) -> str:
    return f"{counted(size.participants, 'participant')} with {size.trials:,} {trials_unit}"


def _power_in_words(point: CurvePoint) -> str:
    power = point.power
    return f"{power.mean:.0%} of studies (95% interval {power.low:.0%} to {power.high:.0%})"


def _curve_blocks(curves: Sequence[Curve]) -> list[Block]:
    """Draw all aims in one figure or, with several numbers of trials, each claim in its own."""
    table, title = _table(curves), "Power against the number of participants"
    blocks: list[Block] = []
    if table["trials"].nunique() == 1:
        blocks.append(_figure("power_curve", title, table, "participants"))
    else:
        for aim in dict.fromkeys(curve.aim for curve in curves if curve.aim.is_claim):
            rows = table[table["test"] == aim.name]
            rows = rows.assign(test=rows["trials"].map("{} trials".format))
            blocks.append(_figure(f"power_{aim.key}", f"{title}: {aim.name}", rows, "participants"))
    return [*blocks, Table("power", "Power, with its 95% interval", table)]


def _one_person_blocks(curves: Sequence[Curve]) -> list[Block]:
    table = _table(curves)
    return [
        _figure("power_alone_curve", "Power in one person, against their trials", table, "trials"),
        Table("power_alone", "Power in one person, with its 95% interval", table),
    ]


def _table(curves: Sequence[Curve]) -> pd.DataFrame:
    return pd.DataFrame(
        {"test": curve.aim.name, **point.as_row()} for curve in curves for point in curve.points
    )


def _figure(name: str, title: str, table: pd.DataFrame, x_column: str) -> Figure:
    """Draw a line of power against participants or trials for each `test` of a table."""
    drawing, (panel,) = style.panels(width_in=7.5)
    lines = table.groupby("test", sort=False)
    for index, (colour, (test, rows)) in enumerate(zip(cycle(style.SERIES), lines)):
        # Later points are smaller, so that they hide none with the same power.
        dot_size = 4 + 3 * (len(lines) - 1 - index)
        x, label = rows[x_column], style.literal(fill(test, 28))
        panel.plot(x, rows["power"], "o-", c=colour, ms=dot_size, label=label, clip_on=False)
        panel.vlines(x, rows["lower"], rows["upper"], color=colour, alpha=0.3, lw=5)
    panel.axhline(USUAL_POWER, color=style.GREY, ls="--", label=f"{USUAL_POWER:.0%} power")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    panel.set(xlabel=x_column.capitalize(), ylabel="Share of simulated studies", ylim=(0, 1))
    drawing.legend(loc="outside right upper", frameon=False)
    how_to_read = (
        "Each point is the share of simulated studies that found the effect, and its bar is the "
        "95% interval of that share, which more replicates narrow."
    )
    return Figure(name, title, how_to_read, drawing, table)
