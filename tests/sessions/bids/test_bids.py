import gzip
import json
import re
import shutil
import socket
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.export import export_bids
from gazebias.experiments.saccade.eye_steps import Reason
from gazebias.sessions.bids.physio import grid_rows
from gazebias.sessions.bids.root import labels_for
from gazebias.sessions.bids.runs import runs_of
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.columns import COLUMNS as SACCADE
from gazebias.sessions.session import read_session
from gazebias.sessions.storage.layout import PARTICIPANT_ID
from gazebias.sessions.storage.records import JournalRecord
from gazebias.sessions.storage.samples import lost_samples, read_samples, write_samples
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.columns import schema
from gazebias.sessions.trials.rows import columns_of, trial_table
from support.studies import (
    ADDRESS,
    NOTE,
    command,
    contents,
    copy_as_source,
    damage,
    folder_of,
    small_study,
)

REASON = "had a migraine"
IMAGES = json.dumps([f"/private/{number}.png" for number in range(6)])
BEH = "sub-007/ses-1/beh/sub-007_ses-1_task-"
# Recommended by BIDS, but a study's records hold nothing of the kind.
UNRECORDED = {
    *("HEDVersion", "CogAtlasID", "CogPOID"),
    *("InstitutionName", "InstitutionAddress", "InstitutionalDepartmentName"),
}


def rewrite(path, old, new):
    content = path.read_text(encoding="utf-8")
    assert old in content
    path.write_text(content.replace(old, new), encoding="utf-8")
    (path.parent / "checksums.json").unlink(missing_ok=True)


def make_like_an_eyelink(folder):
    """Both eyes at 2000 Hz, on a clock of their own, with a file on the host."""
    journal = folder / "journal.jsonl"
    rewrite(journal, '"binocular":false', '"binocular":true')
    rewrite(journal, '"sample_rate_hz":1000', '"sample_rate_hz":2000,"host_software":"5.15"')
    rewrite(journal, '"host_name":null', '"host_name":"GABC2345"')
    rewrite(folder / "session.json", '"tracker": "synthetic"', '"tracker": "eyelink"')
    rewrite(folder / "session.json", '"symbol_images": []', f'"symbol_images": {IMAGES}')
    rewrite(folder / "session.json", '"backup_folder": null', '"backup_folder": "/private/usb"')
    for path in folder.glob("samples/*"):
        samples = read_samples(path).repeat(2)
        samples["time_ms"] += np.resize([0.1, 0.6], len(samples))
        samples["tracker_ms"] += np.resize([5e6, 5e6 + 0.5], len(samples))
        for name in ("x_px", "y_px", "pupil"):
            samples[f"other_{name}"] = samples[name] + 7
        write_samples(path, samples)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    study = small_study(tmp_path_factory)
    make_like_an_eyelink(folder_of(study, "0_07"))
    command(study, "exclude", "--participant", "0_07", "--reason", REASON)
    out = study.parent / "bids"
    command(study, "export", "bids", "--out", out, "--author=A", "--author=B", "--licence=CC0")
    command(study, "exclude", "--participant", "0_07", "--undo")
    return study, out


@pytest.fixture
def study(tmp_path_factory):
    return small_study(tmp_path_factory)


def sidecar_of(path):
    return json.loads(path.with_name(path.name.split(".")[0] + ".json").read_bytes())


def read_table(path):
    names = sidecar_of(path).get("Columns")
    return pd.read_csv(path, sep="\t", names=names, na_values="n/a", keep_default_na=False)


def test_the_validator_finds_no_error_and_misses_only_what_was_not_recorded(exported):
    validator = shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts"))
    result = subprocess.run([validator, exported[1], "--json"], capture_output=True, check=False)
    report = json.loads(result.stdout)
    issues = {(i["severity"], i.get("subCode", i["code"])) for i in report["issues"]["issues"]}
    assert issues <= {("warning", name) for name in UNRECORDED}
    assert sorted(report["summary"]["tasks"]) == ["bandit", "saccade"]
    assert result.returncode == 0


def test_the_trial_tables_give_the_same_trials(exported):
    study, out = exported
    ours, theirs = gather([study], Selection()), gather(sorted(out.rglob("*_beh.tsv")), Selection())
    assert theirs.source == "synthetic"
    for task in ("bandit", "saccade"):
        # 0_07 was excluded at the time of the export.
        expected = ours.trials[task].query("participant != '0_07'").reset_index(drop=True)
        expected = expected.infer_objects()
        found = theirs.trials[task][expected.columns]
        pd.testing.assert_frame_equal(expected, found, check_dtype=False, check_exact=False)


