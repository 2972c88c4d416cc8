"""The bandit on a scanner's clock, and what an export makes of it."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import gazebias as gb
from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.export import export_bids
from gazebias.analysis.study.methods.section import methods_section
from gazebias.analysis.study.review import review_session
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.synthetic.scanner import VOLUME_MS, SyntheticScanner
from gazebias.experiments.visit.replay import replay_session
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.storage.records import Pause, ScannerRun
from gazebias.stimuli.scene import Phase
from support.amplifier import markers_csv
from support.fake_pylink_session import play_eyelink_session
from support.manual import run
from support.visits import durations_ms, trials_csv, visit

FRAME_MS = 1000 / 120


def scanner_study(folder, *settings):
    changes = [word for setting in settings for word in ("--set", setting)]
    run(["init", str(folder / "study"), "--design", "scanner", "--seed", "2", *changes])
    return folder / "study"


def onset_errors_ms(session):
    """Each main trial's real onsets minus those that the settings and the run's volume give."""
    errors_ms, slot_ms = [], None
    for record in session.records:
        if isinstance(record, ScannerRun):
            slot_ms = record.volume_ms + 10_000
        elif record.type == "episode" and record.kind == "bandit" and not record.plan["practice"]:
            drawn = record.plan["intervals_ms"]
            due_ms = {"choice": slot_ms + drawn["between_trials_ms"]}
            due_ms["outcomes"] = due_ms["choice"] + 2500 + drawn["fixation_hold_ms"]
            slot_ms = due_ms["outcomes"] + 2500
            errors_ms += [f.flip_ms - due_ms[f.phase] for f in record.flips if f.phase in due_ms]
    return np.array(errors_ms)


def exported_events(study, out):
    export_bids(study, out)
    return [pd.read_csv(path, sep="\t") for path in sorted(out.rglob("*_events.tsv"))]


def test_trials_keep_to_the_clock_whatever_the_participant_does(tmp_path, monkeypatch):
    sent_ms, presses = [], SyntheticScanner.presses

    def noted_presses(scanner, now_ms):
        volumes = presses(scanner, now_ms)
        sent_ms.extend(volume.time_ms for volume in volumes)
        return volumes

    def misbehave(scene, person, at_ms):
        if scene.phase == Phase.CHOICE and person._trial == 3:
            person.presses.clear()
        elif scene.phase == Phase.HOLD:
            person.eye.blink(at_ms, 20_000)

    monkeypatch.setattr(SyntheticScanner, "presses", noted_presses)
    session = visit(scanner_study(tmp_path), "bandit", on_scene=misbehave)
    assert trials_csv(session).choice.isna().sum() >= 1
    assert not any("fixation" in pause.cause for pause in session.all(Pause))
    errors_ms = onset_errors_ms(session)
    assert len(errors_ms) >= 10 and np.abs(errors_ms).max() <= FRAME_MS / 2 + 1e-6
    volumes = pd.read_csv(session.folder / "volumes.csv")
    assert volumes.time_ms.tolist() == pytest.approx(sent_ms, abs=0.001)
    first_volumes_ms = volumes.query("volume == 1").time_ms.tolist()
    assert first_volumes_ms == pytest.approx([r.volume_ms for r in session.all(ScannerRun)])
    assert len(first_volumes_ms) == 2
    assert sent_ms[-1] >= session.episodes("bandit")[-1].flips[-1].flip_ms + 10_000 - VOLUME_MS
    assert replay_session(session).differences == []


@pytest.mark.parametrize(
    ("copies_by_key", "skipped", "caution"),
    [
        ({}, [], None),
        ({9: 0}, [9], "missed, or came out of turn: 1"),
        ({9: 2}, [], "missed, or came out of turn: 1"),
        (dict.fromkeys(range(14, 99), 0), [], "keys had ceased: 2"),
    ],
    ids=["regular", "missed", "doubled", "ceased"],
)
def test_a_faulty_key_shifts_no_volume_and_is_named(
    tmp_path, monkeypatch, copies_by_key, skipped, caution
):
    presses, sent_ms = SyntheticScanner.presses, []

    def faulty_presses(scanner, now_ms):
        keys = []
        for key in presses(scanner, now_ms):
            sent_ms.append(key.time_ms)
            keys += [key] * copies_by_key.get(len(sent_ms), 1)
        return keys

    monkeypatch.setattr(SyntheticScanner, "presses", faulty_presses)
    brief = ("bandit.main_trials=3", "bandit.practice_trials=0")
    session = visit(scanner_study(tmp_path), "bandit", *brief)
    volumes = pd.read_csv(session.folder / "volumes.csv")
    assert volumes.time_ms.tolist() == pytest.approx(np.take(sent_ms, volumes.volume - 1), abs=0.01)
    assert sorted(set(range(1, volumes.volume.max())) - set(volumes.volume)) == skipped
    problems = review_session(session.folder).problems
    findings = [problem.finding for problem in problems if "scanner" in problem.finding]
    assert [caution in finding for finding in findings] == ([True] if caution else [])


def test_a_late_trial_delays_no_other(tmp_path, monkeypatch):
    show, offers = VirtualDisplay.show, []

    def stalling_show(display, scene):
        if scene.phase == Phase.CHOICE:
            offers.append(scene)
            if len(offers) == 4:
                display._now_ms += 700
        return show(display, scene)

    monkeypatch.setattr(VirtualDisplay, "show", stalling_show)
    errors_ms = onset_errors_ms(visit(scanner_study(tmp_path), "bandit"))
    assert (np.abs(errors_ms) > FRAME_MS).sum() == 1


def test_the_methods_give_the_scanners_clock_and_the_markers(tmp_path, amplifier):
    study = scanner_study(tmp_path, *amplifier.settings)
    session = visit(study, "bandit", "bandit.main_trials=2")
    data, reviews = gather([study], Selection()), [review_session(session.folder)]
    section = methods_section(data, reviews, session.info.study, {"bandit": {}})
    text = " ".join(section.results["methods"]["bandit"].values())
    assert "scanner's trigger, had 10000 ms of rest" in text and "gaze had rested" not in text
    assert re.search(r"from the choice until [^.]*1000.+4000 ms past its deadline", text)
    assert "A marker was sent over a serial port" in text


def test_an_eyelink_leaves_time_for_the_shortest_interval(tmp_path, monkeypatch):
    study = scanner_study(tmp_path, "tracker.address=127.0.0.1")
    brief = ("bandit.main_trials=3", "bandit.practice_trials=0")
    shortest = "bandit.between_trials_ms=[1000, 1001]"
    session = play_eyelink_session(study, overrides=(*brief, shortest))
    assert np.abs(onset_errors_ms(session)).max() <= FRAME_MS


@pytest.mark.parametrize("runs_on", [False, True])
def test_onsets_count_from_each_scans_first_volume(tmp_path, monkeypatch, runs_on):
    """A scanner that runs on sends its key through pages and a pause, which must still turn."""
    if runs_on:

        def never_stop(scanner, scene, at_ms):
            if scanner.next_volume_ms == np.inf:
                scanner.next_volume_ms = at_ms + 100

        monkeypatch.setattr(SyntheticScanner, "see", never_stop)
        monkeypatch.setattr("gazebias.experiments.synthetic.scanner.VOLUME_MS", 400)
    console, holds = OperatorConsole(), []
    console.takes_notes = True

    def pause_once(scene, person, at_ms):
        if scene.phase == Phase.HOLD:
            holds.append(at_ms)
            if len(holds) == 4:
                console.request = Request.PAUSE

    study = scanner_study(tmp_path)
    session = visit(study, "bandit", console=console, on_scene=pause_once)
    assert len(session.all(Pause)) == 1 and len(session.all(ScannerRun)) == 3
    (resumed,) = [trial for trial in session.episodes("bandit") if trial.plan["earlier_choice"]]
    assert durations_ms(resumed)[0][1] > 10_000
    scans = pd.read_csv(session.folder / "volumes.csv").groupby("scan").time_ms
    runs = exported_events(study, tmp_path / "bids")
    assert len(runs) == len(scans) == (1 if runs_on else 3)
    flips = pd.read_csv(session.folder / "flips.csv").query("phase == 'outcomes'")
    sidecars = sorted((tmp_path / "bids").rglob("*_physio.json"))
    outcomes_ms = []
    for events, (_, volumes_ms), sidecar in zip(runs, scans, sidecars, strict=True):
        zero_ms = volumes_ms.iloc[0]
        onsets_ms = zero_ms + 1000 * events.set_index("trial_type").onset
        assert onsets_ms[["volume"]].tolist() == pytest.approx(volumes_ms.tolist(), abs=0.02)
        outcomes_ms += onsets_ms[onsets_ms.index == "outcomes"].tolist()
        first_row = pd.read_csv(sidecar.with_suffix(".tsv.gz"), sep="\t", header=None, nrows=1)
        start_s = json.loads(sidecar.read_bytes())["StartTime"]
        assert zero_ms + 1000 * start_s == pytest.approx(first_row[0][0], abs=0.02)
    assert outcomes_ms == pytest.approx(flips.flip_ms.tolist(), abs=0.02)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("bandit.confidence_levels=4", "cannot wait for the participant"),
        ("bandit.conditions={a: {}, b: {between_trials_ms: 300}}", "at least 1000"),
        ("keys.left=5", "also a key of the participant"),
    ],
)
def test_what_cannot_keep_to_a_clock_is_refused(tmp_path, setting, cause):
    with pytest.raises(GazebiasError, match=cause):
        load_settings(scanner_study(tmp_path), [setting])


def test_events_say_what_was_shown_and_sent(tmp_path, amplifier):
    study = tmp_path / "study"
    settings = (*amplifier.settings, "bandit.feedback=partial", "bandit.outcomes=[-1, 2]")
    session = visit(study, "bandit", *settings)
    (events,) = exported_events(study, tmp_path / "bids")
    trials, markers = trials_csv(session), markers_csv(session)
    outcomes, offers = (events[events.trial_type == phase] for phase in ("outcomes", "choice"))
    won = np.where(trials.choice == "left", trials.left_reward, trials.right_reward)
    assert outcomes.chosen_outcome.tolist() == won.tolist()
    assert outcomes.unchosen_outcome.isna().all() and offers.chosen_outcome.isna().all()
    assert offers.response_time.tolist() == pytest.approx((trials.rt_ms / 1000).tolist())
    for name in ("left", "right", "choice", "practice"):
        assert outcomes[name].tolist() == trials[name].tolist()
    in_episodes = markers[markers.episode.notna() & (markers.name != "trial_end")]
    assert events.value.dropna().tolist() == in_episodes.code.tolist()
    for path in (tmp_path / "bids").rglob("*.json"):
        assert amplifier.port.name not in path.read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_models_values_are_those_of_its_fit_and_add_up(tmp_path):
    study = scanner_study(tmp_path, "bandit.main_trials=30", "bandit.practice_trials=2")
    short = (
        "bandit.between_trials_ms=1000",
        "bandit.fixation_hold_ms=100",
        "bandit.main_trials=30",
    )
    for participant in "ab":
        visit(study, "bandit", *short, "bandit.break_every_trials=40", participant=participant)
    run(["export", "bids", "--study", str(study), "--out", str(tmp_path / "bids"), "--model", "m1"])
    (path,) = (tmp_path / "bids").rglob("sub-b*_events.tsv")
    events = pd.read_csv(path, sep="\t")
    assert set(events) == set(events) & json.loads(path.with_suffix(".json").read_bytes()).keys()
    outcomes = events.query("trial_type == 'outcomes' and practice == 0")
    for role in ("chosen", "unchosen"):
        error = outcomes[f"{role}_outcome"] - outcomes[f"model_{role}_value"]
        assert np.allclose(outcomes[f"model_{role}_prediction_error"], error, atol=1e-4)
    fitted = gb.fit(study, "m1").trialwise.query("participant == 'b' and chosen == 1")
    assert outcomes.model_chosen_value.tolist() == pytest.approx(fitted.value.tolist())
    offers = events.query("trial_type == 'choice'")
    assert offers.model_chosen_value.dropna().tolist() == outcomes.model_chosen_value.tolist()
    assert offers.model_chosen_prediction_error.isna().all()
