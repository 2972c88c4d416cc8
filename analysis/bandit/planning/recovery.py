"""The bandit's part of a recovery study: each model generates cohorts, and all are fitted to each.

The true model's estimates show how well its parameters are recovered, and the comparison of all
the fits shows whether the true model is selected. The driver, analysis/planning/recovery.py,
reaches BANDIT_RECOVERY through the registry of tasks. ELPD, the expected log predictive density of
left-out choices, is the score by which models are compared.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from gazebias.analysis.bandit.choices import CHOICE_DWELLS, has_gaze
from gazebias.analysis.bandit.models import find_models, is_built_in
from gazebias.analysis.bandit.simulation.cohort import simulate_cohort
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.contrasts.factors import columns_to_compare
from gazebias.analysis.modelling.fitting.fit import Fit, fit_model
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.planning.jobs import Result
from gazebias.analysis.planning.recovery import (
    Batch,
    RecoveryPlan,
    TaskRecovery,
    confusion_figure,
    confusion_table,
    recovery_figure,
    recovery_table,
    stacked,
)
from gazebias.analysis.report.blocks import Heading, Paragraph, Section, Table
from gazebias.sessions.bandit.analysis_settings import BanditCohort
from gazebias.sessions.seeds import derive_seed, random_stream
from gazebias.sessions.settings.study import Study

DEFAULT_MODELS = ("m1", "m5", "m6", "m1p")
# With no stickiness, a model with a choice trace is the same as the one without, and no design
# could tell them apart. So its people get this much, unless the settings give them some.
STICKINESS_MEAN, STICKINESS_SCALE = 1.5, 0.4
# From the columns of a fit's summary to those of `recovery_table`.
ESTIMATE_COLUMNS = {"term": "parameter", "mean": "fitted", "low": "lower", "high": "upper"}


def plan_recovery(
    study: Study, names: Sequence[str | Model], own_models: Sequence[Model]
) -> RecoveryPlan:
    """Take the named models, or else the user's own beside m1, or else DEFAULT_MODELS."""
    wanted = names or (["m1", *own_models] if own_models else DEFAULT_MODELS)
    models = {model.name: model for model in find_models(wanted, study.analysis.bandit, own_models)}
    cohort = study.synthetic.bandit
    method = (
        f"The cases are the models {', '.join(models)}. Each generated its cohorts from the means "
        "and scales in synthetic.bandit, or else the centres of its priors. Every model that "
        "predicts the same things, such as choices alone, was then fitted to each cohort."
    )
    has_trace = any(
        is_built_in(model) and "stickiness" in model.parameters for model in models.values()
    )
    if has_trace and not _sets_stickiness(cohort):
        method += (
            " Those settings have no stickiness, so the models with a choice trace were given "
            f"{STICKINESS_MEAN} (SD {STICKINESS_SCALE})."
        )
    batch = Batch(
        "Fitting simulated studies",
        recover_once,
        cases=[{"true": name} for name in models],
        given={"cohort": cohort, "study": study, "models": models},
        report=partial(_report, models),
    )
    return RecoveryPlan([batch], study.bandit.main_trials, method)


def with_stickiness(population: Population) -> Population:
    """Give a built-in model's people the usual stickiness, unless the settings have their own."""
    if _sets_stickiness(population.cohort):
        return population
    return population.with_usual("stickiness", STICKINESS_MEAN, STICKINESS_SCALE)


def _sets_stickiness(cohort: BanditCohort) -> bool:
    return "stickiness" in cohort.given_means | cohort.given_scales


