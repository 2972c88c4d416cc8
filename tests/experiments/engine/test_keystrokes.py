"""Which presses may be part of a text."""

import pytest

from gazebias.experiments.engine.keystrokes import TypingWatch
from gazebias.sessions.storage.records import KeyPress


@pytest.mark.parametrize(
    ("names", "slips", "is_typed"),
    [
        (("f", "j", "f", "space"), 0, False),
        (("d", "f"), 1, False),
        (("d", "f"), 0, True),
        (("s", "d", "f"), 1, True),
        (("i", "s", "space"), 1, True),
        (("i", "s", "left"), 0, False),
    ],
    ids=["a quick rating", "a slip", "no slip allowed", "a word", "its space", "an arrow"],
)
def test_the_last_press_in_the_tasks_window(names, slips, is_typed):
    watch = TypingWatch(task_keys=("f", "j", "space"))
    presses = [KeyPress(name, 200 * index) for index, name in enumerate(names)]
    for press in presses:
        watch.add(press, has_focus=True)
    assert watch.is_typed(presses[-1], slips) == is_typed
