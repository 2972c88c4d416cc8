import dataclasses
import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.visit.cohort import simulate_cohort
from gazebias.experiments.visit.enrolment import Enrolment
from gazebias.experiments.visit.planning import VisitRequest, plan_visit
from gazebias.experiments.visit.replay import replay_session
from gazebias.experiments.visit.run import run_visit
from gazebias.sessions.design.protocol import protocol_hash
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import (
    Calibration,
    Comprehension,
    Episode,
    Note,
    Pause,
    SegmentStart,
)
from gazebias.sessions.storage.samples import write_samples
from gazebias.sessions.storage.writer import locked
from gazebias.stimuli.scene import Phase, Text
from support.visits import SHORT, trials_csv, visit

NEAR_SCREEN = ("screen.distance_cm=50",)


def stop_at(console, phase, request=Request.QUIT):
    done = []

    def on_scene(scene, *_):
        if scene.phase == phase and not done:
            done.append(True)
            console.request = request

    return on_scene


@pytest.mark.slow
@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_the_same_seed_gives_the_same_session_in_any_folder(tmp_path, task):
    one, two = (trials_csv(visit(tmp_path / name, task, seed=5)) for name in "ab")
    assert one.equals(two)
    assert not one.equals(trials_csv(visit(tmp_path / "c", task, seed=6)))
    assert set(one.source) == {"synthetic"}
    assert set(one.participant) == {"007"}


@pytest.mark.slow
def test_with_no_task_named_the_allocation_leads_through_all_visits(tmp_path):
    sessions = [visit(tmp_path, None) for _ in range(4)]
    assert sessions[0].info.task == sessions[0].info.cell.first_task
    assert {session.name for session in sessions[:2]} == {"bandit-1", "saccade-1"}
    assert [session.name for session in sessions[2:]] == ["saccade-2", "saccade-3"]
    with pytest.raises(GazebiasError, match="no session left"):
        visit(tmp_path, None)


def test_a_duplicate_is_refused_untouched_and_the_next_visit_is_suggested(tmp_path):
    visit(tmp_path, "bandit")
    journal = visit(tmp_path, "saccade").folder / "journal.jsonl"
    before = journal.read_bytes()
    with pytest.raises(
        GazebiasError, match=r"never overwritten.*saccade --participant 007 --visit 2"
    ):
        visit(tmp_path, "saccade")
    with pytest.raises(GazebiasError, match="has not had saccade visit 2"):
        visit(tmp_path, "saccade", visit=3)
    (journal.parent / "trials.csv").unlink()
    assert len(trials_csv(visit(tmp_path, "saccade", resume=True))) >= 8
    assert journal.read_bytes() == before


@pytest.mark.parametrize(
    "participant", ["../x", "a/b", "=1+1", "", "Jo Smith", "a" * 33, "x\n", "-1"]
)
def test_an_id_cannot_be_a_path_or_a_formula(tmp_path, participant):
    with pytest.raises(GazebiasError, match="cannot be a participant ID"):
        visit(tmp_path, "bandit", participant=participant)
    assert not (tmp_path / "data").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second"), [("ab", "AB"), ("001", "1"), ("1", "01")])
def test_ids_that_differ_only_in_case_or_zeros_are_refused(tmp_path, first, second):
    visit(tmp_path, "bandit", participant=first)
    with pytest.raises(GazebiasError, match="only in letter case or leading zeros"):
        visit(tmp_path, "saccade", participant=second)


def test_a_change_of_distance_gamma_keys_or_seed_is_named_once(tmp_path):
    changes, told = ("screen.distance_cm=110", "screen.gamma=2", "keys.left=f", "seed=2"), []
    visit(tmp_path, "saccade", participant="1")
    for participant in "23":
        visit(
            tmp_path,
            "bandit",
            *changes,
            participant=participant,
            console=OperatorConsole(told.append),
        )
    (words,) = (each for each in told if "Changed since" in each)
    assert "(1's): screen.distance_cm from 105.0 to 110.0; screen.gamma from 2.2 to 2.0; " in words
    assert "keys.left from left to f; seed from 1 to 2" in words


