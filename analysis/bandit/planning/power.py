"""How often a study of a given size finds confirmation bias and the effect of looking."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gazebias.analysis import replicate_blocks as shared
from gazebias.analysis.bandit.behaviour.inclusion import included_rows, inclusion_log
from gazebias.analysis.bandit.choices import has_gaze
from gazebias.analysis.bandit.fitting import fit_model, verdict_of
from gazebias.analysis.bandit.language.model import Model
from gazebias.analysis.bandit.models import verdict_model
from gazebias.analysis.bandit.simulation.cohort import simulate_cohort
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.replicates import Result, run_jobs
from gazebias.analysis.report.blocks import Block, Paragraph, Section, Table
from gazebias.analysis.report.wording import counted
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.seeds import derive_seed, random_stream
from gazebias.sessions.settings.bandit import BanditSettings
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings, BanditCohort

SIZES = (2, 4, 8, 16, 29)
REPLICATES = 20
TESTS = {"interaction": "confirmation bias", "fixation": "effect of looking"}


def power_section(
    cohort: BanditCohort,
    task: BanditSettings,
    settings: BanditAnalysisSettings,
    seed: int,
    out: Path | None = None,
    *,
    sizes: Sequence[int] = SIZES,
    replicates: int = REPLICATES,
    own: Sequence[Model] = (),
    workers: int | None = None,
    progress: Progress = silent,
) -> Section:
    jobs = [
        {"participants": size, "replicate": replicate}
        for replicate in range(1, replicates + 1)
        for size in sorted(set(sizes))
    ]
    population = Population.of(cohort, settings, own=own)
    given = {"cohort": cohort, "model": population.model, "task": task, "settings": settings}
    label = "Fitting simulated studies"
    studies = pd.DataFrame(
        run_jobs(
            study_once, jobs, given, seed, out, label=label, workers=workers, progress=progress
        )
    )
    truths = {term: population.means.get(term, 0) for term in TESTS}
    table = shared.power_table(
        pd.concat(
            studies.assign(test=test, detected=_detected(studies[f"{term}_sign"], truths[term]))
            for term, test in TESTS.items()
        )
    )
    method = (
        f"For each size, {counted(replicates, 'cohort')} with {task.main_trials} trials a person "
        "came from synthetic.bandit and went through the inclusion test and the verdict's model, "
        f"{verdict_model(True)}. An effect is found when the 95% interval of its group mean lies "
        "on the true side of zero. Sizes are before exclusions, of which there were "
        f"{(studies['participants'] - studies['included']).sum()} among "
        f"{counted(studies['participants'].sum(), 'participant')}. Published effects tend to be "
        "overestimates, and real people may differ more than these (SD "
        f"{cohort.scale['interaction']:g} in the interaction), so also try a harder case, as with "
        "--set synthetic.bandit.mean.interaction=1 --set synthetic.bandit.scale.interaction=1."
    )
    blocks: list[Block] = [
        Paragraph(method),
        shared.power_figure("power_curve", "Power against the number of participants", table),
        Table("power", "Power, with its 95% interval", table),
        Table("power_studies", "Every simulated study", studies, shown=False),
    ]
    if unsound := int((~studies["reliable"]).sum()):
        text = f"{unsound} of {len(studies)} fits were unsound, and count as finding nothing."
        blocks.insert(1, Paragraph(text, is_caution=True))
    results = {
        term: {
            "true": truths[term],
            "by_participants": _rows_of(table, term).set_index("participants").to_dict("index"),
        }
        for term in TESTS
    }
    headlines = [_headline(table, term, truths[term]) for term in TESTS]
    return Section(
        "Bandit task", blocks, headlines, {"power": {**results, "unsound_fits": unsound}}
    )


def study_once(
    seed: int,
    cohort: BanditCohort,
    model: Model,
    task: BanditSettings,
    settings: BanditAnalysisSettings,
    participants: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
) -> Result:
    """One simulated study. A term's sign is 0 unless a sound fit's interval excludes zero."""
    rng = random_stream(seed, "cohort")
    everyone, _ = simulate_cohort(Population(model, cohort), task, participants, rng)
    trials = included_rows(everyone, inclusion_log(everyone, settings))
    fit = fit_model(trials, verdict_model(has_gaze(trials)), settings, derive_seed(seed, "fit"))
    result: Result = {
        "included": trials["participant"].nunique(),
        "reliable": fit.is_reliable,
        "verdict": verdict_of(fit),
    }
    for term, row in fit.group.reindex(list(TESTS)).iterrows():
        result[term] = row["mean"]
        result[f"{term}_sign"] = fit.is_reliable * (int(row["low"] > 0) - int(row["high"] < 0))
    return result


def _detected(signs: pd.Series, truth: float) -> pd.Series:
    """With no true effect, a finding of either sign is a false alarm."""
    return signs * truth > 0 if truth else signs != 0


def _rows_of(table: pd.DataFrame, term: str) -> pd.DataFrame:
    return table[table["test"] == TESTS[term]].drop(columns="test")


def _headline(table: pd.DataFrame, term: str, truth: float) -> str:
    rows = _rows_of(table, term)
    effect = f"{TESTS[term].capitalize()} ({term} {truth:g})"
    if not truth:
        return (
            f"{effect}: there is no such effect in these cohorts, so its curve shows false "
            f"alarms, {rows['detected'].sum()} in {rows['replicates'].sum()} studies."
        )
    enough = shared.smallest_sufficient(table, TESTS[term])
    row = rows[rows["participants"] == (enough or rows["participants"].max())].iloc[0]
    reached = "the smallest size tried that reaches" if enough else "so no size tried reaches"
    return (
        f"{effect}: found in {row['power']:.0%} of studies (95% interval {row['lower']:.0%} to "
        f"{row['upper']:.0%}) with {counted(int(row['participants']), 'participant')}, "
        f"{reached} {shared.USUAL_POWER:.0%}."
    )
