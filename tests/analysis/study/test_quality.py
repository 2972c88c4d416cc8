import gzip
import math
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.study import survey
from gazebias.analysis.study.analyze import analyze
from gazebias.analysis.study.derived import write_derived_tables
from gazebias.analysis.study.export import export_bids
from gazebias.analysis.study.quality.accuracy import accuracy_checks
from gazebias.analysis.study.quality.advice import find_problems, verdict_of
from gazebias.analysis.study.quality.measures import measure_quality
from gazebias.analysis.study.quality.page import write_quality_page
from gazebias.analysis.study.survey import evenly_spread, survey_gaze
from gazebias.experiments.engine.operator_console import OperatorConsole
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.bandit.records import Choice
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.storage.records import Calibration, Episode, Note, Pause, SegmentStart
from gazebias.sessions.storage.samples import write_samples
from gazebias.stimuli.geometry import Screen
from support.visits import trials_csv, visit


def quality_of(session):
    return measure_quality(session, survey_gaze(session))


def page_of(session):
    return write_quality_page(session).read_text(encoding="utf-8")


def findings_of(session):
    return " ".join(problem.finding for problem in find_problems(session, quality_of(session)))


def test_a_clean_session_is_usable_and_its_page_gives_the_pay(bandit):
    quality = quality_of(bandit)
    assert find_problems(bandit, quality) == []
    assert quality.summary["missing_share"] == quality.summary["dropped_frames"] == 0
    assert quality.summary["real_rate_hz"] == pytest.approx(1000, abs=0.5)
    page = (bandit.folder / "quality.html").read_text(encoding="utf-8")
    assert f"<b>GBP {pay_for(bandit).total}</b>" in page
    assert "<b>usable</b>" in page


def test_precision_is_the_noise_that_was_simulated(tmp_path):
    summary = quality_of(visit(tmp_path, "bandit", "synthetic.gaze_noise_deg=0.04")).summary
    # The simulated noise is white, with this SD in distance, so a step is root 2 times as long.
    assert summary["precision_sd_deg"] == pytest.approx(0.04 * math.sqrt(2), rel=0.1)
    assert summary["precision_rms_deg"] == pytest.approx(0.04 * math.sqrt(2), rel=0.1)


@pytest.mark.parametrize(("index", "when"), [(0, "before"), (-1, "after")])
def test_accuracy_follows_the_stated_formula(bandit, index, when):
    check, scale = (
        bandit.episodes("gaze_check")[index],
        Screen.of(bandit.info.rig.screen).px_per_deg,
    )
    samples = bandit.samples(check)
    errors_px = []
    for target in check.result["targets"]:
        time_ms = samples["time_ms"]
        during = samples[(target["start_ms"] <= time_ms) & (time_ms < target["end_ms"])]
        offsets_px = (np.nanmedian(during[axis]) - target[axis] for axis in ("x_px", "y_px"))
        errors_px.append(np.hypot(*offsets_px))
    expected = np.mean(errors_px) / scale
    assert quality_of(bandit).summary[f"accuracy_{when}_deg"] == pytest.approx(expected, abs=1e-3)


def test_invalid_and_missing_samples_are_counted_apart_in_their_phases(bandit):
    for episode in bandit.episodes("bandit"):
        samples, flips = bandit.samples(episode), {f.phase: f.flip_ms for f in episode.flips}
        samples["x_px"] = samples["y_px"] = 500
        since_ms = samples["time_ms"] - flips["outcomes"]
        samples["x_px"][(since_ms > 100.1) & (since_ms < 400.1)] = np.nan
        kept = samples[(since_ms < 1000.1) | (since_ms > 1600.1)]
        write_samples(bandit.samples_path(episode.number), kept)
    loss = quality_of(bandit).loss.set_index("phase")
    assert loss.loc["outcomes"].tolist()[:3] == pytest.approx([0.1, 0.2, 800], rel=1e-3)
    assert loss.loc[["choice", "hold"], ["invalid_share", "missing_share"]].eq(0).all(axis=None)
    assert "never arrived" in findings_of(bandit)


