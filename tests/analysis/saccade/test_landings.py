import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.saccade.measures import landing_ms
from gazebias.analysis.study.export import export_bids
from gazebias.analysis.study.measured import with_measures
from gazebias.analysis.study.quality.measures import measure_quality
from gazebias.analysis.study.survey import survey_gaze
from gazebias.sessions.session import read_session
from gazebias.sessions.storage.samples import write_samples
from gazebias.sessions.trials.rows import trial_table

STORED = Path(__file__).parents[2] / "stored/format-1-release-0.2/data/synthetic/sub-007/saccade-1"
TIME_MS = np.arange(-50.0, 120)


def saccade(time_ms, duration_ms=24):
    return 2.88 * (1 - np.cos(np.pi * np.clip(time_ms / duration_ms, 0, 1))) / 2 + 0j


def wobble(since_ms):
    """Back from an overshoot, and round in a loop: never slow for 20 ms."""
    return 0.25 * (np.exp(2j * np.pi * np.clip(since_ms / 20, 0, 1)) - 1)


@given(st.sampled_from([250, 500, 1000, 2000]), st.floats(0, 6.28), st.integers(0, 99))
def test_the_landing_is_the_end_of_the_main_movement(rate_hz, angle, seed):
    time_ms, direction = np.arange(-50, 120, 1000 / rate_hz), np.exp(1j * angle)
    noise = np.random.default_rng(seed).normal(0, 0.01, (len(time_ms), 2)) @ [1, 1j]
    gaze = (saccade(time_ms) + wobble(time_ms - 24)) * direction + noise + 5
    assert landing_ms(time_ms, gaze, -2, 3 * direction) == pytest.approx(23.5, abs=1.5)


def test_a_second_saccade_does_not_prolong_the_first():
    gaze = 0.4 * saccade(TIME_MS, 18) + saccade(TIME_MS - 40)
    assert landing_ms(TIME_MS, gaze, 0, 1) == pytest.approx(17, abs=1)


def test_gaze_that_creeps_to_its_target_was_never_in_flight():
    assert landing_ms(TIME_MS, 0.02 * TIME_MS + 0j, 10, 1) == 10


@pytest.mark.parametrize("as_gap", [False, True])
def test_lost_samples_never_make_a_landing_later(as_gap):
    is_lost = (TIME_MS > 18) & (TIME_MS < 36)
    gaze, kept = np.where(is_lost, np.nan, saccade(TIME_MS)), ~(is_lost & as_gap)
    assert landing_ms(TIME_MS[kept], gaze[kept], 0, 1) == 18


@pytest.mark.parametrize("count", [0, 51, 65])
def test_samples_that_end_before_the_eye_stops_give_no_landing(count):
    assert landing_ms(TIME_MS[:count], saccade(TIME_MS)[:count], 0, 1) is None


@pytest.fixture
def stored(tmp_path):
    return read_session(shutil.copytree(STORED, tmp_path / "saccade-1"))


def first_trial(session):
    return session.episodes("saccade")[0]


def test_a_stored_change_that_came_in_the_wobble_is_late(stored):
    trial = first_trial(stored)
    assert (trial.measures["in_flight_1"], trial.measures["late_changes"]) == (1, 0)
    samples, flip_ms = stored.samples(trial), trial.result["flip_ms_1"]
    rows = (samples["time_ms"] >= flip_ms) & (samples["time_ms"] < flip_ms + 40)
    # Up the screen is down in pixels.
    direction = np.exp(-1j * np.radians(trial.result["chosen_direction_deg_1"]))
    loop_px = wobble(samples["time_ms"][rows] - flip_ms) * direction * 58
    samples["x_px"][rows] = samples["x_px"][rows][0] + loop_px.real
    samples["y_px"][rows] = samples["y_px"][rows][0] + loop_px.imag
    write_samples(stored.samples_path(trial.number), samples)

    session = with_measures(stored)
    now = first_trial(session)
    assert [now.measures[f"in_flight_{k}"] for k in (1, 2, 3)] == [0, 1, 1]
    assert now.measures["late_changes"] == 1
    assert now.measures["landing_ms_1"] == pytest.approx(flip_ms, abs=2)
    assert now.result["rest_ms_1"] == trial.result["landing_ms_1"]
    assert with_measures(session) == session
    assert (
        measure_quality(with_measures(stored), survey_gaze(stored)).task_tables["saccades"][
            "in_flight"
        ][0]
        == 0
    )
    assert trial_table(session).loc[0, ["in_flight_1", "late_changes"]].tolist() == [0, 1]


def test_an_export_of_a_stored_session_has_the_measured_landings(tmp_path):
    study = shutil.copytree(STORED.parents[3], tmp_path / "study")
    export_bids(study, tmp_path / "bids")
    session = read_session(STORED)
    then, now = first_trial(session).result, first_trial(with_measures(session)).measures
    (path,) = (tmp_path / "bids").rglob("*saccade_beh.tsv")
    row = pd.read_csv(path, sep="\t").iloc[0]
    assert [row[f"rest_ms_{k}"] for k in (1, 2, 3)] == [then[f"landing_ms_{k}"] for k in (1, 2, 3)]
    assert all(row[f"landing_ms_{k}"] == now[f"landing_ms_{k}"] for k in (1, 2, 3))
    (path,) = (tmp_path / "bids").rglob("*saccade_protocol.json")
    episodes = json.loads(path.read_bytes())["runs"][0]["episodes"]
    assert next(e["measures"] for e in episodes if e["kind"] == "saccade") == now


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(b"torn")])
def test_a_stored_trial_without_samples_claims_nothing(stored, spoil):
    spoil(stored.samples_path(first_trial(stored).number))
    measures = first_trial(with_measures(stored)).measures
    assert {measures[name] for name in ("landing_ms_1", "in_flight_3", "late_changes")} == {None}
    saccades = measure_quality(with_measures(stored), survey_gaze(stored)).task_tables["saccades"]
    assert saccades["in_flight"].isna().tolist()[:4] == [True, True, True, False]
