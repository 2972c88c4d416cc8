import shutil
from pathlib import Path

import pytest

from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.saccade.records import FoveaTest
from gazebias.sessions.session import read_session
from gazebias.sessions.storage.records import Episode, Pause
from gazebias.stimuli.scene import Phase
from support.visits import trials_csv, visit

TWENTY = "saccade.fovea_test.trials=20"
FLAWLESS = "synthetic.mistake_probability=0"
TOO_FAINT = "saccade.patch.contrast_levels=0.1"


def scores(session):
    return [(each.correct, each.answered, each.passed) for each in session.all(FoveaTest)]


def quality_page(session):
    return (session.folder / "quality.html").read_text(encoding="utf-8")


def erring_in(*wrong):
    """Presses the other key in these trials, counted from 1."""
    asked = []

    def on_scene(scene, person, _at_ms):
        asked.extend([scene] * (scene.phase == Phase.ANSWER))
        if scene.phase == Phase.ANSWER and len(asked) in wrong:
            press = person.presses.pop()
            person.press("left" if press.name == "right" else "right", press.time_ms)

    return on_scene


def stopping_at(console, phase, count):
    shown = []

    def on_scene(scene, *_):
        shown.append(scene.phase)
        if shown.count(phase) == count:
            console.request = Request.QUIT

    return on_scene


def test_real_patches_are_judged_at_the_fovea_before_training_and_only_once(tmp_path):
    session = visit(tmp_path, "saccade", TWENTY)
    assert (scores(session), session.all(Pause)) == ([(20, 20, True)], [])
    kinds = [e.kind for e in session.all(Episode) if e.kind != "gaze_check"]
    assert kinds == sorted(kinds, key=["fovea_test", "saccade"].index)
    for episode in session.episodes("fovea_test"):
        assert (episode.plan["orientation_kappa"], episode.plan["contrast_levels"]) == (0.8, 22)
        patches = [item[:3] for f in episode.flips for item in f.drawn if item.kind == "patch"]
        assert patches == [("patch", 960, 540)]
    assert len(trials_csv(session)) == len(session.episodes("saccade"))
    assert replay_session(session).confirmed == len(session.all(Episode))
    assert "20 of 20" in quality_page(session)
    assert visit(tmp_path, "saccade", TWENTY, visit=2).episodes("fovea_test") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wrong", "expected"),
    [((3, 9), [(18, 20, True)]), ((3, 9, 20), [(17, 20, False), (20, 20, True)])],
)
def test_a_failure_calls_the_operator_and_the_test_is_repeated(tmp_path, wrong, expected):
    session = visit(tmp_path, "saccade", TWENTY, FLAWLESS, on_scene=erring_in(*wrong))
    assert scores(session) == expected
    causes = [pause.cause for pause in session.all(Pause)]
    assert ["17 of 20" in c and "glasses" in c for c in causes] == [True] * (len(expected) - 1)
    assert "doubtful" not in quality_page(session)


def test_patches_that_cannot_be_seen_fail_twice_and_make_the_session_doubtful(tmp_path):
    told = []
    session = visit(
        tmp_path, "saccade", TWENTY, TOO_FAINT, console=OperatorConsole(tell=told.append)
    )
    assert [passed for *_, passed in scores(session)] == [False, False]
    assert "gazebias exclude" in " ".join(told)
    assert session.is_finished
    assert "<b>doubtful</b>" in quality_page(session)
    assert "test at the fovea was not passed" in quality_page(session)


def test_a_round_of_aborted_trials_ends_and_points_to_the_calibration(tmp_path):
    def blink(scene, person, at_ms):
        if scene.phase == Phase.PATCHES:
            person.eye.blink(at_ms + 50, 100)

    few = ("saccade.fovea_test.trials=3", "saccade.max_replacements_per_block=0")
    session = visit(tmp_path, "saccade", *few, on_scene=blink)
    assert scores(session) == [(0, 0, False)] * 2
    assert len(session.episodes("fovea_test")) == 12
    assert "check the calibration" in session.all(Pause)[0].cause


def test_a_stopped_test_goes_on_where_it_was(tmp_path):
    console = OperatorConsole()
    stop = stopping_at(console, Phase.ANSWER, 7)
    assert not scores(visit(tmp_path, "saccade", TWENTY, FLAWLESS, console=console, on_scene=stop))
    session = visit(tmp_path, "saccade", resume=True)
    assert scores(session) == [(20, 20, True)]
    done = [e.plan["noise_seed"] for e in session.episodes("fovea_test") if e.result]
    assert len(done) == len(set(done)) == 20


def test_stopping_after_a_failure_does_not_get_round_the_test(tmp_path):
    console = OperatorConsole()
    stop = stopping_at(console, Phase.MENU, 2)
    stopped = visit(tmp_path, "saccade", TWENTY, TOO_FAINT, console=console, on_scene=stop)
    assert (len(scores(stopped)), stopped.episodes("saccade")) == (2, [])
    session = visit(tmp_path, "saccade", resume=True)
    assert scores(session) == scores(stopped)
    assert sum("Stop here" in pause.cause for pause in session.all(Pause)) == 2


def test_a_session_begun_by_an_earlier_release_goes_on_without_the_test(tmp_path):
    study = shutil.copytree(Path(__file__).parents[2] / "stored/format-1", tmp_path / "study")
    folder = study / "data/synthetic/sub-007/saccade-1"
    lines = (folder / "journal.jsonl").read_bytes().splitlines(keepends=True)
    third = [at for at, line in enumerate(lines) if b'"kind":"saccade"' in line][2]
    (folder / "journal.jsonl").write_bytes(b"".join(lines[:third]))
    for name in ("checksums.json", "payment.json", "trials.csv", "flips.csv", "gaze_events.csv"):
        (folder / name).unlink()
    for path in sorted((folder / "samples").iterdir())[len(read_session(folder).all(Episode)) :]:
        path.unlink()
    session = visit(study, "saccade", resume=True)
    assert (session.is_finished, scores(session)) == (True, [])
    assert replay_session(session).confirmed == len(session.all(Episode))
