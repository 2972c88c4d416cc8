import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gazebias as gb
from gazebias.analysis.bandit.measures import BANDIT_MEASURES
from gazebias.analysis.study.export import export_bids
from gazebias.analysis.study.measured import recorded_trials
from gazebias.sessions.bandit.outcomes import scaled_rewards
from support.visits import visit

STORED = sorted((Path(__file__).parents[2] / "stored").iterdir())
TRIAL = ["participant", "visit", "trial"]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_fixations_add_up(folder):
    """The table of fixations and the trial table tell the same story."""
    trials = gb.read_trials(folder, "bandit").set_index(TRIAL)
    fixations = gb.read_fixations(folder, "bandit")
    for side in ("left", "right"):
        on_side = fixations[fixations["area"] == side]
        for phase, time, share, period in (
            ("choice", "duration_ms", f"{side}_choice_dwell", "rt_ms"),
            ("outcomes", "in_view_ms", f"{side}_dwell", "feedback_ms"),
        ):
            known = trials.dropna(subset=share)
            total_ms = on_side[on_side["phase"] == phase].groupby(TRIAL)[time].sum()
            shares = total_ms.reindex(known.index, fill_value=0) / known[period]
            assert len(known)
            assert shares.tolist() == pytest.approx(known[share].tolist(), abs=0.005)
    looks = fixations.dropna(subset="rewarded")
    first = looks.groupby(TRIAL)["area"].first().reindex(trials.dropna(subset="left_dwell").index)
    assert first.fillna("").tolist() == trials["first_look"][first.index].fillna("").tolist()
    trials[["left_reward", "right_reward"]] = scaled_rewards(trials)
    for look in looks.itertuples():
        trial = trials.loc[look.participant, look.visit, look.trial]
        assert look.rewarded == trial[f"{look.area}_reward"]
        assert (look.symbol, look.chosen) == (trial[look.area], trial["choice"] == look.area)


@pytest.mark.parametrize("stored", STORED, ids=lambda study: study.name)
def test_stored_sessions_give_their_fixations_and_the_new_measures(stored, tmp_path):
    study = shutil.copytree(stored, tmp_path / "study")
    assert_fixations_add_up(study)

    fixations = gb.read_fixations(study, "saccade").query("phase == 'patches' and area == 'foveal'")
    seen = fixations.groupby([*TRIAL, "view"])["orientation"].first().unstack()
    trials = gb.read_trials(study, "saccade")
    assert seen.to_numpy().tolist() == trials.filter(regex=r"^fovea_\d").to_numpy().tolist()


@pytest.mark.parametrize(
    "setting",
    [
        "reveal=gaze",
        "reveal=timed",
        "feedback=partial",
        "confidence_levels=4",
        "response_deadline_ms=900",
    ],
)
def test_other_designs_add_up_too(setting, tmp_path):
    session = visit(tmp_path, "bandit", f"bandit.{setting}")
    assert_fixations_add_up(session.folder)
    fixations = gb.read_fixations(session.folder)
    assert "reveal" not in set(fixations["phase"])
    assert not fixations.duplicated(["trial", "phase", "order"]).any()


def with_gaze(trial, *stretches):
    """The trial with gaze at the centre, but for (phase, from_ms, to_ms, px right of it)."""
    samples = trial.samples.copy()
    samples["x_px"], samples["y_px"] = trial.screen.centre
    samples["tracker_ms"] = samples["time_ms"] + 5e6
    for phase, from_ms, to_ms, right_px in stretches:
        time_ms = samples["time_ms"] - trial.onset_ms(phase)
        samples["x_px"][(time_ms >= from_ms) & (time_ms < to_ms)] += right_px
    return replace(trial, read_samples=lambda: samples)


def test_scripted_gaze_gives_its_own_times_and_places(bandit):
    trial = with_gaze(
        next(recorded_trials(bandit)),
        ("choice", 100, 300, -440),
        ("outcomes", 200, 400, 200),
        ("outcomes", 400, 900, 440),
        ("outcomes", 900, 2000, -440),
    )
    values = BANDIT_MEASURES.derive(trial)
    assert values["left_choice_dwell"] * trial.result["rt_ms"] == pytest.approx(200, abs=8)
    assert values["right_choice_dwell"] == 0
    assert (values["first_look"], values["first_look_ms"]) == ("right", pytest.approx(400, abs=5))

    rows = BANDIT_MEASURES.tables["fixations"].make([trial]).query("phase == 'outcomes'")
    assert rows["area"].fillna("").tolist() == ["centre", "", "right", "left", "centre"]
    assert rows["order"].tolist() == [1, 2, 3, 4, 5]
    assert rows["began_earlier"].tolist() == [1, 0, 0, 0, 0]
    assert rows["onset_ms"].tolist() == pytest.approx([0, 200, 400, 900, 2000], abs=5)
    assert rows["duration_ms"].tolist() == pytest.approx([200, 200, 500, 1100, 1000], abs=8)
    on_tracker_ms = 5e6 + trial.onset_ms("outcomes") + rows["onset_ms"]
    assert rows["tracker_ms"].tolist() == pytest.approx(on_tracker_ms.tolist(), abs=0.2)


@pytest.mark.parametrize(("lost_ms", "side"), [(150, "left"), (800, None)])
def test_lost_gaze_is_never_taken_for_not_looking(bandit, lost_ms, side):
    trial = with_gaze(
        next(recorded_trials(bandit)),
        ("choice", 0, 1500, np.nan),
        ("outcomes", 50, 50 + lost_ms, np.nan),
        ("outcomes", 1000, 2000, -440),
    )
    values = BANDIT_MEASURES.derive(trial)
    assert values["left_choice_dwell"] is values["right_choice_dwell"] is None
    assert values["left_dwell"] > 0
    assert values["first_look"] == side


def test_a_session_without_its_samples_has_no_fixations_and_a_table_says_why(bandit):
    with pytest.raises(gb.GazebiasError, match="holds no gaze samples"):
        gb.read_fixations(bandit.folder / "trials.csv")
    columns = list(gb.read_fixations(bandit.folder))
    shutil.rmtree(bandit.folder / "samples")
    with pytest.warns(UserWarning, match="missing files of gaze"):
        fixations = gb.read_fixations(bandit.folder)
    assert fixations.empty
    assert list(fixations) == columns


@pytest.mark.slow
def test_bids_has_the_same_fixations_with_every_column_described(study, tmp_path):
    export_bids(study, tmp_path)
    folder = tmp_path / "derivatives/gazebias"
    assert json.loads((folder / "dataset_description.json").read_bytes())["DatasetType"]
    for task in ("bandit", "saccade"):
        path = folder / f"sub-007/ses-1/beh/sub-007_ses-1_task-{task}_fixations.tsv"
        exported = pd.read_csv(path, sep="\t")
        assert list(exported) == list(json.loads(path.with_suffix(".json").read_bytes()))
        ours = gb.read_fixations(study, task).query("participant == '007'").iloc[:, 2:]
        main = exported[exported["trial"].isin(ours["trial"])].reset_index(drop=True)
        pd.testing.assert_frame_equal(main.drop(columns="run"), ours, check_dtype=False)
