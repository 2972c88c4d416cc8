"""Parameter recovery and model recovery: simulate each model, then fit them all."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gazebias.analysis import replicate_blocks as shared
from gazebias.analysis.bandit.choices import has_gaze
from gazebias.analysis.bandit.models import find_models
from gazebias.analysis.bandit.simulation.cohort import simulate_cohort
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.contrasts.factors import columns_to_compare
from gazebias.analysis.modelling.fitting import Fit, fit_model
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.replicates import Result, run_jobs
from gazebias.analysis.report.blocks import Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import counted
from gazebias.sessions.bandit.analysis_settings import BanditCohort
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.seeds import derive_seed, random_stream
from gazebias.sessions.settings.study import Study

DEFAULT_MODELS = ("m1", "m5", "m6", "m1p")
PARTICIPANTS = 29
REPLICATES = 5
# A trace model with no stickiness is its plain twin, and could not be told from it.
STICKINESS_MEAN, STICKINESS_SCALE = 1.5, 0.4
INTERVAL = {"mean": "fitted", "low": "lower", "high": "upper"}


def recovery_section(
    study: Study,
    out: Path | None = None,
    *,
    participants: int = PARTICIPANTS,
    replicates: int = REPLICATES,
    models: Sequence[str | Model] | None = None,
    own: Sequence[Model] = (),
    workers: int | None = None,
    progress: Progress = silent,
) -> Section:
    """Without `models`, a user's `own` are set against m1, or else DEFAULT_MODELS are taken."""
    cohort, settings = study.synthetic.bandit, study.analysis.bandit
    found = find_models(models or (["m1", *own] if own else DEFAULT_MODELS), settings, own)
    by_name = {model.name: model for model in found}
    names = list(by_name)
    sticky = with_stickiness(cohort)
    studies = run_jobs(
        recover_once,
        [
            {"true": name, "participants": participants, "replicate": replicate}
            for replicate in range(1, replicates + 1)
            for name in names
        ],
        {"cohort": sticky, "study": study, "models": by_name},
        study.seed,
        out,
        label="Fitting simulated studies",
        workers=workers,
        progress=progress,
    )
    method = (
        f"Each of {', '.join(names)} generated {counted(replicates, 'cohort')} of "
        f"{counted(participants, 'participant')} with {study.bandit.main_trials} trials each, "
        "from the means and scales in synthetic.bandit, or else the centres of its priors. Every "
        "model was then fitted to every cohort, as in an analysis."
    )
    if sticky != cohort and any("stickiness" in model.parameters for model in found):
        method += (
            f" Those settings have no stickiness, so the models with a choice trace were given "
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
        _add_models(section, fits, found)
    section.blocks.append(Table("recovery_fits", "Every fit", fits, shown=False))
    return section


def with_stickiness(cohort: BanditCohort) -> BanditCohort:
    if cohort.mean["stickiness"] or cohort.scale["stickiness"]:
        return cohort
    mean, scale = {"stickiness": STICKINESS_MEAN}, {"stickiness": STICKINESS_SCALE}
    return cohort.model_copy(update={"mean": cohort.mean | mean, "scale": cohort.scale | scale})


def recover_once(
    seed: int,
    cohort: BanditCohort,
    study: Study,
    models: Mapping[str, Model],
    true: str,
    participants: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
) -> Result:
    """One cohort made by the `true` model: that model's estimates, and every model's ELPD."""
    settings = study.analysis.bandit
    population = Population.of(cohort, settings, models[true], list(models.values()))
    trials, truth = simulate_cohort(population, study, participants, random_stream(seed, "cohort"))
    by = columns_to_compare(trials, [column for _, column, *_ in population.shifts])
    result: Result = {"fits": [], "people": [], "group": []}
    for name, model in models.items():
        possible = has_gaze(trials) or not model.needs_gaze
        fit = fit_model(trials, model, settings, derive_seed(seed, name), by) if possible else None
        if fit is None or not fit.is_reliable:
            result["fits"].append({"fitted": name, "reliable": False, "elpd": np.nan})
            continue
        elpd = fit.elpd if len(models) > 1 else np.nan
        result["fits"].append({"fitted": name, "reliable": True, "elpd": elpd})
        if name == true:
            result |= _estimates(fit, truth, population)
    return result


def _estimates(fit: Fit, truth: pd.DataFrame, population: Population) -> Result:
    """Of the parameters that no shift changes. `power` is for those that one does."""
    shifted = {name for name, *_ in population.shifts}
    means = {name: mean for name, mean in population.means.items() if name not in shifted}
    true_terms = truth.filter(["participant", *means]).melt(
        "participant", var_name="term", value_name="true"
    )
    people = true_terms.merge(fit.people[["participant", "term", *INTERVAL]])
    group = fit.group.loc[list(means), list(INTERVAL)].assign(true=means.values()).reset_index()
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
    richest = people.groupby("model", sort=False)["parameter"].nunique().idxmax()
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
            errors[shown["parameter"].unique()].corr().round(2).reset_index(),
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


def _add_models(section: Section, fits: pd.DataFrame, models: list[Model]) -> None:
    names = [model.name for model in models]
    sound = fits[fits["reliable"]]
    best = sound.loc[sound.groupby(["model", "replicate"])["elpd"].idxmax()]
    outcomes = best.rename(columns={"model": "true", "fitted": "selected"})
    table = shared.confusion_table(outcomes, names)
    key = "; ".join(f"{model.name}: {model.description}".rstrip(": ") for model in models)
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
