"""What the analyses of this report did, from their settings and their results."""

from importlib.metadata import version
from typing import Any

import pandas as pd

from gazebias.analysis.bandit.models.wide import NAME as WIDE
from gazebias.analysis.report.blocks import Table
from gazebias.analysis.report.vocabulary import in_words
from gazebias.analysis.report.wording import columns_in_words, counted, listed
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.tables import analysed_rows

NOT_ANALYSED = "These trials could not be analysed."


def bandit_analysis(_trials: pd.DataFrame, study: Study, found: dict[str, Any]) -> str:
    if "inclusion" not in found:
        return NOT_ANALYSED
    settings = study.analysis.bandit
    sentences = [_software(study), _inclusion(found, settings)]
    if found["models"]:
        sentences += _models(found, settings)
    if "bias" in found:
        sentences += _verdict(found)
    return " ".join(sentences)


def saccade_analysis(trials: pd.DataFrame, study: Study, found: dict[str, Any]) -> str:
    people = found.get("participants")
    if not people:
        return NOT_ANALYSED
    settings = study.analysis.saccade
    sentences = [
        _software(study),
        "Each participant's choice weights were estimated from their completed main trials by "
        f"logistic regression (normal prior, SD {settings.weight_prior_sd:g}), and gave their "
        "belief before each saccade from the patches seen before that pair. Among saccades whose "
        "two targets differed, the share that went to the patch agreeing with the belief was "
        f"tested against 0.5 (two-sided binomial test, alpha {settings.alpha:g}).",
    ]
    if settings.exclude_late_changes and "late_changes" in trials:
        late = int((pd.to_numeric(analysed_rows(trials)["late_changes"]) > 0).sum())
        sentences.append(f"Trials with a display change after the landing ({late}) were left out.")
    if fitted := sum(person["fit"] is not None for person in people.values()):
        sentences.append(
            f"For the {counted(fitted, 'participant')} whose belief could be estimated, the "
            f"sampling observer of Chattoraj et al. (2021), with {settings.n_sensory} sensory "
            "samples, was fitted on a grid and compared with three rivals by Bayes factors. The "
            "belief's effect on the choice of target was estimated among saccades of the same "
            "number, from the same orientation and after the same earlier choices (Peto's log "
            "odds), and a bias was claimed only if it lay significantly above the most that an "
            "ideal observer would show with a periphery that fitted. The trend in the weights was "
            "their least-squares slope over fixations."
        )
    if found.get("group"):
        sentences.append(
            "Group estimates and their 95% intervals came from normal random-effects models, with "
            "shares on the arcsine scale."
        )
    if found.get("peripheral_link"):
        sentences.append("The share was correlated with the mean weight of unfoveated patches.")
    if by := found.get("by"):
        sentences.append(
            f"The share was compared by {listed(by)} in one Bayesian linear mixed model, and a "
            "change was claimed only if its 95% interval, and that of the change in the belief's "
            "effect beyond an ideal observer's, lay on the same side of zero."
        )
    return " ".join(sentences)


def _software(study: Study) -> str:
    return f"Data were analysed with gazebias {version('gazebias')} (seed {study.seed})."


def _inclusion(found: dict[str, Any], settings: BanditAnalysisSettings) -> str:
    decisions = found["inclusion"].values()
    tested = [person for person in decisions if person["result"] != "not tested"]
    analysed = f"{counted(sum(person['included'] for person in decisions), 'participant')}"
    if not tested:
        return f"No inclusion test could be made, and the analysis covers {analysed}."
    failed = [person for person in tested if person["result"] == "failed"]
    return (
        "Whether the difference in true reward rates predicted choices of the better symbol was "
        f"tested against an intercept alone (likelihood ratio, p < {settings.inclusion_alpha:g}). "
        f"Of the {len(tested)} tested, {len(failed) or 'none'} failed. The test excluded "
        f"{sum(not person['included'] for person in failed) or 'nobody'}, so the analysis covers "
        f"{analysed}."
    )


def _models(found: dict[str, Any], settings: BanditAnalysisSettings) -> list[str]:
    fits = found["models"]
    sound = {name: fit for name, fit in fits.items() if fit["reliable"]}
    described = listed(
        _name(name) + (f" ({fit['description']})" if fit["description"] else "")
        for name, fit in fits.items()
    )
    sentences = [
        f"Choices were fitted with {counted(len(fits), 'hierarchical learning model')}, by the "
        f"No-U-Turn sampler (nutpie {version('nutpie')}). "
        f"{'They were' if len(fits) > 1 else 'It was'} {described}.",
        f"In the models of Tarantola et al. (2021), values started at {settings.initial_value:g}.",
        "Each participant's parameters were drawn from normal distributions, whose means had "
        "normal priors and whose SDs had half-normal priors (see the table of priors).",
    ]
    if found["filled_gaze_trials"] and any(fit["uses_gaze"] for fit in fits.values()):
        sentences.append(
            f"In {counted(found['filled_gaze_trials'], 'trial')} without gaze, each missing dwell "
            "was replaced by the participant's mean for that choice and outcome, or else the "
            "group's."
        )
    if sound:
        sentences.append(
            "Group-level parameters had a bulk effective sample size of at least "
            f"{int(min(fit['min_ess'] for fit in sound.values()))} and a highest R-hat of "
            f"{max(fit['max_rhat'] for fit in sound.values()):.3f}."
        )
    if poor := [name for name in fits if name not in sound]:
        sentences.append(
            f"The fit of {listed(map(_name, poor))} failed its diagnostics and was not used."
        )
    if len(sound) > 1:
        sentences.append("Models were compared by Pareto-smoothed leave-one-trial-out prediction.")
    return sentences


def _verdict(found: dict[str, Any]) -> list[str]:
    outcomes = (
        "good than from bad"
        if found["measure"] == "positivity"
        else "confirmatory than from disconfirmatory"
    )
    sentences = [
        f"Whether more was learned from {outcomes} outcomes was judged by the 95% interval of the "
        "typical participant's difference in learning rates, in a hierarchical model that also "
        "estimated the starting value, choice traces on four time scales, habits for pairs and "
        "sides, the effect of the last outcome, a liking for each symbol, lapses, and changes of "
        "the rate with experience and surprise."
    ]
    if found["by"]:
        sentences.append(
            f"Its parameters depended on {columns_in_words(found['by'])}, with each "
            "participant's own difference where that varied within them."
        )
    if found["twins"]:
        sentences.append(
            "Estimates were corrected by the mean error, and widened for the spread, in "
            f"{found['twins']} simulations of the fitted participants on their own trials without "
            "the bias."
        )
    return sentences


def _name(model: str) -> str:
    return "the wide model" if model == WIDE else in_words(model)


def priors_table(found: dict[str, Any]) -> Table | None:
    """Of a task's fitted learning models, if it has any."""
    rows = [
        (model, term, *prior)
        for model, fit in found.get("models", {}).items()
        for term, prior in fit["priors"].items()
    ]
    columns = ["model", "term", "prior_mean", "prior_sd", "scale_prior_sd"]
    title = "Priors of the group means (normal) and of the SDs between people (half-normal)"
    return Table("bandit_priors", title, pd.DataFrame(rows, columns=columns)) if rows else None