def recover_once(
    seed: int,
    cohort: BanditCohort,
    study: Study,
    models: Mapping[str, Model],
    true: str,
    participants: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
) -> Result:
    """Simulate one cohort from the `true` model, and fit every model to it.

    The result has rows under `fits`, with each model's ELPD, and under `people` and `group`, with
    the true model's estimates beside the truth.
    """
    settings = study.analysis.bandit
    population = Population.of(cohort, settings, models[true], compared=list(models.values()))
    population = with_stickiness(population)
    trials, truth = simulate_cohort(population, study, participants, random_stream(seed, "cohort"))
    by = columns_to_compare(trials, [shift.column for shift in population.shifts])
    result: Result = {"fits": [], "people": [], "group": []}
    # A model that predicts other things could not be ranked against the true one.
    rivals = _alike(models, true)
    for name, model in rivals.items():
        row = {"fitted": name, "reliable": False, "elpd": math.nan}
        result["fits"].append(row)
        if _lacks_gaze_for(model, trials):
            continue
        fit = fit_model(trials, model, settings, derive_seed(seed, name), by)
        if not fit.is_reliable:
            continue
        row["reliable"] = True
        # The ELPD takes time, and a lone model has no rival to be compared with.
        if len(rivals) > 1:
            row["elpd"] = fit.elpd
        if name == true:
            result |= _estimates_beside_truth(fit, truth, population)
    return result


def _alike(models: Mapping[str, Model], true: str) -> dict[str, Model]:
    """Return the models that predict the same things as the true one, itself included."""
    predicted = models[true].step.predicts
    return {name: model for name, model in models.items() if model.step.predicts == predicted}


def _lacks_gaze_for(model: Model, trials: pd.DataFrame) -> bool:
    reads_choice_dwell = not set(CHOICE_DWELLS).isdisjoint(model.step.facts)
    lacks_choice_dwell = not set(CHOICE_DWELLS).issubset(trials.columns)
    return (model.needs_gaze and not has_gaze(trials)) or (
        reads_choice_dwell and lacks_choice_dwell
    )


def _estimates_beside_truth(fit: Fit, truth: pd.DataFrame, population: Population) -> Result:
    """Pair each person's and the group's estimates with their true values.

    A parameter that the cohort shifts between levels has no one true value, and is left out.
    """
    shifted = {name for name, *_ in population.shifts}
    true_means = {name: mean for name, mean in population.means.items() if name not in shifted}
    true_people = truth.filter(["participant", *true_means]).melt(
        "participant", var_name="term", value_name="true"
    )
    people = true_people.merge(fit.people[["participant", *ESTIMATE_COLUMNS]])
    group = fit.group.loc[list(true_means)].reset_index()[list(ESTIMATE_COLUMNS)]
    group["true"] = true_means.values()
    return {
        "people": people.rename(columns=ESTIMATE_COLUMNS).to_dict("records"),
        "group": group.rename(columns=ESTIMATE_COLUMNS).to_dict("records"),
    }


def _report(models: Mapping[str, Model], cohorts: list[Result]) -> Section:
    """Report on the results of `recover_once`."""
    # In these rows `model` is the true model, and `true` a parameter's true value.
    cohorts = [
        {
            "model": cohort["true"],
            **{key: cohort[key] for key in ("replicate", "fits", "people", "group")},
        }
        for cohort in cohorts
    ]
    fits = stacked(cohorts, "fits")
    unsound = int((~fits["reliable"]).sum())
    part = Section("Recovery", results={"unsound_fits": unsound})
    if unsound:
        text = f"{unsound} of {len(fits)} fits were unsound or impossible, and are left out below."
        part.blocks.append(Paragraph(text, is_caution=True))
    _add_parameter_recovery(part, stacked(cohorts, "people"), stacked(cohorts, "group"))
    with_rivals = {name: model for name, model in models.items() if len(_alike(models, name)) > 1}
    ranked = fits[fits["reliable"] & fits["model"].isin(with_rivals)]
    if len(ranked):
        _add_model_recovery(part, ranked, with_rivals)
    part.blocks.append(Table("recovery_fits", "Every fit", fits, shown=False))
    return part