def test_each_segment_is_a_regular_run_with_every_sample_and_flip_in_its_place(exported):
    study, out = exported
    runs = runs_of(read_session(folder_of(study)))
    assert len(runs) == 2
    assert set(read_table(out / f"{BEH}bandit_beh.tsv")["run"]) == {1, 2}
    for run in runs:
        stem = f"{out / BEH}bandit_run-{run.number}"
        physio = read_table(Path(f"{stem}_recording-eye1_physio.tsv.gz")).set_index("timestamp")
        samples = np.concatenate([run.part.samples(episode) for episode in run.episodes])
        assert set(np.diff(physio.index)) == {1}
        stored = np.column_stack([samples[name] for name in ("x_px", "y_px", "pupil")])
        np.testing.assert_allclose(physio.loc[samples["time_ms"]], stored, atol=0.006)
        gaps = physio.drop(samples["time_ms"])
        assert len(gaps) and gaps.isna().all(axis=None)
        events = read_table(Path(f"{stem}_events.tsv"))
        onsets_s = events.loc[~events["trial_type"].str.startswith("key"), "onset"]
        flips_ms = [flip.flip_ms for episode in run.episodes for flip in episode.flips]
        np.testing.assert_allclose(physio.index[0] + 1000 * onsets_s, flips_ms, atol=0.01)


def test_gaze_events_are_those_of_the_session(exported):
    study, out = exported
    found = read_table(out / f"{BEH}saccade_run-1_recording-eye1_physioevents.tsv.gz")
    stored = pd.read_csv(folder_of(study, session="saccade-1") / "gaze_events.csv")
    assert found["trial_type"].tolist() == stored["kind"].tolist()
    np.testing.assert_allclose(found["onset"] + 1000 * found["duration"], stored["end_ms"])
    np.testing.assert_allclose(found["x_px"], stored["x_px"], atol=0.01)


def test_both_eyes_at_2000_hz(exported):
    paths = sorted(exported[1].glob("sub-007x2/ses-1/beh/*_physio.tsv.gz"))
    assert [sidecar_of(path)["RecordedEye"] for path in paths] == ["right", "left"]
    assert sidecar_of(paths[1])["SamplingFrequency"] == 2000
    right, left = map(read_table, paths)
    assert set(np.diff(left["timestamp"])) == {0.5}
    np.testing.assert_allclose(left, right + np.array([0, 7, 7, 7]), atol=0.02)
    assert len(list(exported[1].glob("sub-007x2/ses-1/beh/*_physioevents.tsv.gz"))) == 2


def test_nothing_private_is_anywhere(exported):
    study, out = exported
    info = read_session(folder_of(study)).info
    assert NOTE.encode() in (folder_of(study) / "journal.jsonl").read_bytes()
    assert str(info.rig.tracker.address) == ADDRESS
    private = [NOTE, REASON, ADDRESS, "GABC2345", "/private", study.parent.name + "/", info.id]
    for name, content in contents(out).items():
        if name.endswith(".gz"):
            assert content[3:8] == bytes(5), "the header has a name or a time"
            content = gzip.decompress(content)
        text = content.decode()
        assert not [word for word in private if word in text], name
        assert f'"{socket.gethostname()}"' not in text
        assert f"{info.created:%Y-%m}" not in text


def test_every_column_is_described_and_the_export_says_what_it_is(exported):
    out = exported[1]
    for path in out.rglob("*.tsv*"):
        assert all(sidecar_of(path)[name]["Description"] for name in read_table(path))
    people = read_table(out / "participants.tsv")
    assert people[["participant_id", "excluded", "partial_sessions"]].to_numpy().tolist() == [
        ["sub-007", 0, 0],
        ["sub-007x2", 1, 1],
    ]
    assert "SYNTHETIC" in json.loads((out / "dataset_description.json").read_bytes())["Name"]
    protocol = json.loads((out / "code/sub-007_ses-1_task-bandit_protocol.json").read_bytes())
    assert protocol["seed"] == read_session(folder_of(exported[0])).info.seed
    assert protocol["runs"][1]["versions"]["gazebias"]


