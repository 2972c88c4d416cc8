"""Run a power study for either task: how many participants does a study need to find the effect?

Many studies are simulated and analysed as a real one would be. Power is the share of them that
claim an effect in its true direction. How a study is simulated, and which effects ("aims") it
should find, is each task's own: see question.py. search.py picks the sizes to simulate, curves.py
says what they support, and power_report.py words it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.planning import power_report as report
from gazebias.analysis.planning import search
from gazebias.analysis.planning.curves import Curve, CurvePoint, Size, curve_of
from gazebias.analysis.planning.jobs import Result, run_jobs
from gazebias.analysis.planning.question import (
    CONTRAST,
    Aim,
    PowerPlan,
    columns_named,
    question_of,
)
from gazebias.analysis.report.blocks import Draft, Heading, Paragraph, Section, Table
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.study import Study, Task

USUAL_MINUTES = 10
# The seconds of simulating that two cores do in a minute. One of them idles as each step ends.
CORE_SECONDS_A_MINUTE = 100
# Support usually takes about so many studies of a size this many times the one for 80% power.
STUDIES_TO_SUPPORT, OVERSIZE_TO_SUPPORT = 100, 1.8
# A supported size within this factor of the estimated one leaves little to gain by simulating on.
NEAR_ENOUGH = 1.4

# Chooses the next step from the points so far, the sizes on offer and the budget.
Strategy = Callable[[Sequence[CurvePoint], Sequence[int], search.Budget], search.Step | None]


@dataclass(frozen=True)
class Simulator:
    """Simulates a plan's studies, each only once. Finished jobs are also kept under `out`."""

    plan: PowerPlan
    seed: int
    out: Path | None
    workers: int | None
    progress: Progress
    _finished: dict[Size, list[Result]] = field(default_factory=dict)

    def on_grid(self, sizes: Sequence[Size], replicates: int) -> pd.DataFrame:
        """Simulate so many studies of each size, and give a row for each."""
        self._simulate(sizes, replicates, self.progress)
        return self._table(sizes)

    def step_by_step(
        self, strategy: Strategy, aim: Aim, people: Sequence[int], trials: int, budget_s: float
    ) -> pd.DataFrame:
        """Simulate what a strategy asks for to the end, and give a row for each study."""
        budget = search.Budget(budget_s, lambda count: self.plan.study_s(count, trials))
        label = f"Simulating studies of {trials} trials (% of the time allowed)"
        tried: set[Size] = set()
        points: Sequence[CurvePoint] = []
        self.progress(label, 0, 100)
        while step := strategy(points, people, budget):
            size = Size(step.participants, trials)
            tried.add(size)
            self._simulate([size], step.replicates, silent)
            points = curve_of(aim, self._table(sorted(tried))).points
            self.progress(label, min(99, int(100 * (1 - budget.left_s(points) / budget_s))), 100)
        self.progress(label, 100, 100)
        return self._table(sorted(tried))

    def _simulate(self, sizes: Sequence[Size], replicates: int, progress: Progress) -> None:
        """Bring each size up to so many replicates."""
        jobs = [
            {**size._asdict(), "replicate": replicate}
            for replicate in range(1, replicates + 1)
            for size in sizes
            if replicate > len(self._finished.get(size, ()))
        ]
        results = run_jobs(
            self.plan.study_once,
            jobs,
            self.plan.given,
            self.seed,
            self.out,
            label="Fitting simulated studies",
            workers=self.workers,
            progress=progress,
        )
        for result in results:
            size = Size(result["participants"], result["trials"])
            self._finished.setdefault(size, []).append(result)

    def _table(self, sizes: Sequence[Size]) -> pd.DataFrame:
        return pd.DataFrame([result for size in sizes for result in self._finished[size]])


