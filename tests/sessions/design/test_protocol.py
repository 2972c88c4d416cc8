"""A study keeps its protocol hash in every release."""

from pathlib import Path
from typing import Annotated

import pandas as pd
import pytest
from pydantic import Field

from gazebias.sessions.design.protocol import protocol_hash, protocol_of
from gazebias.sessions.saccade.settings import SaccadeSettings
from gazebias.sessions.session import read_info
from gazebias.sessions.settings.base import FirstDefault, Settings
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.pages import Page

STORED = Path(__file__).parents[2] / "stored"
STUDY = STORED / "format-1"
# As release 0.3.1 hashed them.
CHANGED = [
    (
        "bandit",
        ["instructions.bandit.pages=[{text: Wähle}]", "payment.fee_per_visit=12.50"],
        "pc086219e",
    ),
    (
        "bandit",
        ["bandit.start_reward_rates=[0.1,0.4,0.6,0.9]", "gaze.min_blink_ms=30"],
        "pf0bf464e",
    ),
    (
        "saccade",
        [
            "saccade.patch.contrast_levels=40",
            "trigger.settle_ms=60",
            "saccade.strength_calibration.enabled=true",
        ],
        "p0a8b1bd9",
    ),
    (
        "saccade",
        [
            "instructions.saccade.questions="
            "[{text: Q, left: L, right: R, answer: left, explanation: E}]"
        ],
        "p2ceb4d19",
    ),
]


def stored_info(task, *overrides):
    info = read_info(STUDY / f"data/synthetic/sub-007/{task}-1")
    return info.model_copy(update={"study": load_settings(STUDY, overrides)[0]})


@pytest.mark.parametrize(
    "table", sorted(STORED.rglob("trials.csv")), ids=lambda path: str(path.relative_to(STORED))
)
def test_stored_sessions_keep_their_hash(table):
    info = read_info(table.parent)
    advice = f"A changed default needs a FirstDefault. Look among {list(protocol_of(info))}."
    assert {protocol_hash(info)} == set(pd.read_csv(table)["protocol"]), advice


@pytest.mark.parametrize(("task", "overrides", "released"), CHANGED)
def test_a_labs_own_settings_keep_their_hash(task, overrides, released):
    assert protocol_hash(stored_info(task, *overrides)) == released


class Extra(Settings):
    size: int = 1


class LaterSaccadeSettings(SaccadeSettings):
    number: int = 3
    group: Extra = Extra()
    named: dict[str, Extra] = Field(default_factory=dict)
    hint_ms: Annotated[float, FirstDefault(1200)] = 900


def with_later_settings(**values):
    info = stored_info("saccade")
    saccade = LaterSaccadeSettings(**info.study.saccade.model_dump() | values)
    return info.model_copy(update={"study": info.study.model_copy(update={"saccade": saccade})})


def test_new_settings_and_a_changed_default_leave_the_hash():
    assert protocol_hash(with_later_settings()) == protocol_hash(stored_info("saccade"))


@pytest.mark.parametrize(
    ("values", "covered"),
    [
        ({"number": 4}, {"saccade.number": 4}),
        ({"group": {"size": 2}}, {"saccade.group.size": 2}),
        ({"named": {"a": {}, "b": {"size": 2}}}, {"saccade.named": {"a": {}, "b": {"size": 2}}}),
        ({"hint_ms": 900}, {"saccade.hint_ms": 900}),
    ],
)
def test_using_a_new_setting_or_default_is_a_new_protocol(values, covered):
    before = protocol_of(stored_info("saccade"))
    assert protocol_of(with_later_settings(**values)) == before | covered


def test_a_new_setting_of_a_page_leaves_the_hash_of_a_labs_own_pages():
    class LaterPage(Page):
        seconds: float = 0

    task, overrides, released = CHANGED[0]
    info = stored_info(task, *overrides)
    words = info.study.instructions.bandit

    class LaterWords(type(words)):
        pages: tuple[LaterPage, ...]

    later = info.study.instructions.model_copy(update={"bandit": LaterWords(**words.model_dump())})
    study = info.study.model_copy(update={"instructions": later})
    assert protocol_hash(info.model_copy(update={"study": study})) == released
