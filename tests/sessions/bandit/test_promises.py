"""What the bandit's participants are told holds in their trials, or the design is refused."""

import re
from collections import defaultdict
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from gazebias.sessions.bandit.briefing import Briefing
from gazebias.sessions.bandit.instructions import BanditInstructions
from gazebias.sessions.bandit.plans import draw_schedule
from gazebias.sessions.bandit.promises import false_promises, variants_as_played
from gazebias.sessions.design.allocation import block_conditions, cell_for_place
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import DESIGNS

BUILT_IN = BanditInstructions().model_dump()
OWN_PAGES = [{"text": "Wählen Sie."}]
OWN_QUESTIONS = [dict(BUILT_IN["questions"][0], text="Was heißt das?")]


def main_plans(study, place=0, seed=99):
    cell = cell_for_place(study, place)
    conditions = block_conditions(study.bandit, cell.conditions.get("bandit", ()), 1)
    return [p for p in draw_schedule(study.bandit, cell, seed, 1, conditions) if not p.practice]


def briefing(**values):
    study = Study(**values)
    return Briefing(study, main_plans(study))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"bandit": {"blocks": 2, "reverse_every_trials": 120}}, "would ever reverse"),
        ({"bandit": {"reverse_every_trials": 240}}, "would ever reverse"),
        (
            {
                "bandit": {
                    "reverse_every_trials": 20,
                    "start_reward_rates": [0.5, 0.5],
                    "walk_step_probability": 0,
                }
            },
            "would ever reverse",
        ),
        (
            {"bandit": {"blocks": 2, "conditions": {"a": {}, "b": {"reverse_every_trials": 120}}}},
            "120 in the condition b",
        ),
        ({"bandit": {"outcomes": [-1, 0]}}, "Set starting_points to 240"),
        ({"bandit": {"outcomes": [-1, 0]}, "payment": {"starting_points": 20}}, "to 240"),
        ({"bandit": {"outcomes": [-10, 1]}}, "Set starting_points to 2400"),
        (
            {
                "bandit": {
                    "conditions_by": "participant",
                    "conditions": {"win": {}, "lose": {"outcomes": [-1, 0]}},
                }
            },
            "Set starting_points",
        ),
        ({"payment": {"pay_per_reward": 0}}, "too small to change"),
        ({"payment": {"pay_per_reward": "0.001", "decimal_places": 0}}, "too small to change"),
        ({"bandit": {"forced_share": 1}}, "no choice can change"),
        ({"bandit": {"start_reward_rates": [1, 1], "walk_step_probability": 0}}, "no choice can"),
        ({"bandit": {"forced_share": 0.001}}, "forced_share is 0.001, which comes to no trial"),
        ({"bandit": {"no_feedback_share": 0.001}}, "comes to no trial"),
        ({"bandit": {"no_feedback_ms": 500}}, "every trial shows an outcome"),
        (
            {
                "bandit": {"feedback": "partial"},
                "instructions": {"bandit": {"pages": [*OWN_PAGES, BUILT_IN["pages"][1]]}},
            },
            "The other box shows",
        ),
        (
            {
                "bandit": {"walk_step_probability": 0},
                "instructions": {"bandit": {"questions": BUILT_IN["questions"][1:]}},
            },
            "chances change slowly",
        ),
    ],
)
def test_a_false_promise_is_named_and_its_settings_can_still_be_read(values, cause):
    (problem,) = false_promises(Study(**values))
    assert cause in problem


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"bandit": {"blocks": 2, "reverse_every_trials": 60}},
        {"bandit": {"blocks": 2, "reverse_every_trials": 120, "fresh_symbols": False}},
        {"bandit": {"outcomes": [-1, 1]}},
        {"bandit": {"outcomes": [-1, 0]}, "payment": {"starting_points": 240}},
        {"bandit": {"blocks": 2, "conditions": {"free": {}, "yoked": {"forced_share": 1}}}},
        {"payment": {"pay_per_reward": 0}, "instructions": {"bandit": {"pages": OWN_PAGES}}},
    ],
)
def test_a_sound_design_is_accepted(values):
    assert false_promises(Study(**values)) == []


@pytest.mark.parametrize("design", DESIGNS)
def test_the_ready_designs_are_sound(tmp_path, design):
    study, _ = load_settings(tmp_path, required=False, design=DESIGNS[design])
    assert false_promises(study) == []