def _add_parameter_recovery(part: Section, people: pd.DataFrame, group: pd.DataFrame) -> None:
    """Tabulate every model's recovery, and draw that of the one with the most parameters."""
    if people.empty:
        part.headlines.append("No model fitted its own cohorts soundly. Simulate more trials.")
        return
    people_table = _table_by_model(people)
    # A group mean is the same in every cohort, so there is nothing to correlate.
    group_table = _table_by_model(group).drop(columns="correlation")
    richest = people.groupby("model", sort=False)["parameter"].nunique().idxmax()
    drawn = people[people["model"] == richest]
    errors = drawn.assign(error=drawn["fitted"] - drawn["true"]).pivot(
        index=["replicate", "participant"], columns="parameter", values="error"
    )
    part.blocks += [
        Heading("Parameter recovery"),
        Paragraph(
            "Bias and RMS error are in each term's own units. Coverage is the share of 95% "
            "intervals that hold the true value. A term that one person's choices say little "
            "about is drawn towards the group mean, which flattens its panel; the group mean "
            "itself may still be recovered well."
        ),
        Table("recovery_group", "Group means, over cohorts", group_table),
        recovery_figure(
            "recovery_people_scatter",
            f"Each person's terms in {richest}",
            drawn.drop(columns=["lower", "upper"]),
            point="participant",
            units="log units",
        ),
        Table("recovery_people", "Each person's terms", people_table),
        Table(
            "recovery_trade_offs",
            f"Trade-offs in {richest}: correlations between people's errors",
            errors[drawn["parameter"].unique()].corr().round(2).reset_index(),
        ),
    ]
    part.headlines.append(_parameter_headline(group, people_table, richest))
    for key, table in (("people", people_table), ("group", group_table)):
        part.results[key] = {
            model: rows.drop(columns="model").set_index("parameter").to_dict("index")
            for model, rows in table.groupby("model", sort=False)
        }


def _table_by_model(pairs: pd.DataFrame) -> pd.DataFrame:
    tables = {model: recovery_table(rows) for model, rows in pairs.groupby("model", sort=False)}
    return pd.concat(tables, names=["model"]).reset_index("model")


def _parameter_headline(group: pd.DataFrame, people_table: pd.DataFrame, model: str) -> str:
    covered = group["true"].between(group["lower"], group["upper"]).sum()
    text = f"The 95% interval held the true group mean in {covered} of {len(group)} cases."
    of_model = people_table[people_table["model"] == model].set_index("parameter")
    correlations = of_model["correlation"].dropna()
    if len(correlations) > 1:
        text += (
            f" In {model}, people's fitted and true terms correlated from "
            f"{correlations.min():.2f} ({correlations.idxmin()}) to "
            f"{correlations.max():.2f} ({correlations.idxmax()})."
        )
    return text


def _add_model_recovery(part: Section, fits: pd.DataFrame, models: Mapping[str, Model]) -> None:
    """Select each cohort's best model among the reliable fits, and set it against the true one."""
    best_fits = fits.loc[fits.groupby(["model", "replicate"])["elpd"].idxmax()]
    outcomes = best_fits.rename(columns={"model": "true", "fitted": "selected"})
    table = confusion_table(outcomes, list(models))
    legend = "; ".join(
        f"{name}: {model.description}" if model.description else name
        for name, model in models.items()
    )
    part.blocks += [
        Heading("Model recovery"),
        Paragraph(
            "The model with the highest ELPD is selected, however small its lead. A model that "
            "contains the true one predicts almost as well, and so is sometimes selected. "
            f"{legend}."
        ),
        confusion_figure("recovery_confusion", "Which model is selected", table),
    ]
    right = (outcomes["true"] == outcomes["selected"]).sum()
    part.headlines.append(f"The true model was selected in {right} of {len(outcomes)} cohorts.")
    shares = table.pivot(index="true", columns="selected", values="share_of_true")
    part.results["confusion"] = shares.to_dict("index")


BANDIT_RECOVERY = TaskRecovery("Bandit task", participants=29, replicates=5, plan=plan_recovery)
