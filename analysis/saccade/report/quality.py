"""The saccade task's part of the report's section on data quality: display changes in flight.

A change is *in flight* if the new display lit up before the eye landed, and its *time to spare* is
by how much. `analysis/saccade/quality.py` has measured both for each saccade of each session.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazebias.analysis.report.blocks import Block, Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.style import BLACK, GREEN, VERMILION, legend_above, panels
from gazebias.analysis.saccade.measures import LANDED_SPEED_DEG_S
from gazebias.analysis.study.quality.figures import session_dots
from gazebias.analysis.study.review import SESSION_KEY, Review, rows_by_session

TITLE = "Display changes during saccades"
SPARE_FORMULA = (
    f"A saccade lands when its speed toward its target falls below {LANDED_SPEED_DEG_S}°/s, which "
    "is before the wobble that follows it. "
    "Time to spare is the landing, minus the flip, half a frame (for the picture to reach "
    "mid-screen) and the screen's lag. A change is in flight when that is not negative. Every "
    "saccade that landed on its target counts here, in training and in aborted trials too."
)
LAG_NOTE = (
    "The screen's lag was not measured (screen.lag_ms in rig.yaml) and is taken as 0, so the "
    "share in flight is an upper bound."
)
PERCENTILES = (1, 5, 50, 95)
# The histogram's bins are a whole number of milliseconds wide, and about this many at most.
MAX_BINS = 80


def in_flight_part(reviews: Sequence[Review]) -> Section:
    """Sum up the display changes of all sessions. Without saccades, the part has only results."""
    saccades = rows_by_session(reviews, lambda review: review.quality.task_tables["saccades"])
    landed = saccades.dropna(subset="in_flight")
    in_flight_share = landed["in_flight"].astype(float).mean()
    spare_ms = {f"p{rank}": landed["spare_ms"].quantile(rank / 100) for rank in PERCENTILES}
    results = {"in_flight_share": in_flight_share, "spare_ms": spare_ms}
    if saccades.empty:
        return Section(TITLE, results=results)

    blocks: list[Block] = [Heading(TITLE, folded=True)]
    headlines = []
    if len(landed):
        blocks += [Paragraph(SPARE_FORMULA), _spare_time_figure(landed)]
        screens = [review.info.rig.screen for review in reviews if review.info.task == "saccade"]
        proviso = ""
        if any(screen.lag_ms is None for screen in screens):
            blocks.append(Paragraph(LAG_NOTE, is_caution=True))
            proviso = ", if the screen has no lag"
        headlines.append(
            f"The display changed before the eye landed in {landed['in_flight'].sum():,} of "
            f"{len(landed):,} saccades ({in_flight_share:.1%}), with a median of "
            f"{spare_ms['p50']:.1f} ms to spare{proviso}."
        )
    title = "Every saccade's cue, onset, trigger, flip and landing, on the task's clock"
    blocks.append(Table("quality_saccades", title, saccades, shown=False))
    return Section(TITLE, blocks, headlines, results)


def _spare_time_figure(saccades: pd.DataFrame) -> Figure:
    """Draw a histogram of the times to spare, and each session's share of changes in flight."""
    drawing, (histogram, shares) = panels(1, 2)
    spare_ms, is_in_flight = saccades["spare_ms"].to_numpy(), saccades["in_flight"].to_numpy(bool)
    # The bins reach to both sides of 0, and have an edge there.
    width_ms = max(1, np.ceil(np.ptp(spare_ms) / MAX_BINS))
    first_bin = np.floor(min(spare_ms.min(), -1) / width_ms)
    last_bin = np.floor(max(spare_ms.max(), 1) / width_ms)
    edges_ms = np.arange(first_bin, last_bin + 2) * width_ms
    kinds = ((is_in_flight, GREEN, "in flight"), (~is_in_flight, VERMILION, "late"))
    for is_kind, colour, label in kinds:
        counts, _ = np.histogram(spare_ms[is_kind], edges_ms)
        histogram.stairs(counts, edges_ms, fill=True, color=colour, label=label)
    histogram.axvline(0, color=BLACK, linewidth=1)
    histogram.set(xlabel="Time to spare before the landing (ms)", ylabel="Saccades")

    percent = 100 * saccades.groupby(SESSION_KEY)["in_flight"].mean().to_numpy(float)
    session_dots(shares, np.arange(1, len(percent) + 1), np.sort(percent), "saccade")
    shares.set(xlabel="Sessions, worst first", xticks=[], ylabel="Changed in flight (%)")
    shares.set_ylim(max(0, percent.min() - 10), 100)
    legend_above(drawing)
    how = "Left of zero, the eye had landed before the new display lit up and could see it change."
    source = saccades[[*SESSION_KEY, "trial", "saccade", "spare_ms", "in_flight"]]
    return Figure("quality_spare_time", "Display changes in flight", how, drawing, source)
