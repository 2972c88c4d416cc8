"""How often studies without a pupil response find one.

python benchmarks/pupil.py STUDIES     in more studies than usual

The studies are far cheaper than whole sessions. Their samples are made here, at 100 Hz and by other
code than the synthetic participant's. From the samples on they take the product's own path:
cleaning, epochs, regression and test. Their model's values are drawn, and not fitted.
"""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from rows import Row, judged
from scipy.stats import binom

from gazebias.analysis.bandit.pupil import regression
from gazebias.analysis.bandit.pupil.tables import STEP_MS
from gazebias.analysis.gaze.sampling import Floats, Period
from gazebias.analysis.pupil.cleaning import PupilSamples
from gazebias.analysis.pupil.epochs import KEPT, Stretch, cut_epochs
from gazebias.analysis.pupil.position import BIN_MS
from gazebias.sessions.seeds import random_stream

USUAL_STUDIES, PEOPLE, TRIALS = 40, 24, 180
# Of each study's people, this many have orange for a reward, as after uneven exclusions.
ORANGE_PEOPLE = 14
ONSET_MS, END_MS = 1500, 4000
TIMES_MS = np.arange(0, END_MS, BIN_MS, dtype=float)
SACCADE_MS, BLINK_MS = 40, 150


class Scenario(NamedTuple):
    name: str
    # From the centre to a symbol.
    offset_deg: float
    is_gaze_free: bool
    # The most by which an orange box dilates the pupil more than a purple one.
    colour_percent: float
    # How long held gaze takes to lean. A slow lean is no saccade, so the correction cannot use it.
    lean_ms: float = SACCADE_MS
    # The SD of a look's height on a symbol. At 0, no look says what height does to the pupil.
    scatter_deg: float = 0


SCENARIOS = (
    Scenario("gaze held, position alone", 3.5, False, 0),
    Scenario("gaze held, position and colours", 3.5, False, 1),
    Scenario("gaze held but drifting, position alone", 3.5, False, 0, 800, 0.2),
    Scenario("gaze free, where no test is made", 7.6, True, 0),
)


def moved(start_ms: Floats | float, duration_ms: float = SACCADE_MS) -> Floats:
    """Return how much of a movement is done, as (trial, time), from each trial's start of it."""
    return ((TIMES_MS - np.reshape(start_ms, (-1, 1))) / duration_ms).clip(0, 1)


def gaze_deg(scenario: Scenario, rewards: Floats, rng: np.random.Generator) -> Floats:
    """Return gaze as (x then y, trial, time). It follows the rewards, which are (role, trial)."""
    chosen_side = np.where(rng.random((TRIALS, 1)) < 0.65, -1, 1)
    # Before the outcomes, a look at each symbol.
    towards_chosen = scenario.offset_deg * (-moved(200) + 2 * moved(550) - moved(1000))
    leave_ms = ONSET_MS + rng.uniform(200, 400, TRIALS)
    if scenario.is_gaze_free:
        # A chosen reward holds gaze for longer.
        switch_ms = leave_ms + rng.uniform(400, 800, TRIALS) + 600 * rewards[0]
        looks = moved(leave_ms) - 2 * moved(switch_ms) + moved(switch_ms + 600)
        towards_chosen = towards_chosen + scenario.offset_deg * looks
        down = np.zeros_like(towards_chosen)
    else:
        # Gaze leans towards a lone reward, and up after a chosen one.
        lean_deg = 0.5 * moved(leave_ms, scenario.lean_ms)
        towards_chosen = towards_chosen + (rewards[0] - rewards[1])[:, None] * lean_deg
        down = -rewards[0][:, None] * lean_deg
    first_deg, second_deg = rng.normal(0, scenario.scatter_deg, (2, TRIALS, 1))
    down += first_deg * (moved(200) - moved(550)) + second_deg * (moved(550) - moved(1000))
    gaze = np.stack([chosen_side * towards_chosen, down])
    return gaze + rng.normal(0, 0.2, (2, TRIALS, 1))


