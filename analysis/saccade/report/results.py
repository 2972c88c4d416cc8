"""The saccade analysis's part of results.json."""

from dataclasses import asdict
from typing import Any

from gazebias.analysis.saccade.fitting.summary import FitSummary, exact_scores, exceeds_exact
from gazebias.analysis.saccade.people import Group, Person, overall_finding
from gazebias.analysis.saccade.weights import weight_rows


def bias_results(
    people: list[Person], group: Group | None, fits: list[FitSummary]
) -> dict[str, Any]:
    fit_of = {each.person.name: each for each in fits}
    found = overall_finding(people, group)
    baseline, ceiling = exact_scores(fits)
    return {
        "verdict": found.verdict,
        "exact_baseline": baseline,
        "exact_ceiling": ceiling,
        "exceeds_exact": exceeds_exact(found, fits) if fits else None,
        "group": asdict(group) if group else None,
        "participants": {each.name: _person(each, fit_of.get(each.name)) for each in people},
    }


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
        "pulls": {name: pull.as_dict() for name, pull in person.pulls.items()},
        "exact_baseline": fit.exact_baseline if fit else None,
        "exact_ceiling": fit.exact_ceiling if fit else None,
        "exceeds_exact": fit.exceeds_exact if fit else None,
        "fit": fit.as_results() if fit else None,
    }
