"""What the analyses of this report did, from their settings and their results."""

from importlib.metadata import version
from typing import Any

import pandas as pd

from gazebias.analysis.report.wording import counted
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings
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
            "exact observer would show with a periphery that fitted. The trend in the weights was "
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
            f"The share was compared by {', '.join(by)} in one Bayesian linear mixed model, and a "
            "change was claimed only if its 95% interval, and that of the change in the belief's "
            "effect beyond an exact observer's, lay on the same side of zero."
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
        f"Of {len(tested)} tested, {len(failed)} failed and "
        f"{sum(not person['included'] for person in failed)} of those were excluded, so the "
        f"analysis covers {analysed}."
    )


def _models(found: dict[str, Any], settings: BanditAnalysisSettings) -> list[str]:
    fits = found["models"]
    sound = {name: fit for name, fit in fits.items() if fit["reliable"]}
    names = "; ".join(f"{name}: {fit['description']}".rstrip(": ") for name, fit in fits.items())
    sentences = [
        f"Hierarchical learning models ({names}) were fitted by "
        f"NUTS (nutpie {version('nutpie')}), with values in the paper's models starting "
        f"at {settings.initial_value:g}.",
        _priors(fits),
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
        sentences.append(f"The fit of {', '.join(poor)} failed its diagnostics and was not used.")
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
        "sides, the pull of the last outcome, a liking for each symbol, lapses, and changes of "
        "the rate with experience and surprise."
    ]
    if found["by"]:
        sentences.append(
            f"Its parameters depended on {' and '.join(found['by'])}, with each participant's own "
            "difference where that varied within them."
        )
    if found["twins"]:
        sentences.append(
            "Estimates were corrected by the mean error, and widened for the spread, in "
            f"{found['twins']} simulations of the fitted participants on their own trials without "
            "the bias."
        )
    return sentences


def _priors(fits: dict[str, Any]) -> str:
    priors = dict.fromkeys((n, *own) for fit in fits.values() for n, own in fit["priors"].items())
    listed = "; ".join(f"{name} {mean:g}, {sd:g}" for name, mean, sd, _ in priors)
    widths = " or ".join(dict.fromkeys(f"{scale:g}" for *_, scale in priors))
    return (
        f"Group means had normal priors (mean, SD: {listed}), and group scales half-normal priors "
        f"(SD {widths})."
    )