def person(
    scenario: Scenario, camera: Floats, reward_percent: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Return one person's kept epochs. `reward_percent` is what the colour of a reward adds."""
    values = rng.uniform(0.2, 0.8, (2, TRIALS))
    rewards = (rng.random((2, TRIALS)) < values).astype(float)
    gaze = gaze_deg(scenario, rewards, rng)
    direction = np.stack([*np.tan(np.radians(gaze)), np.ones(gaze.shape[1:])])
    cosine = np.einsum("a,ant->nt", camera, direction) / np.linalg.norm(direction, axis=0)
    reflex = 1 - np.exp(-(TIMES_MS - ONSET_MS - 250).clip(0) / 350)
    wander = rng.normal(0, 2e-4, cosine.shape).cumsum(axis=1).cumsum(axis=1) / 20
    log_diameter = rng.normal(0, 0.04, (TRIALS, 1)) + wander + rng.normal(0, 5e-4, cosine.shape)
    log_diameter += reward_percent / 100 * rewards.sum(axis=0)[:, None] * reflex
    area = np.exp(2 * log_diameter) * cosine
    from_blink_ms = np.abs(TIMES_MS - rng.uniform(0, 2 * END_MS, (TRIALS, 1)))
    area *= np.where(from_blink_ms < BLINK_MS / 2, np.nan, (from_blink_ms / 120).clip(0, 1))
    gaze += rng.normal(0, 0.01, gaze.shape)

    cut = cut_epochs(
        Stretch(
            trial,
            PupilSamples(TIMES_MS, area[trial], "area", gaze[0, trial], gaze[1, trial], 1),
            Period(0, END_MS),
            Period(ONSET_MS, END_MS),
        )
        for trial in range(TRIALS)
    )
    columns: dict[str, object] = {
        name: [getattr(epoch, name)[:: STEP_MS // BIN_MS] for epoch in cut.epochs]
        for name in ("change_percent", "uncorrected_percent")
    }
    for role, reward, value in zip(("chosen", "unchosen"), rewards, values, strict=True):
        columns[f"{role}_reward"], columns[f"{role}_value"] = reward, value
        columns[f"{role}_surprise"] = np.abs(reward - value)
    return pd.DataFrame(columns)[[epoch.status == KEPT for epoch in cut.epochs]]


def false_effects(seed: int, studies: int) -> Iterator[Row]:
    """Count the studies that find any effect. Each has a camera in a place of its own."""
    for scenario in SCENARIOS:
        rng = random_stream(seed, scenario.name)
        counts = {"change_percent": 0, "uncorrected_percent": 0}
        for _ in range(studies):
            camera = np.array([rng.uniform(-25, 25), rng.uniform(-10, 35), 50])
            orange_percent = rng.uniform(0, scenario.colour_percent)
            people = [
                person(scenario, camera, sign * orange_percent, rng).assign(
                    participant=number, reward_colour="orange" if sign > 0 else "purple"
                )
                for number, sign in enumerate(np.where(np.arange(PEOPLE) < ORANGE_PEOPLE, 1, -1))
            ]
            epochs = pd.concat(people)
            for column in counts:
                tests = regression.compare_with_zero(regression.regress(epochs, column), rng)
                counts[column] += bool(tests.effects)
        # A true rate of 5% gives no more than this in 99 of 100 runs.
        most = int(binom.ppf(0.99, studies, 0.05))
        measure, count = f"of {studies} studies with an effect", counts["change_percent"]
        row: Row = {"case": scenario.name, "measure": measure, "ours": count}
        if not scenario.is_gaze_free:
            row = judged(scenario.name, measure, count, f"<= {most}", count <= most)
        yield row | {"peer": "uncorrected", "theirs": counts["uncorrected_percent"]}


def measure(seed: int) -> Iterator[Row]:
    yield from false_effects(seed, USUAL_STUDIES)


if __name__ == "__main__":
    for result in false_effects(1, int(sys.argv[1])):
        print(result, flush=True)
