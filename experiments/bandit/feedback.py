"""The feedback period: outcomes that show throughout, while looked at, or for a set time each.

Outcomes can be shown only once, so no step here may be interrupted.
"""

from collections.abc import Collection, Sequence

import numpy as np

from gazebias.analysis.gaze.areas import in_rectangle
from gazebias.experiments.bandit.scenes import Outcomes
from gazebias.experiments.engine.gaze_steps import LAPSE_TOLERANCE_MS, LINK_PATIENCE_MS
from gazebias.experiments.engine.steps import Inputs, Show, Steps, Wait, show_at
from gazebias.sessions.bandit.settings import Side
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.scene import Phase


def show_throughout(outcomes: Outcomes, sides: Collection[Side], period_ms: float) -> Steps[float]:
    """Like the others here, it returns when the period's end is due."""
    return period_ms + (yield Show(outcomes.scene(sides)))


def show_in_turn(
    inputs: Inputs,
    outcomes: Outcomes,
    sides: Collection[Side],
    turns_ms: Sequence[tuple[Side, float]],
    period_ms: float,
) -> Steps[float]:
    """Each side for its time. One without feedback keeps its turn, so the timing is the same."""
    (first, first_ms), (second, second_ms) = turns_ms
    onset_ms = yield Show(outcomes.scene({first} & {*sides}, sides))
    changed = outcomes.scene({second} & {*sides}, sides, Phase.REVEAL)
    yield from show_at(inputs, changed, onset_ms + first_ms, may_interrupt=False)
    if first_ms + second_ms < period_ms:
        covered, due_ms = outcomes.scene((), sides, Phase.REVEAL), onset_ms + first_ms + second_ms
        yield from show_at(inputs, covered, due_ms, may_interrupt=False)
    return onset_ms + period_ms


def show_where_gaze_is(
    inputs: Inputs, outcomes: Outcomes, sides: Collection[Side], period_ms: float
) -> Steps[float]:
    """An outcome shows from the first sample in its box, until the first one outside."""
    onset_ms = yield Show(outcomes.scene((), sides))
    end_ms = onset_ms + period_ms
    shown: list[Side] = []
    while True:
        samples = inputs.samples_from(onset_ms)
        # A later change could hold up the period's end.
        in_time = samples[: samples["time_ms"].searchsorted(end_ms - LINK_PATIENCE_MS)]
        if (looked_at := _looked_at(in_time, outcomes, sides)) != shown:
            shown = looked_at
            yield Show(outcomes.scene(shown, sides, Phase.REVEAL))
        if inputs.now_ms >= end_ms - inputs.lead_ms:
            return end_ms
        yield Wait(end_ms - inputs.lead_ms, eager=True, may_interrupt=False)


def _looked_at(samples: Samples, outcomes: Outcomes, sides: Collection[Side]) -> list[Side]:
    """By the newest valid sample, unless gaze has been lost for longer than a lapse."""
    if not len(samples):
        return []
    times_ms = samples["time_ms"]
    recent = samples[times_ms.searchsorted(times_ms[-1] - LAPSE_TOLERANCE_MS) :]
    newest = recent[np.isfinite(recent["x_px"])][-1:]
    inside = {
        label
        for label, area in outcomes.areas
        if in_rectangle(newest["x_px"], newest["y_px"], area).any()
    }
    return [side for side in sides if side in inside]
