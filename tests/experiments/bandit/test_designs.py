"""Sessions of designs other than the paper's, played by the synthetic participant."""

from decimal import Decimal

import numpy as np
import pytest

from gazebias.analysis.bandit.quality import BANDIT_QUALITY
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.visit.cohort import simulate_cohort
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.bandit.records import Choice
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.cohort.register import Register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import Comprehension
from gazebias.sessions.tables import read_trials
from gazebias.stimuli.scene import Phase, Text
from support.studies import command
from support.visits import trials_csv, visit

STEADY = ("bandit.main_trials=16", "synthetic.gaze_loss_probability=0")
FRAME_MS = 17


def play(folder, *changes, task="bandit", react=None, **options):
    """The session, its main trials, and the text of each page."""
    pages = []

    def watch(scene, person, at_ms):
        if scene.phase in (Phase.PAGE, Phase.QUESTION):
            pages.append(
                next(i.stimulus.words for i in scene.items if isinstance(i.stimulus, Text))
            )
        if react:
            react(scene, person, at_ms)

    session = visit(folder, task, *STEADY, *changes, on_scene=watch, **options)
    replay = replay_session(session)
    assert (replay.differences, replay.confirmed > 0) == ([], True)
    read_trials(session.folder / "trials.csv")
    return session, trials_csv(session).query("practice == 0"), pages


def chosen_and_other(trials, column="reward"):
    both = trials[[f"left_{column}", f"right_{column}"]].to_numpy()
    return np.where((trials.choice == "left").to_numpy()[:, None], both, both[:, ::-1]).T


def main_episodes(session):
    return [e for e in session.episodes("bandit") if e.result and not e.plan["practice"]]


def test_each_block_has_its_condition_its_own_symbols_and_its_rule_told(tmp_path):
    conditions = "bandit.conditions={both: {}, own: {feedback: partial, feedback_ms: 900}}"
    session, trials, pages = play(tmp_path, "bandit.blocks=4", conditions)
    order = trials.groupby("block").condition.first().tolist()
    assert order == 2 * list(session.info.cell.conditions["bandit"])
    symbols = trials.melt("block", ["left", "right"])
    assert symbols.groupby("value").block.nunique().max() == 1
    chosen, other = chosen_and_other(trials)
    is_partial = (trials.condition == "own").to_numpy()
    assert not np.isnan(chosen).any()
    assert (np.isnan(other) == is_partial).all()
    assert (trials.feedback_ms == np.where(is_partial, 900, 3000)).all()
    for episode, partial in zip(main_episodes(session), is_partial, strict=True):
        *_, outcomes, end = episode.flips
        assert [i.kind for i in outcomes.drawn].count("box") == 2 - partial
        assert end.flip_ms - outcomes.flip_ms == pytest.approx(
            900 if partial else 3000, abs=FRAME_MS
        )
    told = ["only what your chosen" in page for page in pages if page.startswith("Block")]
    assert told == [name == "own" for name in order]
    assert not any("The other box shows what you would have won" in page for page in pages)


def test_a_forced_trial_takes_only_its_own_key(tmp_path):
    def press_both(scene, person, at_ms):
        if scene.phase == Phase.CHOICE:
            person.presses.clear()
            person.press("left", at_ms + 300)
            person.press("right", at_ms + 500)

    session, trials, pages = play(tmp_path, "bandit.forced_share=0.5", react=press_both)
    wanted = [plan.forced or "left" for plan in session.info.schedule if not plan.practice]
    assert trials.choice.tolist() == wanted
    assert (trials.forced.sum(), wanted.count("right")) == (8, 4)
    assert any("black frame" in page for page in pages)


@pytest.mark.parametrize("start", [8, 20])
def test_losses_and_misses_are_paid_and_never_touch_the_fee(tmp_path, start):
    offers = []

    def miss_some(scene, person, _):
        offers.extend([scene] * (scene.phase == Phase.CHOICE))
        if scene.phase == Phase.CHOICE and len(offers) % 5 == 0:
            person.presses.clear()

    changes = "bandit.outcomes=[-1,0]", "bandit.response_deadline_ms=2000"
    paid = f"payment.starting_points={start}", "payment.pay_per_reward=0.05"
    session, trials, _ = play(
        tmp_path, *changes, *paid, "bandit.no_feedback_share=0", react=miss_some
    )
    missed = trials[trials.choice.isna()]
    assert len(missed) >= 3
    assert missed[["left_reward", "right_reward", "rt_ms"]].isna().all(axis=None)
    chosen, _ = chosen_and_other(trials.dropna(subset="choice"))
    assert set(chosen) == {-1, 0}
    points = max(0, start + int(chosen.sum()) - len(missed))
    assert pay_for(session).total == 10 + points * Decimal("0.05")
    written = {i.value for e in main_episodes(session) for f in e.flips for i in f.drawn}
    assert {"\N{MINUS SIGN}1", "0", "Too slow."} <= written


