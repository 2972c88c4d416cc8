"""The power analysis in plain words, and as text for a pre-registration."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import pandas as pd

from gazebias.analysis.contrasts.contrast import SLOPE
from gazebias.analysis.replicate_blocks import USUAL_POWER
from gazebias.analysis.report.wording import counted
from gazebias.sessions.bandit.analysis_settings import PER_SD
from gazebias.sessions.settings.saccade_analysis import SaccadeCohort
from gazebias.sessions.settings.study import Study

BIAS_IN_GROUP = "Confirmation bias in a group"
BIAS_ALONE = "Confirmation bias in one person"
BIAS_RULE = (
    "A confirmation bias is claimed if the 95% interval of the belief's effect on saccades, with "
    "habits allowed for, lies above the most that an exact observer would show."
)
CONTRAST_RULE = (
    "A change is claimed if, in a hierarchical model, the 95% intervals of the change in the "
    "confirmatory share and of that in the belief's effect beyond an exact observer's both lie on "
    "the same side of zero."
)


def method(replicates: int, by: str | None) -> str:
    return (
        f"For each size, {counted(replicates, 'cohort')} came from synthetic.saccade and went "
        "through the analysis that a real one would. Sizes count all people, and all of a person's "
        f"completed trials, split evenly between levels. {CONTRAST_RULE if by else BIAS_RULE} "
        "Published effects tend to be overestimates, so also try a smaller one with --effect."
    )


def change(by: str, name: str, truth: float, *, is_within: bool) -> str:
    what = f"slope for each SD of {by}" if name == SLOPE else f"difference {name} in {by}"
    size = f"{truth:.3f}" if truth else "truly 0, so these are false alarms"
    return f"The {what} ({size}; {'within' if is_within and name != SLOPE else 'between'} people)"


def headline(subject: str, row: Any) -> str:
    """`row` is the table's for the smallest sufficient size, or else the largest."""
    enough = row.power >= USUAL_POWER
    reached = "the smallest size tried that reaches" if enough else "so no size tried reaches"
    return f"{subject}: found in {_power(row)}, {reached} {USUAL_POWER:.0%}."


def preregistration(
    study: Study,
    cohort: SaccadeCohort,
    by: str | None,
    effect: Mapping[str, float] | None,
    subject: str,
    rows: pd.DataFrame,
) -> str:
    """`rows` are those of the headlines. The plan is the sufficient one with the fewest people."""
    ranked = rows.assign(shortfall=(USUAL_POWER - rows["power"]).clip(lower=0))
    best, *_ = ranked.sort_values(["shortfall", "participants", "trials"]).itertuples()
    plan = (
        f"We will test {_design(best)}."
        if best.power >= USUAL_POWER
        else f"No size tried reached {USUAL_POWER:.0%} power, so we will test [____ how many]."
    )
    assumed = "the bias that these observers show"
    if effect:
        shares = ", ".join(f"{name} {share:g}" for name, share in effect.items())
        assumed = f"these shares of confirmatory saccades: {shares}"
    chances = sorted({each.match_probability for each in study.saccade.variants().values()})
    departures = (
        f", and an SD of {cohort.shift_scale:g} at each level in a person's chance of heading "
        "straight for the patch that seems to confirm"
    )
    return (
        f"Power was estimated by simulation with gazebias {version('gazebias')} (seed "
        f"{study.seed}), at a match probability of {' or '.join(map(str, chances))}. Simulated "
        "people followed the observer of Chattoraj et al. (2021), with a median peripheral noise "
        f"of {cohort.sigma_periphery:g} (log SD {cohort.sigma_periphery_log_sd:g}), a median of "
        f"{counted(cohort.n_cognitive, 'cognitive sample')} (log SD {cohort.n_cognitive_log_sd:g}) "
        f"and a mean lapse rate of {cohort.lapse:g}"
        f"{departures if by and PER_SD not in cohort.shifts[by] else ''}. We assumed {assumed}, "
        f"because [____ the source of this effect]. {CONTRAST_RULE if by else BIAS_RULE} "
        f"{subject} was found in {_power(best)}, in {best.replicates} simulations. {plan}"
    )


def _design(row: Any) -> str:
    return f"{counted(row.participants, 'participant')} with {row.trials:,} completed trials each"


def _power(row: Any) -> str:
    return (
        f"{row.power:.0%} of studies (95% interval {row.lower:.0%} to {row.upper:.0%}) of "
        f"{_design(row)}"
    )