def power_section(
    task: Task,
    study: Study,
    out: Path | None = None,
    *,
    participants: Sequence[int] = (),
    trials: Sequence[int] = (),
    by: str | Sequence[str] | None = None,
    references: Mapping[str, str] | None = None,
    effect: Mapping[str, float] | None = None,
    minutes: float = USUAL_MINUTES,
    replicates: int | None = None,
    own_models: Sequence[Model] = (),
    workers: int | None = None,
    progress: Progress = silent,
) -> Section:
    """Do what `gazebias power` does, with the task's defaults for whatever is left out.

    The number of participants is searched for, at each number of `trials`, unless `participants`
    or `replicates` is given. Without `replicates`, simulating stops when the intervals are useful
    or after about `minutes` of two cores. `by`, `references` and `effect` are as for
    `question_of`. Finished jobs are kept under `out`, if it is given.
    """
    power = ANALYSED_TASKS[task].power()
    shifts, named = getattr(study.synthetic, task).shifts, columns_named(by)
    question = question_of(by, effect or {}, power.design_levels(study, named), shifts, references)
    plan = power.plan(study, question, own_models)
    main_aim = _main_aim(plan.aims, contrast_was_named=bool(named))
    trials = sorted(set(trials or [power.planned_trials(study)]))
    simulator = Simulator(plan, study.seed, out, workers, progress)

    # With no true effect there is no size to search for, and the usual ones show false alarms.
    is_search = not participants and not replicates and main_aim.truth != 0
    usual_sizes = power.contrast_sizes if main_aim.is_contrast else power.sizes
    people = sorted(set(participants or usual_sizes))
    if is_search:
        people = search.sizes_to_search(max(1, len(plan.groups)))
    if replicates:
        sizes = [Size(count, length) for length in trials for count in people]
        studies = simulator.on_grid(sizes, replicates)
    else:
        strategy = search.search_step if is_search else search.step_among_named
        budget_s = minutes * CORE_SECONDS_A_MINUTE / len(trials)
        parts = [
            simulator.step_by_step(strategy, main_aim, people, count, budget_s) for count in trials
        ]
        studies = pd.concat(parts, ignore_index=True)

    # What the study is planned for comes first in the figure and the table.
    aims = sorted(plan.aims, key=lambda aim: aim != main_aim)
    curves = [
        curve_of(aim, same_trials) for aim in aims for _, same_trials in studies.groupby("trials")
    ]
    wording = report.PowerWording(plan, power.trials_unit)
    section = Section(power.title, [Paragraph(wording.method(studies, was_searched=is_search))])
    for caution in report.cautions_about(studies, question.by):
        section.blocks.append(Paragraph(caution, is_caution=True))
    section.blocks += report.curve_blocks(curves)
    results = _results(curves, studies, question.by)

    answer = _Answer.of(
        [curve for curve in curves if curve.aim == main_aim], was_searched=is_search
    )
    section.headlines += answer.headlines(wording, curves, minutes, len(trials))
    if power.one_person_trials and not main_aim.is_contrast:
        sizes = [Size(1, count) for count in sorted({*power.one_person_trials, *trials})]
        alone = simulator.on_grid(sizes, replicates or power.replicates)
        alone_curves = [curve_of(aim, alone) for aim in plan.aims if not aim.is_contrast]
        section.blocks += report.one_person_blocks(alone_curves)
        for curve in alone_curves:
            results[curve.aim.key]["one_person"] = {p.size.trials: p.as_row() for p in curve.points}
            if curve.aim.is_claim:
                section.headlines.append(wording.in_one_person(curve))

    section.headlines.append(wording.caveat)

    draft = wording.preregistration(main_aim, answer.curve.supported, study.seed)
    section.blocks += [
        Table("power_studies", "Every simulated study", studies, shown=False),
        Heading("For a pre-registration"),
        Draft(draft),
    ]
    section.results = {"power": answer.results(plan.groups) | results | {"preregistration": draft}}
    return section