def test_trials_without_feedback_show_nothing_and_are_paid(tmp_path):
    session, trials, _ = play(tmp_path, "bandit.no_feedback_share=0.25")
    assert trials[["left_reward", "right_reward"]].isna().sum().tolist() == [4, 4]
    plans = [plan for plan in session.info.schedule if not plan.practice]
    won = sum(p.rewards[side == "right"] for p, side in zip(plans, trials.choice, strict=True))
    assert pay_for(session).rewards == won


def test_an_outcome_shows_only_while_gaze_is_in_its_box(tmp_path):
    session, trials, _ = play(tmp_path, "bandit.reveal=gaze")
    for side in ("left", "right"):
        assert trials[f"{side}_reward"].isna().equals(trials[f"{side}_shown_ms"] == 0)
        shown_share = trials[f"{side}_shown_ms"] / 3000
        assert trials[f"{side}_dwell"].between(shown_share - 0.03, shown_share + 0.001).all()
    assert 0 < trials[["left_reward", "right_reward"]].isna().sum().sum() < len(trials)
    for episode in main_episodes(session):
        samples = session.samples(episode)
        for flip in (flip for flip in episode.flips if flip.phase in ("outcomes", "reveal")):
            x_px = samples["x_px"][flip.samples_seen - 1]
            boxes = [i for i in flip.drawn if i.kind in ("box", "cover")]
            inside = [abs(x_px - i.x_px) <= i.width_px / 2 for i in boxes]
            assert [i.kind == "box" for i in boxes] == inside


@pytest.mark.parametrize("reveal", ["timed", "timed_by_choice"])
def test_timed_outcomes_show_one_after_the_other_for_their_times(tmp_path, reveal):
    session, trials, _ = play(tmp_path, f"bandit.reveal={reveal}", "bandit.reveal_ms=[500,1500]")
    assert (set(trials["reveal"]), set(trials["feedback"])) == ({reveal}, {"complete"})
    shown_ms = chosen_and_other(trials, "shown_ms")
    assert np.abs(np.sort(shown_ms, axis=0).T - [500, 1500]).max() <= FRAME_MS
    assert (shown_ms[0] < shown_ms[1]).sum() == (8 if reveal == "timed" else 16)
    dwell_ms = 3000 * chosen_and_other(trials, "dwell")
    assert ((dwell_ms > shown_ms / 2) & (dwell_ms <= shown_ms)).all()
    assert sum(e.plan["reveals_chosen_first"] for e in main_episodes(session)) == 8


def test_a_rating_follows_each_free_choice_and_survives_a_pause(tmp_path):
    console, holds = OperatorConsole(), []

    def react(scene, person, at_ms):
        if scene.phase == Phase.RATING:
            is_top = scene.items[-1].stimulus.line_px > scene.items[-2].stimulus.line_px
            person.presses.clear()
            person.press("space" if is_top else "right", at_ms + 200)
        if scene.phase == Phase.HOLD:
            holds.append(scene)
            console.request = Request.PAUSE if len(holds) % 4 == 0 else None

    changes = "bandit.confidence_levels=5", "bandit.forced_share=0.25"
    session, trials, _ = play(tmp_path, *changes, react=react, console=console)
    assert trials.confidence.fillna(0).tolist() == (5 - 5 * trials.forced).tolist()
    assert len(session.all(Choice)) > len(session.info.schedule)