def test_fixed_chances_on_a_labs_own_pages_do_not_get_the_question_on_drift():
    own = {"bandit": {"pages": OWN_PAGES}}
    questions = briefing(bandit={"walk_step_probability": 0}, instructions=own).questions
    assert not any("change" in question.all_words for question in questions)


def test_a_whole_translation_shows_the_general_texts_in_another_design():
    words = {"pages": OWN_PAGES, "general_pages": [{"text": "Allgemein."}]}
    words |= {"questions": OWN_QUESTIONS, "general_questions": [dict(OWN_QUESTIONS[0], text="?")]}
    partial = briefing(bandit={"feedback": "partial"}, instructions={"bandit": words})
    assert (partial.pages[0].text, partial.questions[0].text) == ("Allgemein.", "?")
    papers = briefing(instructions={"bandit": words})
    assert (papers.pages[0].text, papers.questions[0].text) == ("Wählen Sie.", "Was heißt das?")


def test_the_quiz_follows_a_legend_that_a_lab_has_reworded():
    told = briefing(instructions={"bandit": {"reward_label": "Win", "no_reward_label": "Nothing"}})
    assert (told.questions[0].left, told.questions[0].right) == ("Win", "Nothing")


def test_rules_of_conditions_that_a_file_mixes_are_told_of_some_trials_only():
    rows = [{"arms": (0, 1), "reward_rates": (0.2, 0.8), "condition": name} for name in "abab"]
    bandit = {"schedule_file": "own.csv", "schedule": rows, "main_trials": 4}
    pages = briefing(bandit=bandit | {"conditions": {"a": {}, "b": {"feedback": "partial"}}}).pages
    on_feedback = [line for line in pages[-1].text.splitlines() if "You see" in line]
    assert [line.startswith("On some trials: ") for line in on_feedback] == [True, True]


RULES = st.fixed_dictionaries(
    {},
    optional={
        "start_reward_rates": st.sampled_from([[0.5, 0.5], [1, 1], [0.2, 0.8], [0, 0.3, 0.9, 1]]),
        "walk_step_probability": st.sampled_from([0, 1e-12, 0.03, 0.4]),
        "reverse_every_trials": st.sampled_from([4, 12, 24]),
        "feedback": st.sampled_from(["complete", "partial", "none"]),
        "no_feedback_share": st.sampled_from([0, 0.01, 0.3, 1]),
        "forced_share": st.sampled_from([0, 0.01, 0.3, 1]),
        "outcomes": st.sampled_from([[0, 1], [-1, 0], [-1, 1], [2, 5]]),
        "reveal": st.sampled_from(["always", "gaze", "timed"]),
        "response_deadline_ms": st.just(1500),
        "confidence_levels": st.just(4),
    },
)


def rate_steps(plans):
    courses = defaultdict(list)
    for plan in plans:
        for symbol, rate in zip(plan.symbols, plan.reward_rates, strict=True):
            courses[symbol].append(rate)
    return np.abs(np.concatenate([[0], *map(np.diff, courses.values())]))


def truths(own, plans, steps):
    """Whether each phrase of the built-in texts is true of one condition's trials."""
    feedback = {plan.feedback for plan in plans}
    is_forced = [plan.forced is not None for plan in plans]
    shows_outcomes = feedback != {"none"}
    return {
        "change slowly": 0 < steps.max() <= 0.1,
        "can change quickly": steps.max() > 0 and own.walk_step_probability > 0.1,
        "always stays the same": steps.max() == 0,
        "trade chances": steps.max() > own.walk_step_probability + 1e-6,
        "what you would have won": feedback == {"complete"},
        "what both symbols gave": feedback == {"complete"},
        "You see only what": feedback == {"partial"},
        "You do not see what": feedback == {"none"},
        "On some trials a box stays grey": len(feedback) > 1,
        "there is no circle": "none" in feedback and own.no_feedback_ms is not None,
        "circle appears after every": "none" not in feedback or own.no_feedback_ms is None,
        "Every choice is your own": not any(is_forced),
        "black frame": any(is_forced),
        "Each reward adds": own.outcomes == (0, 1),
        "whether or not you look": shows_outcomes and own.reveal == "always",
        "only while you look": shows_outcomes and own.reveal == "gaze",
        "a short time only": all(plan.reveal_ms for plan in plans) and shows_outcomes,
        "Take the time that you need": own.response_deadline_ms is None,
        "within 1.5 seconds": own.response_deadline_ms == 1500,
        "you say how sure": bool(own.confidence_levels) and not all(is_forced),
        "You do not rate": not own.confidence_levels or all(is_forced),
    }


