"""A step's decision does not depend on how its samples were batched."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.experiments.engine.gaze_steps import GazeWindow, await_fixation
from gazebias.experiments.engine.steps import Inputs, NoFixation
from gazebias.experiments.saccade.eye_steps import Aborted, keep_fixating
from gazebias.sessions.storage.samples import lost_samples
from gazebias.stimuli.geometry import Point

WINDOW = GazeWindow(Point(300, 200), 50)
X_PX = {"inside": 330.0, "outside": 360.0, "lost": np.nan}
stretches = st.lists(
    st.tuples(st.sampled_from(["inside", "inside", "outside", "lost"]), st.integers(1, 260)),
    min_size=1,
    max_size=8,
)


def gaze(stretches):
    x_px = np.concatenate([np.full(length, X_PX[where]) for where, length in stretches])
    samples = lost_samples(len(x_px))
    samples["time_ms"], samples["x_px"], samples["y_px"] = np.arange(len(x_px)), x_px, 200
    return samples


def outcome(make_steps, samples, poll_ms):
    """The step's verdict, and the time at which it came."""
    inputs = Inputs(0.0, lead_ms=0.0)
    try:
        for wait in make_steps(inputs):
            inputs.now_ms = min(wait.until_ms, inputs.now_ms + poll_ms)
            inputs.add_samples(samples[len(inputs.samples) : int(inputs.now_ms) + 1])
    except Aborted as abort:
        return abort.reason, inputs.now_ms
    except NoFixation:
        return "timeout", inputs.now_ms
    return "done", inputs.now_ms


def holding(inputs):
    return await_fixation(inputs, WINDOW, 0, hold_ms=200, timeout_ms=900)


def keeping(inputs):
    return keep_fixating(inputs, WINDOW, 0, due_ms=250)


@pytest.mark.slow
@given(stretches, st.integers(2, 400), st.sampled_from([holding, keeping]))
def test_batching_changes_no_verdict(stretches, poll_ms, step):
    samples = gaze(stretches)
    assert outcome(step, samples, poll_ms)[0] == outcome(step, samples, 1)[0]


@given(st.integers(0, 150), st.integers(1, 100), st.sampled_from(["outside", "lost"]))
def test_only_a_lapse_of_20_ms_or_more_restarts_the_hold(start_ms, lapse_ms, where):
    samples = gaze([("inside", start_ms + 1), (where, lapse_ms), ("inside", 600)])
    expected_ms = 200 if lapse_ms < 20 else start_ms + 1 + lapse_ms + 200
    assert outcome(holding, samples, 1) == ("done", expected_ms)


def test_a_tracker_that_sends_nothing_times_out():
    assert outcome(holding, lost_samples(0), 7) == ("timeout", 950)