@dataclass(frozen=True)
class _Answer:
    """What the study is planned by: the main aim's best `curve`, among the numbers of trials.

    `needed` is the estimated number of participants for the usual power, after a search.
    """

    curve: Curve
    needed: Estimate | None

    @classmethod
    def of(cls, curves: Sequence[Curve], *, was_searched: bool) -> "_Answer":
        """Take the curve that supports the fewest people, or else the most promising one."""
        supported = {curve.supported.size: curve for curve in curves if curve.supported}
        if supported:
            curve = supported[min(supported)]
        else:
            curve = max(curves, key=lambda curve: curve.most_promising.power.low)
        return cls(curve, search.estimated_size(curve.points) if was_searched else None)

    def headlines(
        self, wording: report.PowerWording, curves: Sequence[Curve], minutes: float, searches: int
    ) -> list[str]:
        """Give the size, the other effects at that size, the estimate, and what to do next.

        `curves` are those of all aims. `minutes` were shared between so many `searches`, one for
        each number of trials.
        """
        curve, supported = self.curve, self.curve.supported
        size = (supported or curve.most_promising).size
        others = [
            other
            for other in curves
            if other.aim.is_claim and other != curve and other.points[0].size.trials == size.trials
        ]
        if curve.aim.truth == 0:
            # No size is named, so each effect that does exist speaks for itself.
            return [wording.answer(other) for other in (curve, *others)]
        headlines = [wording.answer(curve)]
        headlines += [wording.at_planned_size(other, size) for other in others]
        if self.needed is not None:
            headlines.append(report.estimate_in_words(self.needed))
        if not supported:
            headlines.append(self._remedy(wording.plan, minutes, searches))
        elif self._is_limited_by_time(supported, wording.plan, minutes / searches):
            headlines.append("With more --minutes, a size nearer to that may be supported.")
        return headlines

    def _remedy(self, plan: PowerPlan, minutes: float, searches: int) -> str:
        """Say what to run when no size is supported."""
        if self.needed is None:
            return "To search for the size, leave out --participants and --replicates."
        if self.needed.mean * OVERSIZE_TO_SUPPORT > search.MOST_PARTICIPANTS:
            return "Try more --trials or another design, as few labs could test so many."
        people = math.ceil(self.needed.mean * OVERSIZE_TO_SUPPORT)
        needed_s = STUDIES_TO_SUPPORT * plan.study_s(people, self.curve.points[0].size.trials)
        longer = math.ceil(max(2 * minutes, minutes + searches * needed_s / CORE_SECONDS_A_MINUTE))
        return (
            f"For a number that you can register, run the same command with --minutes {longer}. "
            "The simulations so far are kept."
        )

    def _is_limited_by_time(self, supported: CurvePoint, plan: PowerPlan, minutes: float) -> bool:
        """Say whether a search used most of its time, and ended well above the estimated size."""
        spent_s = sum(point.replicates * plan.study_s(*point.size) for point in self.curve.points)
        return (
            self.needed is not None
            and supported.size.participants > NEAR_ENOUGH * self.needed.mean
            and spent_s > minutes * CORE_SECONDS_A_MINUTE / 2
        )

    def results(self, groups: Sequence[str]) -> Result:
        """Give the answer as docs/planning.md lists it."""
        recommended = None
        if supported := self.curve.supported:
            per_group = math.ceil(supported.size.participants / max(1, len(groups)))
            recommended = supported.as_row() | {"per_group": per_group}
        return {
            "planned_for": self.curve.aim.key,
            "groups": list(groups),
            "recommended": recommended,
            "estimated_size": None if self.needed is None else self.needed.as_dict("median"),
        }


def _main_aim(aims: Sequence[Aim], *, contrast_was_named: bool) -> Aim:
    """Choose what the study is planned for: a contrast that exists or was named, else the bias."""
    for aim in aims:
        if aim.key == CONTRAST and (aim.truth != 0 or contrast_was_named):
            return aim
    return next(aim for aim in aims if aim.is_claim)


def _results(curves: Sequence[Curve], studies: pd.DataFrame, by: str | None) -> Result:
    """Give the curves under their aims' keys, as docs/planning.md lists them."""
    results: Result = {
        "trials": studies["trials"].max(),
        "unsound_fits": report.unsound_fits(studies),
    }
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
