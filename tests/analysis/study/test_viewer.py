import pytest

from gazebias.analysis.report.blocks import Card, Cards, Paragraph, Section, Viewer
from gazebias.analysis.report.viewer import PackedSession, compressed
from gazebias.analysis.report.write import write_report
from gazebias.analysis.study.review import review_session
from support.browser import unpacked

HOSTILE = "</script><img src=x onerror=\"document.title='hacked'\"> & {{ 7 * 7 }}"


def report_of(sessions, out):
    cards = Cards([Card("", [], {}, [session.label for session in sessions])])
    return write_report(out, "Study", [Section("Viewer", [Viewer(sessions), cards])])


def repacked(session):
    return PackedSession(session["label"], len(session["trials"]), compressed(session))


def picked(page, name):
    return page.value(f"document.getElementById('viewer-{name}').selectedOptions[0].text")


def focus(page, name):
    page.value(f"document.getElementById('viewer-{name}').focus()")


def text_of(page, name):
    return page.value(f"document.getElementById('viewer-{name}').textContent")


@pytest.mark.slow
@pytest.mark.parametrize("width_px", [1280, 360])
def test_a_reader_picks_and_plays_a_trial_by_keyboard(page, bandit, saccade, tmp_path, width_px):
    sessions = [review_session(session.folder).viewed for session in (bandit, saccade)]
    report = report_of(sessions, tmp_path)
    page.open(report, width_px)
    focus(page, "session")
    page.press("ArrowDown")
    page.await_load(report)
    episodes = saccade.episodes("saccade")
    aborted = [episode for episode in episodes if episode.result["aborted"]]
    assert page.value("document.getElementById('viewer-trial').length") == len(episodes)
    page.press("Tab", "Home")
    reason = aborted[0].result["abort_reason"].replace("_", " ")
    assert text_of(page, "note").endswith(f"Aborted: {reason}.")

    done = next(episode for episode in episodes if not episode.result["aborted"])
    page.press(*["ArrowDown"] * len(aborted))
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


def test_going_back_shows_the_trial_that_the_controls_name(page, bandit, saccade, tmp_path):
    report = report_of([review_session(s.folder).viewed for s in (bandit, saccade)], tmp_path)
    page.open(report)
    focus(page, "session")
    page.press("ArrowDown")
    page.await_load(report)
    page.press("Tab", "End")
    trial, picture = picked(page, "trial"), "document.getElementById('viewer-screen').innerHTML"
    drawn = page.value(picture)
    page.click("a[href='results.json']")
    page.await_load(tmp_path / "results.json")
    page.go_back()
    page.await_load(report)
    assert (picked(page, "session"), picked(page, "trial")) == ("007, saccade visit 1", trial)
    assert text_of(page, "note").startswith(f"007, saccade visit 1, trial {trial}.")
    assert page.value(picture) == drawn

    page.click(".card a")
    page.value("new Promise(done => addEventListener('hashchange', done) || setTimeout(done, 500))")
    page.await_load(report)
    assert text_of(page, "note").startswith("007, bandit visit 1, trial")


def test_a_bandit_trial_marks_its_choice_and_rewards_and_fades_the_earlier_path(
    page, bandit, tmp_path
):
    session = unpacked(review_session(bandit.folder).viewed)
    episode, trial = bandit.episodes("bandit")[0], session["trials"][0]
    trial["gaze"] = [0, 10, 10, 4, 20, 20, trial["fading"] + 4, 30, 30]
    page.open(report_of([repacked(session)], tmp_path))
    assert f"A reward was {bandit.info.cell.reward_colour}." in text_of(page, "note")
    labels = page.value(
        "[...document.querySelectorAll('#viewer text[font-style]')]"
        ".map(text => [text.textContent, text.x.baseVal[0].value < 960 ? 'left' : 'right'])"
    )
    outcomes = ["rewarded" if reward else "unrewarded" for reward in episode.plan["rewards"]]
    expected = [["chosen", episode.result["choice"]], [outcomes[0], "left"], [outcomes[1], "right"]]
    assert sorted(labels) == sorted(expected)
    paths = "['earlier', 'gaze'].map(name => document.querySelector(`.${name}`).getAttribute('d'))"
    assert page.value(paths) == ["M10 10L20 20", "M20 20L30 30"]


def test_a_users_text_stays_text(page, bandit, tmp_path):
    session = unpacked(review_session(bandit.folder).viewed)
    session["label"] = HOSTILE
    session["things"] = [[*thing[:-1], HOSTILE] for thing in session["things"]]
    page.open(report_of([repacked(session)], tmp_path))
    assert text_of(page, "session") == HOSTILE
    assert text_of(page, "screen") == HOSTILE * 5
    assert page.value("[document.title, document.images.length]") == ["Study", 0]


VIEWER_TOP = "Math.round(document.getElementById('viewer').getBoundingClientRect().top)"
SETTLE = "new Promise(done => setTimeout(() => requestAnimationFrame(done), 100))"


def long_report_of(session, out):
    """The viewer lies several screens below the card that links to it."""
    cards = Cards([Card("", [], {}, [session.label])])
    filler = [Paragraph("text")] * 80
    return write_report(out, "Study", [Section("", [cards, *filler, Viewer([session]), *filler])])


def test_a_cards_link_works_every_time_and_back_returns_to_where_the_reader_was(
    page, bandit, tmp_path
):
    report = long_report_of(review_session(bandit.folder).viewed, tmp_path)
    page.open(report)
    for _ in range(2):
        page.value("scrollTo(0, 0)")
        page.click(".card a")
        page.value(SETTLE)
        page.await_load(report)
        assert 0 <= page.value(VIEWER_TOP) < 100
    page.value("scrollTo(0, 300)")
    page.value(SETTLE)
    page.click("a[href='results.json']")
    page.await_load(tmp_path / "results.json")
    page.go_back()
    page.await_load(report)
    page.value(SETTLE)
    assert page.value("scrollY") == 300


def test_the_address_names_a_trial_by_its_number_and_attempt(page, bandit, tmp_path):
    session = unpacked(review_session(bandit.folder).viewed)
    labels = ["1 (practice)", "2 (interrupted)", "2", "3"]
    session["trials"] = [{**session["trials"][0], "label": label} for label in labels]
    session["label"] = "s"
    report = report_of([repacked(session)], tmp_path)
    page.open(report)
    for place, label in (("trial=3", "3"), ("trial=1", labels[0]), ("trial=2&attempt=2", "2")):
        page.value(f"location.hash = 'session=s&{place}'")
        page.value(SETTLE)
        page.await_load(report)
        assert picked(page, "trial") == label
    focus(page, "trial")
    page.press("ArrowDown")
    assert page.value("location.hash") == "#session=s&trial=3"
