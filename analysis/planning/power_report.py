"""Put a power study into words and figures: headlines, its method, and a pre-registration's text.

Nothing is decided here. curves.py says which size the simulations support, and a number of
participants is recommended only if there is one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import cycle
from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.planning.curves import (
    FEWEST_REPLICATES,
    USUAL_POWER,
    Curve,
    CurvePoint,
    Size,
)
from gazebias.analysis.planning.question import CONTRAST, Aim, PowerPlan
from gazebias.analysis.planning.search import MOST_PARTICIPANTS
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Block, Figure, Table
from gazebias.analysis.report.wording import counted, listed

USUAL = f"{USUAL_POWER:.0%}"
SUPPORT_RULE = (
    f"A size is supported only if, in {FEWEST_REPLICATES} or more simulations, the whole 95% "
    f"interval of its power lies above {USUAL}. So its power is usually well above that."
)
SEARCH = (
    "The sizes were searched for: a few studies located the size, and the rest went to the "
    "smallest that had a chance of support in the time given."
)
ONLY_IF = (
    "All of this holds only if your participants are like the simulated ones. Published effects "
    "tend to be overestimates."
)
NO_EFFECT = "[____ These cohorts have no such effect. Give the one that you expect with --effect.]"
MOST_GROUPS_NAMED = 6
# In a figure, the bars of several effects at one size stand this many points apart.
BAR_SPACING_PT = 3.5


@dataclass(frozen=True)
class PowerWording:
    """Words the results of one plan. `trials_unit` is what follows a number of trials."""

    plan: PowerPlan
    trials_unit: str

    def size(self, size: Size) -> str:
        """Say how many people that is in all and in each group, and with how many trials."""
        people, groups = counted(size.participants, "participant"), self.plan.groups
        trials = f"with {size.trials:,} {self.trials_unit}"
        if size.participants == 1:
            return f"{people} {trials}"
        if not groups:
            return f"{people} in all, {trials}"
        fewest, remainder = divmod(size.participants, len(groups))
        in_each = f"{fewest} or {fewest + 1}" if remainder else str(fewest)
        names = listed(groups, MOST_GROUPS_NAMED)
        return f"{people} in all, {in_each} in each of {len(groups)} groups ({names}), {trials}"

    def answer(self, curve: Curve) -> str:
        """Recommend a size for one effect, or say that none is supported and which came nearest."""
        aim = curve.aim
        if aim.truth == 0:
            return self.false_alarms(curve)
        if supported := curve.supported:
            return (
                f"Test {self.size(supported.size)}. The {aim.name} ({aim.size}) was then found in "
                f"{_found(supported)}. That is the smallest size shown to reach {USUAL} power."
            )
        nearest = curve.most_promising
        return (
            f"No size is yet shown to reach {USUAL} power for the {aim.name} ({aim.size}). The "
            f"nearest is {self.size(nearest.size)}, at which it was found in {_found(nearest)}."
        )

    def at_planned_size(self, curve: Curve, size: Size) -> str:
        """Say how often another effect was found, at the size that the first headline names."""
        aim = curve.aim
        if aim.truth == 0:
            return self.false_alarms(curve)
        (point,) = (point for point in curve.points if point.size == size)
        return f"At that size the {aim.name} ({aim.size}) was found in {_found(point)}."

    def in_one_person(self, curve: Curve) -> str:
        """Say how many trials show an effect in one person alone. The curve is along trials."""
        aim = curve.aim
        if aim.truth == 0:
            return self.false_alarms(curve, " in one person")
        point = curve.supported or curve.most_promising
        found = (
            f"In one person with {point.size.trials:,} {self.trials_unit}, the {aim.name} was "
            f"found in {_found(point)}."
        )
        if curve.supported:
            return f"{found} No fewer trials are shown to reach {USUAL} power."
        return f"{found} No number of trials is shown to reach {USUAL} power."

    def false_alarms(self, curve: Curve, whose: str = "") -> str:
        """Count the claims of an effect that the simulated people do not have."""
        aim = curve.aim
        claims = sum(point.detected for point in curve.points)
        studies = sum(point.replicates for point in curve.points)
        return (
            f"{aim.name[0].upper()}{aim.name[1:]}{whose} ({aim.size}): there is no such effect in "
            f"these cohorts, so its curve shows false alarms, {claims} in "
            f"{counted(studies, 'simulation')} of up to "
            f"{counted(curve.points[-1].size.participants, 'participant')}."
        )

    def method(self, studies: pd.DataFrame, *, was_searched: bool) -> str:
        """Say what was simulated, and how far to trust it."""
        sentences = [
            f"In all, {counted(len(studies), 'simulated cohort')} went through the analysis that a "
            f"real one would. {self.plan.cohort_text} An effect is found when the report would "
            f"claim it in its true direction. {SUPPORT_RULE}"
        ]
        if was_searched:
            sentences.append(SEARCH)
        sentences.append("Sizes count all people, of all groups together.")
        if "included" in studies:
            everyone = studies["participants"].sum()
            sentences.append(
                f"They are before exclusions, which took {everyone - studies['included'].sum()} of "
                f"{counted(everyone, 'participant')}."
            )
        return " ".join(sentences)

    @property
    def caveat(self) -> str:
        """What must stand beside any size, since that is only as good as the simulated people."""
        return f"{ONLY_IF} {self.plan.advice}"

    def preregistration(self, aim: Aim, supported: CurvePoint | None, seed: int) -> str:
        """Draft the text. Without a supported size, a blank stands in place of any number."""
        if aim.truth == 0:
            return NO_EFFECT
        rule = self.plan.contrast_rule if aim.is_contrast else self.plan.bias_rule
        effect = (
            f"The effect of interest is the {aim.name} ({aim.size}) [____ why you expect an effect "
            f"of this size]. {rule}"
        )
        if supported is None:
            return (
                "[____ The simulations do not support a number of participants yet. The top of "
                f"this report says what to do.] {effect} {self.plan.cohort_text}"
            )
        return (
            f"We will test {self.size(supported.size)}. {effect} With this design and analysis "
            f"(gazebias {version('gazebias')}, seed {seed}), the effect was found in "
            f"{_found(supported)}. {self.plan.cohort_text}"
        )


def estimate_in_words(needed: Estimate) -> str:
    """Give the size for the usual power that a curve through all the simulated sizes suggests."""
    opening = f"A curve through all the simulations puts {USUAL} power at"
    if needed.mean > MOST_PARTICIPANTS:
        return f"{opening} over {MOST_PARTICIPANTS:,} participants, if it is ever reached."
    high = (
        f"over {MOST_PARTICIPANTS:,}" if needed.high > MOST_PARTICIPANTS else f"{needed.high:.0f}"
    )
    return (
        f"{opening} about {needed.mean:.0f} participants in all (95% interval {needed.low:.0f} to "
        f"{high}). That rests on the curve's shape, so it is a guide and no number to register."
    )


def _found(point: CurvePoint) -> str:
    power = point.power
    return (
        f"{point.detected} of {counted(point.replicates, 'simulation')}, or {power.mean:.0%} (95% "
        f"interval {power.low:.0%} to {power.high:.0%})"
    )


def unsound_fits(studies: pd.DataFrame) -> int:
    """Count the fits that failed their checks. Only a task that samples has such checks."""
    return int((~studies["reliable"]).sum()) if "reliable" in studies else 0


def cautions_about(studies: pd.DataFrame, by: str | None) -> list[str]:
    """Own up to the studies that could find nothing, whatever their data."""
    cautions = []
    if unsound := unsound_fits(studies):
        cautions.append(
            f"{unsound} of {len(studies)} fits were unsound, and count as finding nothing."
        )
    if by is not None and (lacking := studies[CONTRAST].isna().sum()):
        cautions.append(
            f"{lacking} of {len(studies)} studies could not be compared by {by}, and count as "
            "finding no contrast. Try more people or more trials."
        )
    return cautions


def curve_blocks(curves: Sequence[Curve]) -> list[Block]:
    """Draw all aims in one figure or, with several numbers of trials, each claim in its own."""
    table, title = _table(curves), "Power against the number of participants"
    blocks: list[Block] = []
    if table["trials"].nunique() == 1:
        blocks.append(_figure("power_curve", title, table, "participants"))
    else:
        for aim in dict.fromkeys(curve.aim for curve in curves if curve.aim.is_claim):
            rows = table[table["test"] == aim.name]
            rows = rows.assign(test=rows["trials"].map("{} trials".format))
            blocks.append(_figure(f"power_{aim.key}", f"{title}: {aim.name}", rows, "participants"))
    return [*blocks, Table("power", "Power, with its 95% interval", table)]


def one_person_blocks(curves: Sequence[Curve]) -> list[Block]:
    table = _table(curves)
    return [
        _figure("power_alone_curve", "Power in one person, against their trials", table, "trials"),
        Table("power_alone", "Power in one person, with its 95% interval", table),
    ]


def _table(curves: Sequence[Curve]) -> pd.DataFrame:
    return pd.DataFrame(
        {"test": curve.aim.name, **point.as_row()} for curve in curves for point in curve.points
    )


def _figure(name: str, title: str, table: pd.DataFrame, x_column: str) -> Figure:
    """Draw a line of power against participants or trials for each `test` of a table."""
    drawing, (panel,) = style.panels(width_in=7.5)
    lines = table.groupby("test", sort=False)
    for index, (colour, (test, rows)) in enumerate(zip(cycle(style.SERIES), lines)):
        shift_pt = BAR_SPACING_PT * (index - (len(lines) - 1) / 2)
        # A shift on the page stays this small whatever the range of the sizes.
        look: dict[str, Any] = {
            "color": colour,
            "transform": offset_copy(panel.transData, drawing, shift_pt, 0, "points"),
        }
        x, label = rows[x_column], style.literal(fill(test, 28))
        panel.vlines(x, rows["lower"], rows["upper"], lw=1.2, **look)
        panel.plot(x, rows["power"], "o", ms=4, label=label, clip_on=False, **look)
        # A line through the few studies that only located the size would be mostly noise.
        firm = rows[rows["replicates"] >= min(FEWEST_REPLICATES, rows["replicates"].max())]
        panel.plot(firm[x_column], firm["power"], **look)
    # Shifted points do not set the axis's limits by themselves.
    panel.update_datalim(table[[x_column, "power"]])
    panel.margins(x=0.08)
    panel.axhline(USUAL_POWER, color=style.GREY, ls="--", label=f"{USUAL_POWER:.0%} power")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    panel.set(xlabel=x_column.capitalize(), ylabel="Share of simulated studies", ylim=(0, 1))
    drawing.legend(loc="outside right upper", frameon=False)
    how_to_read = (
        "Each point is the share of simulated studies that found the effect, and its bar is the "
        "95% interval of that share. A long bar means few simulations. A size is supported if it "
        f"has {FEWEST_REPLICATES} or more, and its whole bar is above the dashed line."
    )
    return Figure(name, title, how_to_read, drawing, table)