@pytest.mark.parametrize("share", [0, 0.01, 0.3, 1])
@pytest.mark.parametrize("brief_ms", [None, 400])
def test_brief_trials_are_announced_just_where_they_occur(share, brief_ms):
    conditions = {"a": {"no_feedback_share": 0}, "b": {"no_feedback_share": share}}
    study = Study(
        bandit={
            "main_trials": 24,
            "blocks": 2,
            "conditions": conditions,
            "no_feedback_ms": brief_ms,
        }
    )
    visit = main_plans(study)
    told = Briefing(study, visit)
    for name in conditions:
        plans = [plan for plan in visit if plan.condition == name]
        holds = truths(study.bandit.under(name), plans, rate_steps(plans))
        read = "".join(page.text for page in told.pages) + told.announcement(name)
        assert [phrase for phrase in holds if phrase in read and not holds[phrase]] == []
        assert ("there is no circle" in read) == holds["there is no circle"]


@pytest.mark.slow
@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    shared=RULES,
    other=st.none() | RULES,
    layout=st.sampled_from([(24, 1, True), (24, 2, True), (24, 2, False), (49, 4, True)]),
    by=st.sampled_from(["block", "participant"]),
    starting_points=st.sampled_from([0, 3, 50]),
    pay_per_reward=st.sampled_from(["0.02", "0.02", "0.02", "0"]),
    place=st.integers(0, 3),
    seed=st.integers(2, 10**6),
)
def test_whatever_is_told_holds_in_the_persons_own_trials(
    shared, other, layout, by, starting_points, pay_per_reward, place, seed
):
    bandit = shared | dict(zip(("main_trials", "blocks", "fresh_symbols"), layout, strict=True))
    if other is not None:
        bandit |= {"conditions": {"a": {}, "b": other}, "conditions_by": by}
    payment = {"starting_points": starting_points, "pay_per_reward": pay_per_reward}
    try:
        study = Study(bandit=bandit, payment=payment)
    except ValidationError:
        assume(False)
    visit = main_plans(study, place, seed)
    told, described = Briefing(study, visit), variants_as_played(study.bandit)
    opening = "\n".join([p.text for p in told.pages] + [q.all_words for q in told.questions])

    # These hold even in a design that is refused today, whose stored sessions can be resumed.
    for condition in {plan.condition for plan in visit}:
        own, plans = study.bandit.under(condition), [p for p in visit if p.condition == condition]
        steps = rate_steps(plans if study.bandit.fresh_symbols else visit)
        read = opening + told.announcement(condition)
        assert [
            p for p, is_true in truths(own, plans, steps).items() if p in read and not is_true
        ] == []
        for better, worse in re.findall(
            r"either (\S+) or (\S+) points", read.replace("\u2212", "-")
        ):
            assert (int(worse), int(better)) == own.outcomes

        methods = described[condition]
        one_trial = study.bandit.blocks / len(visit)
        forced = np.mean([plan.forced is not None for plan in plans])
        assert methods.forced_share == pytest.approx(forced, abs=one_trial / 2)
        assert (methods.forced_share > 0, methods.forced_share == 1) == (forced > 0, forced == 1)
        hidden = np.mean([plan.feedback == "none" for plan in plans])
        said_hidden = 1 if methods.feedback == "none" else methods.no_feedback_share
        assert said_hidden == pytest.approx(hidden, abs=one_trial / 2)
        if methods.reverse_every_trials or methods.walk_step_probability:
            assert steps.max() > 0
        if methods.reverse_every_trials and study.bandit.fresh_symbols:
            assert methods.reverse_every_trials < len(visit) / study.bandit.blocks
    assert (told.questions[0].left, told.questions[0].right) == (
        told.better_label,
        told.worse_label,
    )
    assert ("reward" in told.questions[0].explanation) == (told.better_label == "Reward")
    assert ("Rewards won" in told.text_for("end")) == ("points" not in opening + read)

    if not false_promises(study):
        outcomes = [study.bandit.under(plan.condition).outcomes for plan in visit]
        least, most = starting_points + np.sum(outcomes, axis=0)
        assert (int(most) - max(int(least), 0)) * Decimal(pay_per_reward) >= Decimal("0.01")
        assert ("fewer than 0 points" in opening) == (least < 0)
        assert any(plan.forced is None for plan in visit)