def test_missed_refreshes_show_as_dropped_frames_and_longer_phases(tmp_path, monkeypatch):
    show, phases = VirtualDisplay.show, []

    def stalling(display, scene):
        if phases[-1:] == ["outcomes"] and phases.count("outcomes") == 3:
            display.idle(display.now_ms() + 2 * display.frame_ms, False)
        phases.append(scene.phase)
        return show(display, scene)

    monkeypatch.setattr(VirtualDisplay, "show", stalling)
    quality = quality_of(visit(tmp_path, "bandit"))
    assert (quality.summary["late_flips"], quality.summary["dropped_frames"]) == (1, 2)
    outcomes = quality.durations.set_index("phase").loc["outcomes"]
    assert outcomes.tolist() == pytest.approx([3000, 8, 3000 + 50 / 24, 3000, 3000 + 50 / 3])


def test_a_slow_screen_makes_changes_late_as_the_trials_recorded(tmp_path):
    session = visit(tmp_path, "saccade", "screen.lag_ms=9")
    quality, trials = quality_of(session), trials_csv(session)
    landed = quality.task_tables["saccades"].dropna(subset="in_flight")
    assert len(landed) == trials["saccades_made"].sum()
    assert (landed["spare_ms"] >= 0).tolist() == (landed["in_flight"] == 1).tolist()
    late_share = trials["late_changes"].sum() / len(landed)
    assert 0.1 < late_share < 0.9
    assert quality.summary["in_flight_share"] == pytest.approx(1 - late_share)
    assert "after the eye had landed" in findings_of(session)


def test_abort_reasons_are_those_of_the_main_trials(saccade):
    reasons = trials_csv(saccade).query("practice == 0")["abort_reason"].dropna()
    assert len(reasons)
    assert quality_of(saccade).abort_reasons == Counter(reasons)


def test_a_validation_that_was_redone_or_is_the_other_eyes_does_not_count(bandit):
    def validation(error_deg, eye="right"):
        return Calibration(kind="validation", eye=eye, succeeded=True, mean_error_deg=error_deg)

    def session(*attempts):
        return replace(bandit, records=[*attempts, *bandit.all(Choice), *bandit.episodes("bandit")])

    redone = session(validation(3.0), validation(0.3), validation(5.0, "left"))
    assert [check.stands for check in accuracy_checks(redone)] == [False, True]
    assert quality_of(redone).summary["validation_deg"] == 0.3
    accepted = session(validation(0.3), validation(3.0))
    assert verdict_of(find_problems(accepted, quality_of(accepted))) == "doubtful"
    lopsided = session(validation(0.3).model_copy(update={"max_error_deg": 2.0}))
    assert "One point of an accepted validation was off by 2.00°" in findings_of(lopsided)
    unchecked = session(validation(0.3), Calibration(kind="calibration", succeeded=True))
    assert "was not validated" in findings_of(unchecked)


def test_pauses_and_gaps_are_summed_and_the_operators_notes_stay_out(bandit):
    extra = [
        Pause(cause="Lost link.", action="go on", duration_s=12.5),
        Note(text="Jane sneezed"),
        SegmentStart(gap_s=300, display={"refresh_hz": 120}, versions={}),
    ]
    session = replace(bandit, records=[*bandit.records, *extra])
    summary = quality_of(session).summary
    assert [summary[name] for name in ("pauses", "paused_s", "resumes", "gap_s")] == [
        1,
        12.5,
        1,
        300,
    ]
    assert "Jane" not in repr(quality_of(session))


@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_the_page_is_written_wherever_a_session_stopped(request, task):
    whole = request.getfixturevalue(task)
    first = next(i for i, r in enumerate(whole.records) if getattr(r, "kind", "") == task)
    for table in whole.folder.glob("*.csv"):
        table.unlink()
    for count in (0, first - 1, first, first + 1):
        session = replace(whole, records=whole.records[:count])
        write_derived_tables(session)
        page = page_of(session)
        assert "<b>doubtful</b>" in page
        assert f"gazebias run {task} --participant 007 --visit 1" in page
        assert ">nan" not in page


