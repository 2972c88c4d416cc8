"""Parameter recovery and model recovery: simulate each model, then fit them all."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gazebias.analysis import replicate_blocks as shared
from gazebias.analysis.bandit.fitting import Fit, fit_model
from gazebias.analysis.bandit.fitting.choices import has_gaze
from gazebias.analysis.bandit.learner import simulate_cohort
from gazebias.analysis.bandit.models import MODELS, find_models
from gazebias.analysis.replicates import Result, run_jobs
from gazebias.analysis.report.blocks import Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import counted
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.seeds import derive_seed, random_stream
from gazebias.sessions.settings.bandit import BanditSettings
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings, BanditCohort

DEFAULT_MODELS = ("m1", "m5", "m6", "m1p")
PARTICIPANTS = 29
REPLICATES = 5
# A trace model with no stickiness is its plain twin, and could not be told from it.
STICKINESS_MEAN, STICKINESS_SCALE = 1.5, 0.4
INTERVAL = {"mean": "fitted", "low": "lower", "high": "upper"}


def recovery_section(
    cohort: BanditCohort,
    task: BanditSettings,
    settings: BanditAnalysisSettings,
    seed: int,
    out: Path | None = None,
    *,
    participants: int = PARTICIPANTS,
    replicates: int = REPLICATES,
    models: Sequence[str] = DEFAULT_MODELS,
    workers: int | None = None,
    progress: Progress = silent,
) -> Section:
    names = [model.name for model in find_models(models)]
    sticky = with_stickiness(cohort)
    studies = run_jobs(
        recover_once,
        [
            {"true": name, "participants": participants, "replicate": replicate}
            for replicate in range(1, replicates + 1)
            for name in names
        ],
        {"cohort": sticky, "task": task, "settings": settings, "models": names},
        seed,
        out,
        label="Fitting simulated studies",
        workers=workers,
        progress=progress,
    )
    method = (
        f"Each of {', '.join(names)} generated {counted(replicates, 'cohort')} of "
        f"{counted(participants, 'participant')} with {task.main_trials} trials each, from the "
        "terms in synthetic.bandit. Every model was then fitted to every cohort, as in an analysis."
    )
    if sticky != cohort and any(MODELS[name].has_trace for name in names):
        method += (
            f" Those terms have no stickiness, so the models with a choice trace were given "
            f"{STICKINESS_MEAN} (SD {STICKINESS_SCALE})."
        )
    section = Section("Bandit task", [Paragraph(method)])
    section.results["recovery"] = {"participants": participants, "replicates": replicates}
    fits = _stacked(studies, "fits")
    if unsound := int((~fits["reliable"]).sum()):
        text = f"{unsound} of {len(fits)} fits were unsound or impossible, and are left out below."
        section.blocks.append(Paragraph(text, is_caution=True))
    section.results["recovery"]["unsound_fits"] = unsound
    _add_parameters(section, _stacked(studies, "people"), _stacked(studies, "group"))
    if len(names) > 1 and fits["reliable"].any():
        _add_models(section, fits, names)
    section.blocks.append(Table("recovery_fits", "Every fit", fits, shown=False))
    return section


def with_stickiness(cohort: BanditCohort) -> BanditCohort:
    if cohort.mean.stickiness or cohort.scale.stickiness:
        return cohort
    return BanditCohort(
        mean=cohort.mean.model_copy(update={"stickiness": STICKINESS_MEAN}),
        scale=cohort.scale.model_copy(update={"stickiness": STICKINESS_SCALE}),
    )


def recover_once(
    seed: int,
    cohort: BanditCohort,
    task: BanditSettings,
    settings: BanditAnalysisSettings,
    models: Sequence[str],
    true: str,
    participants: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
) -> Result:
    """One cohort made by the `true` model: that model's estimates, and every model's ELPD."""
    rng = random_stream(seed, "cohort")
    trials, truth = simulate_cohort(cohort, task, participants, rng, true, settings.initial_value)
    result: Result = {"fits": [], "people": [], "group": []}
    for name in models:
        possible = has_gaze(trials) or not MODELS[name].needs_gaze
        fit = fit_model(trials, name, settings, derive_seed(seed, name)) if possible else None
        if fit is None or not fit.is_reliable:
            result["fits"].append({"fitted": name, "reliable": False, "elpd": np.nan})
            continue
        elpd = fit.elpd if len(models) > 1 else np.nan
        result["fits"].append({"fitted": name, "reliable": True, "elpd": elpd})
        if name == true:
            result |= _estimates(fit, truth, cohort)
    return result


def _estimates(fit: Fit, truth: pd.DataFrame, cohort: BanditCohort) -> Result:
    true_terms = truth.melt("participant", var_name="term", value_name="true")
    people = true_terms.merge(fit.people[["participant", "term", *INTERVAL]])
    group = fit.group[list(INTERVAL)].reset_index()
    group["true"] = group["term"].map(cohort.mean.model_dump())
    return {
        level: rows.rename(columns={"term": "parameter", **INTERVAL}).to_dict("records")
        for level, rows in (("people", people), ("group", group))
    }


def _stacked(studies: list[Result], key: str) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": study["true"], "replicate": study["replicate"], **row}
        for study in studies
        for row in study[key]
    )


def _add_parameters(section: Section, people: pd.DataFrame, group: pd.DataFrame) -> None:
    if people.empty:
        section.headlines.append("No model fitted its own cohorts soundly. Simulate more trials.")
        return
    tables = {
        level: pd.concat(
            {
                name: shared.recovery_table(rows)
                for name, rows in pairs.groupby("model", sort=False)
            },
            names=["model"],
        ).reset_index("model")
        for level, pairs in (("people", people), ("group", group))
    }
    tables["group"] = tables["group"].drop(columns="correlation")
    richest = max(people["model"].unique(), key=lambda name: len(MODELS[name].terms))
    shown = people[people["model"] == richest]
    errors = shown.assign(error=shown["fitted"] - shown["true"]).pivot(
        index=["replicate", "participant"], columns="parameter", values="error"
    )
    section.blocks += [
        Heading("Parameter recovery"),
        Paragraph(
            "Bias and RMS error are in each term's own units. Coverage is the share of 95% "
            "intervals that hold the true value. A term that one person's choices say little "
            "about is drawn towards the group mean, which flattens its panel; the group mean "
            "itself may still be recovered well."
        ),
        Table("recovery_group", "Group means, over cohorts", tables["group"]),
        shared.recovery_figure(
            "recovery_people_scatter",
            f"Each person's terms in {richest}",
            shown.drop(columns=["lower", "upper"]),
            "participant",
            "log units",
        ),
        Table("recovery_people", "Each person's terms", tables["people"]),
        Table(
            "recovery_trade_offs",
            f"Trade-offs in {richest}: correlations between people's errors",
            errors[list(MODELS[richest].terms)].corr().round(2).reset_index(),
        ),
    ]
    section.headlines.append(_parameter_headline(group, tables["people"], richest))
    for level, table in tables.items():
        section.results["recovery"][level] = {
            name: rows.drop(columns="model").set_index("parameter").to_dict("index")
            for name, rows in table.groupby("model", sort=False)
        }


def _parameter_headline(group: pd.DataFrame, people: pd.DataFrame, model: str) -> str:
    covered = group["true"].between(group["lower"], group["upper"]).sum()
    text = f"The 95% interval held the true group mean in {covered} of {len(group)} cases."
    correlations = people[people["model"] == model].set_index("parameter")["correlation"].dropna()
    if len(correlations) > 1:
        text += (
            f" In {model}, people's fitted and true terms correlated from "
            f"{correlations.min():.2f} ({correlations.idxmin()}) to "
            f"{correlations.max():.2f} ({correlations.idxmax()})."
        )
    return text


def _add_models(section: Section, fits: pd.DataFrame, names: list[str]) -> None:
    sound = fits[fits["reliable"]]
    best = sound.loc[sound.groupby(["model", "replicate"])["elpd"].idxmax()]
    outcomes = best.rename(columns={"model": "true", "fitted": "selected"})
    table = shared.confusion_table(outcomes, names)
    key = "; ".join(f"{name}: {MODELS[name].description}" for name in names)
    section.blocks += [
        Heading("Model recovery"),
        Paragraph(
            f"The model with the highest ELPD is selected, however small its lead. A model that "
            f"contains the true one predicts almost as well, and so is sometimes selected. {key}."
        ),
        shared.confusion_figure("recovery_confusion", "Which model is selected", table),
    ]
    right = (outcomes["true"] == outcomes["selected"]).sum()
    section.headlines.append(f"The true model was selected in {right} of {len(outcomes)} cohorts.")
    shares = table.pivot(index="true", columns="selected", values="share_of_true")
    section.results["recovery"]["confusion"] = shares.to_dict("index")