def test_a_resumed_session_keeps_its_settings_and_records_the_gap(tmp_path):
    console = OperatorConsole()
    first = visit(tmp_path, "bandit", console=console, on_scene=stop_at(console, Phase.OUTCOMES))
    with pytest.raises(GazebiasError, match="--resume"):
        visit(tmp_path, None)
    with locked(first.folder), pytest.raises(GazebiasError, match="Another gazebias process"):
        visit(tmp_path, None, resume=True)
    session = visit(tmp_path, None, "bandit.main_trials=50", resume=True, seed=99)
    assert len(trials_csv(session)) == 8
    assert session.info == first.info
    gaps_s = [segment.gap_s for segment in session.all(SegmentStart)]
    assert gaps_s[0] is None
    assert gaps_s[1] > 0


def test_resuming_nothing_starts_nothing(tmp_path):
    with pytest.raises(GazebiasError, match="no such session to resume"):
        visit(tmp_path, "bandit", resume=True)
    assert not (tmp_path / "data").exists()


def test_the_operator_can_pause_recalibrate_and_add_a_note(tmp_path):
    statuses = []
    console = OperatorConsole(show_status=statuses.append)
    console.notes.append("=tired, <b>yawning</b>")
    pause, calibrate = (
        stop_at(console, Phase.CUE, Request.PAUSE),
        stop_at(console, Phase.ANSWER, Request.CALIBRATE),
    )
    session = visit(
        tmp_path,
        "saccade",
        console=console,
        on_scene=lambda *seen: (pause(*seen), calibrate(*seen)),
    )
    assert [pause.action for pause in session.all(Pause)] == ["go on", "calibrate"]
    assert len(session.all(Calibration)) == 2
    assert [note.text for note in session.all(Note)] == ["=tired, <b>yawning</b>"]
    assert (trials_csv(session).aborted == 0).sum() == 8
    assert statuses[-1][:2] == (8, 8)
    assert 0 < statuses[-1].drift_deg < 1


def test_instructions_stay_text_in_any_language_and_repeat_until_understood(tmp_path):
    shown = []
    page = "\u9009\u62e9 {left_key} {0.__class__} {unknown} %s"
    session = visit(
        tmp_path,
        "bandit",
        f'instructions.bandit.pages=[{{text: "{page}"}}]',
        "keys.left=f",
        on_scene=lambda scene, *_: shown.extend(
            i.stimulus.words for i in scene.items if isinstance(i.stimulus, Text)
        ),
    )
    assert shown.count("\u9009\u62e9 F {0.__class__} {unknown} %s") == 2
    assert [check.correct for check in session.all(Comprehension)] == [
        (True, False, True),
        (True,) * 3,
    ]


def test_gaze_that_is_off_is_caught_before_the_first_trial(tmp_path):
    def mirrored(scene, person, at_ms):
        if scene.phase == Phase.TARGET:
            x_px, y_px = scene.items[0].centre
            person.eye.look_at(scene.items[0].centre._make((x_px, 1080 - y_px)), at_ms + 300)

    (pause,) = visit(tmp_path, "bandit", on_scene=mirrored).all(Pause)
    assert "Gaze is off by" in pause.cause


def test_a_real_run_refuses_an_unfit_screen_and_a_dry_run_says_so(tmp_path):
    create_study(tmp_path)
    with pytest.raises(GazebiasError, match="would alias"):
        run_visit(VisitRequest(tmp_path, "1", "saccade", overrides=NEAR_SCREEN))
    assert not (tmp_path / "data").exists()
    told = []
    assert visit(
        tmp_path, "saccade", *NEAR_SCREEN, console=OperatorConsole(told.append)
    ).is_finished
    assert "would alias" in told[0]
    assert "scaled" in told[1]


def test_a_changed_protocol_is_named_and_changes_only_its_own_tasks_hash(tmp_path):
    told = []
    first = visit(tmp_path, "bandit", participant="1")
    same = visit(tmp_path, "bandit", "saccade.viewing_ms=300", "title=New", participant="2", seed=3)
    changed = visit(
        tmp_path,
        "bandit",
        "bandit.feedback_ms=2000",
        participant="3",
        console=OperatorConsole(told.append),
    )
    assert protocol_hash(first.info) == protocol_hash(same.info) != protocol_hash(changed.info)
    assert "bandit.feedback_ms: the default against 2000" in told[0]