def test_missing_and_damaged_sample_files_are_named_but_are_no_loss_of_the_link(bandit):
    bandit.samples_path(2).unlink()
    bandit.samples_path(3).write_bytes(b"PAR1")
    (bandit.folder / "gaze_events.csv").unlink()
    write_derived_tables(bandit)
    assert not {2, 3} & set(pd.read_csv(bandit.folder / "gaze_events.csv")["episode"])
    assert quality_of(bandit).summary["missing_share"] == 0
    assert "Sample files missing or damaged: 2." in page_of(bandit)
    for path in (*bandit.folder.glob("samples/*"), bandit.folder / "gaze_events.csv"):
        path.unlink()
    assert math.isnan(quality_of(bandit).summary["invalid_share"])
    assert "not measured" in page_of(bandit)


def test_one_key_throughout_is_serious(tmp_path):
    session = visit(tmp_path, "bandit", "bandit.main_trials=20", "bandit.feedback_ms=100")
    records = [
        r.model_copy(update={"side": "left"}) if r.type == "choice" else r for r in session.records
    ]
    assert "same key" not in findings_of(session)
    assert "Serious: 100% of the answers" in page_of(replace(session, records=records))


def test_the_end_of_a_session_detects_each_episodes_events_once(tmp_path, monkeypatch):
    calls, find_events = [], survey.find_events
    monkeypatch.setattr(survey, "find_events", lambda *args: calls.append(1) or find_events(*args))
    assert len(visit(tmp_path, "bandit").all(Episode)) == len(calls)


def test_the_page_needs_no_plotting_library():
    code = "import sys, gazebias.analysis.study.quality.page; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@given(st.integers(0, 500), st.integers(2, 60))
def test_an_even_spread_keeps_both_ends_and_repeats_nothing(count, most):
    items = list(range(count))
    chosen = evenly_spread(items, most)
    assert chosen == sorted(set(chosen))
    assert (len(chosen), chosen[:1], chosen[-1:]) == (min(count, most), items[:1], items[-1:])


@pytest.mark.slow
def test_notes_are_text_on_the_sessions_own_page_and_in_nothing_shared(tmp_path):
    console, note = OperatorConsole(), "Zoë <b>fell asleep</b>"

    def type_note(scene, *_):
        if scene.phase == "answer" and not hasattr(console, "has_typed"):
            console.has_typed = True
            console.notes.append(note)

    study = tmp_path / "study"
    session = visit(study, "saccade", console=console, on_scene=type_note)
    page = (session.folder / "quality.html").read_text(encoding="utf-8")
    assert re.search(r"at trial \d:</b> <bdi>Zoë &lt;b&gt;fell asleep&lt;/b&gt;", page)
    analyze([study], tmp_path / "shared/report")
    export_bids(study, tmp_path / "shared/bids")
    files = [path for path in (tmp_path / "shared").rglob("*") if path.is_file()]
    assert {"report.html", "results.json", "participants.tsv"} <= {path.name for path in files}
    for path in [*files, *session.folder.glob("*.csv")]:
        content = path.read_bytes()
        assert b"asleep" not in (gzip.decompress(content) if path.suffix == ".gz" else content)


@pytest.mark.parametrize("kinds", [[], ["calibration"], ["calibration", "validation"]])
def test_our_own_check_stands_in_for_a_host_that_gives_no_errors(bandit, kinds):
    own = [record for record in bandit.records if not isinstance(record, Calibration)]
    records = [own[0], *(Calibration(kind=kind, succeeded=True) for kind in kinds), *own[1:]]
    assert findings_of(replace(bandit, records=records)) == ""
    unchecked = [r for r in records if getattr(r, "plan", {}).get("purpose") != "before"]
    assert "validat" in findings_of(replace(bandit, records=unchecked))


def test_saccade_trials_without_the_focus_are_counted(saccade):
    trial = saccade.episodes("saccade")[1]
    records = [
        r.model_copy(update={"had_focus": False}) if r is trial else r for r in saccade.records
    ]
    assert "lost the focus in 1 of the trials" in findings_of(replace(saccade, records=records))
