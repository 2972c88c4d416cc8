import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.report.blocks import Section, Viewer
from gazebias.analysis.report.write import write_report
from gazebias.analysis.study.review import review_session
from gazebias.analysis.study.viewer import MAX_TRIALS, simplified_trace, viewed_share
from gazebias.sessions.storage.samples import lost_samples
from support.browser import browser

HOSTILE = "</script><img src=x onerror=\"document.title='hacked'\"> & {{ 7 * 7 }}"
places = st.one_of(st.floats(0, 2000, width=32), st.just(np.nan))


def samples_of(x_px, times_ms):
    samples = lost_samples(len(x_px))
    samples["time_ms"], samples["x_px"], samples["y_px"] = times_ms, x_px, 100
    return samples


@given(st.lists(places, min_size=2, max_size=80), st.floats(1, 50))
def test_a_trace_stays_within_its_tolerance_of_every_sample(x_px, tolerance_px):
    times_ms = 4 * np.arange(len(x_px))
    trace = simplified_trace(samples_of(x_px, times_ms + 500), 500, tolerance_px)
    points = [(-1, None), *zip(trace[::3], trace[1::3], strict=True)]
    for time_ms, x in zip(times_ms[:-1], x_px, strict=False):
        held = [place for start_ms, place in points if start_ms <= time_ms][-1]
        assert held is None if np.isnan(x) else abs(held - x) <= tolerance_px + 0.51


def test_a_trace_shows_no_gaze_where_no_samples_came():
    times_ms = [*range(100), *range(300, 400)]
    trace = simplified_trace(samples_of([50] * 200, times_ms), 0, 5)
    assert trace == [0, 50, 100, 99, None, None, 300, 50, 100, 399, None, None]


def test_only_a_large_cohort_loses_trials(bandit):
    assert viewed_share([5 * MAX_TRIALS]) == viewed_share([MAX_TRIALS - 10, 10]) == 1
    half = review_session(bandit.folder, viewed_share([MAX_TRIALS, MAX_TRIALS])).viewed
    assert [trial["label"] for trial in half["trials"]] == ["1 (practice)", "3", "6", "8"]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("profile")) as page:
        yield page


def text_of(page, name):
    return page.value(f"document.getElementById('viewer-{name}').textContent")


@pytest.mark.parametrize("width_px", [1280, 360])
def test_a_reader_picks_and_plays_a_trial_by_keyboard(page, bandit, saccade, tmp_path, width_px):
    sessions = [review_session(session.folder).viewed for session in (bandit, saccade)]
    page.open(write_report(tmp_path, "Study", [Section("Viewer", [Viewer(sessions)])]), width_px)
    episodes = saccade.episodes("saccade")
    index, aborted = next((i, e) for i, e in enumerate(episodes) if i and e.result["aborted"])
    page.press("Tab", "ArrowDown", "Tab", *["ArrowDown"] * index)
    assert text_of(page, "note") == f"Aborted: {aborted.result['abort_reason']}.".replace("_", " ")

    index, done = next((i, e) for i, e in enumerate(episodes) if not e.result["aborted"])
    page.press("Home", *["ArrowDown"] * index)
    circles = page.value(
        "[...document.querySelectorAll('#viewer circle')]"
        ".map(c => [c.cx, c.cy].map(v => v.baseVal.value))"
    )
    last = [flip for flip in done.flips if flip.phase == "patches"][-1]
    assert circles[:3] == [[item.x_px, item.y_px] for item in last.drawn if item.kind == "patch"]
    samples = saccade.samples(done)
    gaze = samples[samples["time_ms"].searchsorted(done.flips[done.flips.index(last) + 1].flip_ms)]
    assert circles[-1] == pytest.approx([gaze["x_px"], gaze["y_px"]], abs=12)

    page.press("Tab", "Tab", "Tab", "Tab", "Home")
    assert text_of(page, "status").startswith("0 ms: blank")
    page.value("document.getElementById('viewer-play').focus()")
    page.press("Enter")
    page.value(
        "(async () => { for (const _ of Array(4)) await new Promise(requestAnimationFrame) })()"
    )
    assert not text_of(page, "status").startswith("0 ms")
    assert page.value("document.documentElement.scrollWidth <= innerWidth")
    assert not page.seen("Runtime.exceptionThrown")
    assert len(page.seen("Network.requestWillBeSent")) == 1


def test_a_users_text_stays_text(page, bandit, tmp_path):
    session = review_session(bandit.folder).viewed
    session["label"] = HOSTILE
    session["things"] = [thing._replace(value=HOSTILE) for thing in session["things"]]
    page.open(write_report(tmp_path, "Study", [Section("Viewer", [Viewer([session])])]))
    assert text_of(page, "session") == HOSTILE
    assert text_of(page, "screen") == HOSTILE * 2
    assert page.value("[document.title, document.images.length]") == ["Study", 0]