def test_sources_are_never_mixed_and_the_mouse_is_neither_eye(study):
    copy_as_source(study, "mouse")
    shutil.rmtree(folder_of(study, source="mouse").parent)
    rewrite(
        folder_of(study, "0_07", source="mouse") / "journal.jsonl", '"eye":"right"', '"eye":null'
    )
    out = study.parent / "bids"
    assert "synthetic data were left out" in command(study, "export", "bids", "--out", out)
    assert read_table(out / "participants.tsv")["source"].tolist() == ["mouse"]
    assert "MOUSE" in (out / "README").read_text()
    assert sidecar_of(next(out.rglob("*_physio.tsv.gz")))["RecordedEye"] == "cyclopean"
    with pytest.raises(GazebiasError, match="--source as: mouse, synthetic"):
        export_bids(study, study.parent / "other", source="real")


def test_what_a_crash_leaves_is_exported(study):
    shutil.rmtree(folder_of(study) / "samples")
    (folder_of(study) / "checksums.json").unlink()
    for path in folder_of(study, "0_07").rglob("*.*"):
        if path.name != "session.json":
            path.unlink()
    out = study.parent / "bids"
    assert "recorded nothing" in export_bids(study, out)[1]
    assert len(read_table(out / f"{BEH}bandit_beh.tsv")) == 8
    assert not list(out.rglob("*bandit*physio*"))


@pytest.mark.parametrize("out", [".", "study.yaml", "data/bids"])
def test_no_folder_with_other_content_is_used(study, out):
    before = contents(study)
    with pytest.raises(GazebiasError, match="Give --out"):
        export_bids(study, study / out)
    assert contents(study) == before


def test_damage_is_not_published_and_is_named(study):
    damage(folder_of(study, "0_07") / "journal.jsonl")
    out = study.parent / "bids"
    assert "journal.jsonl" in export_bids(study, out)[0]
    assert [path.name for path in out.glob("sub-*")] == ["sub-007"]
    assert "0_07, bandit visit 1 has been changed" in (out / "README").read_text()


def test_a_failed_export_leaves_nothing(study):
    for journal in study.rglob("journal.jsonl"):
        damage(journal)
    with pytest.raises(GazebiasError, match=r"journal\.jsonl"):
        export_bids(study, study.parent / "bids")
    assert not list((study.parent / "bids").iterdir())


@given(st.lists(st.from_regex(r"[ax][-_Aax2]{0,3}", fullmatch=True), unique_by=str.lower))
def test_labels_are_valid_and_distinct_and_keep_valid_ids(codes):
    assert all(map(PARTICIPANT_ID.fullmatch, codes))
    labels = labels_for(codes)
    assert len({labels[code].lower() for code in codes}) == len(codes)
    assert all(re.fullmatch("[A-Za-z0-9]+", label) for label in labels.values())
    assert all(labels[code] == code for code in codes if code.isalnum())


@given(
    st.lists(st.integers(1, 5), min_size=1),
    st.sampled_from([0.5, 1, 2, 4]),
    st.floats(0, 1e6) | st.integers(0, 99).map(lambda n: n / 4),
)
def test_the_grid_keeps_spacing_and_moves_no_sample_over_half_a_step(steps, step_ms, offset_ms):
    samples = lost_samples(len(steps))
    samples["tracker_ms"] = np.cumsum(steps) * step_ms
    samples["time_ms"] = samples["tracker_ms"] + offset_ms
    rows = grid_rows(samples, step_ms, 0)
    assert np.diff(rows).tolist() == steps[1:]
    assert np.abs(rows * step_ms - samples["time_ms"]).max() <= step_ms / 2 + 1e-6
    assert grid_rows(samples, step_ms, rows[-1] + 1)[0] == rows[-1] + 1


@pytest.mark.parametrize("task", STORED_TASKS)
def test_each_column_of_the_trial_table_has_its_own_description(exported, task):
    session = read_session(folder_of(exported[0], session=f"{task}-1"))
    columns = trial_table(session).columns
    assert list(columns[:6]) == ["participant", "visit", "block", "trial", "practice", "aborted"]
    assert len(set(columns_of(session.info).values())) == len(columns)
    assert "fixation 4" in schema("saccade")["fovea_4"].description
    assert all(reason in SACCADE["abort_reason"].description for reason in Reason)


def test_the_manual_has_every_record_type():
    manual = (Path(__file__).parents[3] / "docs/data-files.md").read_text(encoding="utf-8")
    for record in JournalRecord.__origin__.__args__:
        assert f"| `{record.model_fields['type'].default}` |" in manual
