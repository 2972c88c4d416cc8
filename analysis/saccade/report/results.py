"""The saccade analysis's part of results.json."""

from dataclasses import asdict
from typing import Any

from gazebias.analysis.saccade.behaviour.weights import weight_rows
from gazebias.analysis.saccade.findings import Findings
from gazebias.analysis.saccade.fitting.summary import FitSummary, exact_scores
from gazebias.analysis.saccade.verdict.people import Group, Person

AGAINST_HALF = {1: "above", -1: "below", 0: "undecided"}


def bias_results(found: Findings, fits: list[FitSummary]) -> dict[str, Any]:
    fit_of, overall = {each.person.name: each for each in fits}, found.overall
    baseline, ceiling = exact_scores(fits)
    return {
        "verdict": overall.verdict,
        "belief": overall.belief._asdict() if overall.belief else None,
        "excess": overall.excess._asdict() if overall.excess else None,
        "against_half": {"result": AGAINST_HALF[overall.side_of_half], **overall.share._asdict()},
        "exact_baseline": baseline,
        "exact_ceiling": ceiling,
        "exceeds_exact": overall.share.low > ceiling if fits else None,
        "group": _group(found.group) if found.group else None,
        "participants": {each.name: _person(each, fit_of.get(each.name)) for each in found.people},
    }


def _group(group: Group) -> dict[str, Any]:
    results = asdict(group)
    results["pulls"] = results.pop("coefficients")
    return results


def _person(person: Person, fit: FitSummary | None) -> dict[str, Any]:
    share = person.confirmatory
    return {
        "trials": len(person.trials),
        "accuracy": person.accuracy.share,
        "confirmatory": share.share,
        "informative": share.count,
        "p_value": share.p_value,
        "low": share.low,
        "high": share.high,
        "verdict": person.verdict,
        "weights": weight_rows(person.weights).set_index("term").to_dict("index"),
        "pulls": {name: effect.as_dict() for name, effect in person.coefficients.items()},
        "excess": person.excess.as_dict() if person.excess else None,
        "exact_baseline": fit.exact_baseline if fit else None,
        "exact_ceiling": fit.exact_ceiling if fit else None,
        "exceeds_exact": fit.exceeds_exact if fit else None,
        "fit": fit.as_results() if fit else None,
    }