def test_a_second_visit_has_the_other_condition_and_new_symbols(tmp_path):
    changes = "bandit.visits=2", "bandit.conditions_by=visit", "payment.starting_points=16"
    changes += ("bandit.conditions={win: {}, lose: {outcomes: [-1, 0]}}",)
    first, second = (play(tmp_path, *changes, visit=number)[1] for number in (1, 2))
    assert {*first.condition, *second.condition} == {"win", "lose"}
    assert first.condition.nunique() == second.condition.nunique() == 1
    assert not {*first.left} & {*second.left}
    assert {*first.protocol} == {*second.protocol}


def test_saccade_blocks_follow_their_conditions(tmp_path):
    hard = "{match_probability: 0.6, viewing_ms: 400, patch: {contrast_levels: 40}}"
    changes = f"saccade.conditions={{easy: {{}}, hard: {hard}}}"
    session, trials, pages = play(tmp_path, changes, task="saccade")
    settings = trials.groupby("condition")[["match_probability", "contrast_levels"]].mean()
    assert settings.round(3).to_numpy().tolist() == [[0.7, 22], [0.6, 40]]
    for episode in (e for e in session.episodes("saccade") if not e.result["aborted"]):
        first, cue = episode.flips[2:4]
        wanted_ms = 400 if episode.plan["condition"] == "hard" else 250
        assert cue.flip_ms - first.flip_ms == pytest.approx(wanted_ms, abs=FRAME_MS)
    told = ["60%" in page for page in pages if page.startswith("Block")]
    assert told == [name == "hard" for name in session.info.conditions]


def test_a_group_is_recorded_and_cannot_change(tmp_path):
    groups = "groups=[patient, control]"
    _, trials, _ = play(tmp_path, groups, group="Control")
    assert set(trials.group) == {"control"}
    assert set(play(tmp_path, groups, task="saccade")[1].group) == {"control"}
    with pytest.raises(GazebiasError, match="entered in the group control, not in patient"):
        visit(tmp_path, None, groups, group="patient")
    with pytest.raises(GazebiasError, match=r"no group patinet\. Add --group patient or"):
        visit(tmp_path, "bandit", groups, participant="8", group="patinet")
    with pytest.raises(GazebiasError, match="has no groups"):
        visit(tmp_path, "bandit", participant="8", group="patient")
    with pytest.raises(GazebiasError, match="needs a group"):
        Register().person_or_newcomer("8", "real", Study(groups=["a", "b"]))
    assert "group control 1" in command(tmp_path, "status")


def test_a_cohort_is_refused_a_shift_that_applies_to_nobody(tmp_path):
    visit(tmp_path, "bandit")
    shift = "synthetic.bandit.shifts={condition: {partail: {interaction: -1}}}"
    with pytest.raises(GazebiasError, match="condition partail, which this study does not have"):
        simulate_cohort(tmp_path, "bandit", 1, overrides=[shift])


def test_a_lab_with_fixed_rates_and_its_own_pages_is_shown_no_others(tmp_path):
    own = "instructions.bandit.pages=[{text: Wähle}]", "instructions.bandit.questions=[]"
    session, *_ = play(tmp_path, "bandit.walk_step_probability=0", *own)
    assert session.all(Comprehension)[0].pages == ("Wähle",)


@pytest.mark.parametrize("reveal", ["always", "gaze", "timed"])
def test_a_brief_trial_has_no_circle_and_counts_as_no_loss_of_gaze(tmp_path, reveal):
    changes = "bandit.no_feedback_share=0.75", "bandit.no_feedback_ms=400"
    session, trials, pages = play(tmp_path, *changes, f"bandit.reveal={reveal}")
    assert any("there is no circle" in page for page in pages)
    brief = [e for e in main_episodes(session) if e.plan["feedback"] == "none"]
    assert len(brief) == 12
    for episode in brief:
        assert [flip.phase for flip in episode.flips] == ["blank", "choice", "outcomes", "blank"]
        boxes, end = episode.flips[2:]
        assert end.flip_ms - boxes.flip_ms == pytest.approx(400, abs=FRAME_MS)
        assert "drift_deg" not in episode.measures
    hidden = trials[trials.trial.isin([episode.plan["trial"] for episode in brief])]
    assert hidden[["left_reward", "right_reward"]].isna().all(axis=None)
    assert BANDIT_QUALITY.measure(session)[0] == {"gaze_lost_trials": 0}
    planned = BANDIT_QUALITY.timed_phases(brief[0], session.info.study)
    assert [phase.intended_ms for phase in planned] == [500, 400]