@pytest.mark.parametrize("tracker", ["eyelink", "synthetic"])
def test_a_changed_protocol_must_be_accepted_for_a_real_session_and_is_still_named(
    tmp_path, tracker
):
    def enrol(participant, *overrides, **options):
        request = VisitRequest(
            tmp_path, participant, "bandit", tracker=tracker, overrides=overrides, **options
        )
        Enrolment(request, plan_visit(request), told.append).commit()

    told = []
    create_study(tmp_path)
    enrol("1")
    if tracker == "eyelink":
        with pytest.raises(GazebiasError, match="add --accept-protocol-change"):
            enrol("2", "bandit.feedback_ms=2000")
    for participant in "23":
        enrol(participant, "bandit.feedback_ms=2000", accept_protocol_change=True)
    assert len(told) == 1
    assert "changed since participant 1" in told[0]


@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_nothing_slow_happens_in_a_timed_phase(tmp_path, monkeypatch, task):
    timed = {Phase.HOLD, Phase.OUTCOMES, Phase.FIXATION, Phase.PATCHES, Phase.CUE, Phase.ANSWER}
    on_screen, prepared, slow = [Phase.BLANK], set(), []

    def on_scene(scene, *_):
        assert {item.stimulus for item in scene.items} <= prepared
        on_screen[0] = scene.phase

    def prepare(_, stimuli):
        prepared.update(stimuli)
        slow.append(("prepare", on_screen[0]))

    def on_collection(*_):
        slow.append(("collection", on_screen[0]))

    monkeypatch.setattr("gazebias.hardware.virtual_display.VirtualDisplay.prepare", prepare)
    monkeypatch.setattr(os, "fsync", lambda _: slow.append(("sync", on_screen[0])))
    thresholds = gc.get_threshold()
    gc.set_threshold(20, 1000, 1000)
    gc.callbacks.append(on_collection)
    try:
        visit(tmp_path, task, on_scene=on_scene)
    finally:
        gc.callbacks.remove(on_collection)
        gc.set_threshold(*thresholds)
    assert {kind for kind, _ in slow} == {"prepare", "sync", "collection"}
    assert not [event for event in slow if event[1] in timed]


def test_replay_notices_changed_gaze_and_a_changed_result(tmp_path):
    session = visit(tmp_path, "saccade", "synthetic.mistake_probability=0")
    first, second = session.episodes("saccade")[:2]
    samples = session.samples(first)
    samples["x_px"][samples["time_ms"] > first.result["cue_ms_2"]] += 300
    write_samples(session.samples_path(first.number), samples)
    forged = second.model_copy(
        update={"result": second.result | {"choice": -second.result["choice"]}}
    )
    records = [forged if record is second else record for record in session.records]
    replay = replay_session(dataclasses.replace(session, records=records))
    assert replay.confirmed == len(session.all(Episode)) - 2
    assert "trial 1" in replay.differences[0]
    assert "(trial 2): choice is" in replay.differences[1]


@pytest.mark.slow
def test_a_cohort_is_stored_like_single_visits(tmp_path):
    create_study(tmp_path / "cohort")
    folders = simulate_cohort(tmp_path / "cohort", "bandit", 2, overrides=SHORT)
    folders += simulate_cohort(tmp_path / "cohort", "bandit", 1, overrides=SHORT)
    for code, folder in zip(("s001", "s002", "s003"), folders, strict=True):
        alone = visit(tmp_path / "alone", "bandit", participant=code)
        assert trials_csv(read_session(folder)).equals(trials_csv(alone))


@pytest.mark.slow
@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_each_script_asks_for_the_participant_and_the_study(tmp_path, task):
    create_study(tmp_path / "my study")
    script = Path(__file__).parents[3] / "experiments" / f"run_{task}.py"
    command = [sys.executable, script, "--headless", *(f"--set={change}" for change in SHORT)]
    done = subprocess.run(
        command, input="042\nmy study\n", text=True, capture_output=True, cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert "Participant ID" in done.stdout
    assert read_session(tmp_path / f"my study/data/synthetic/sub-042/{task}-1").is_finished


@pytest.mark.slow
@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_a_running_session_holds_on_to_no_past_trial(tmp_path, task):
    def count_episodes(_status):
        counts.append(sum(type(each) is Episode for each in gc.get_objects()))

    counts = []
    gc.collect()
    visit(tmp_path, task, console=OperatorConsole(show_status=count_episodes))
    assert len(counts) >= 8
    assert counts[-1] <= counts[0]
