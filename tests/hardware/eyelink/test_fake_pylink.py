"""The fake is held to the installed packages by inspection alone. Nothing here connects."""

import ast
import inspect
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from gazebias.hardware import eyelink
from gazebias.hardware.eyelink.link import CALLBACKS
from support import fake_pylink
from support.fake_pylink_host import Host

FAKE = fake_pylink.pylink_module(Host())
# What the fake needs for its own work.
NOT_PYLINKS = {"graphics", "current", "ask_for_keys"}
HOSTS_SIDE = {"deliver_message", "deliver_samples", "repeat_last_sample", "lose_data_before"}


@pytest.fixture(scope="module")
def pylink():
    return pytest.importorskip("pylink")


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def parameters(function):
    """In lower case, from the signature or, for a C function, from its docstring's first line."""
    if inspect.isfunction(function):
        names = inspect.signature(function).parameters
    else:
        listed = re.match(rf"\s*{function.__name__}\((.*?)\)", function.__doc__)[1]
        names = re.findall(r"(?:^|,)\s*(\w+)", listed)
    return [name.lower() for name in names if name != "self"]


def test_names_and_constants_are_pylinks(pylink):
    assert public(FAKE) - NOT_PYLINKS <= public(pylink)
    assert {name: getattr(pylink, name) for name in fake_pylink.CONSTANTS} == fake_pylink.CONSTANTS


def test_signatures_are_pylinks(pylink):
    pairs = [
        (getattr(FAKE, name), getattr(pylink, name))
        for name in public(FAKE) - NOT_PYLINKS
        if inspect.isfunction(getattr(FAKE, name))
    ]
    for name in ("EyeLink", "Sample", "SampleData", "MessageEvent", "KeyInput"):
        fake, real = getattr(fake_pylink, name), getattr(pylink.tracker, name, pylink.EyeLink)
        pairs += [(getattr(fake, m), getattr(real, m)) for m in public(fake) - HOSTS_SIDE]
    pairs += [(FAKE.EyeLink.__init__, pylink.EyeLink.__init__)]
    pairs += [(FAKE.KeyInput.__init__, pylink.KeyInput.__init__)]
    assert len(pairs) > 35
    for fake, real in pairs:
        assert parameters(fake) == parameters(real), real


def test_the_adapter_makes_every_call_of_the_fake_and_no_other():
    sources = [path.read_text("utf-8") for path in Path(eyelink.__file__).parent.glob("*.py")]
    named = set(re.findall(r'(?:call|require|refusal)\("(\w+)"', "".join(sources)))
    assert named | {"EyeLink"} == set(fake_pylink.CALLS)


def test_every_callback_of_pylink_is_guarded(pylink):
    # draw_cross_hair is called by the graphics themselves, inside draw_image_line.
    assert set(CALLBACKS) == public(pylink.EyeLinkCustomDisplay) - {"draw_cross_hair"}


def test_the_fake_graphics_have_the_vendors_names(pylink):
    """From its source, because importing it needs a display."""
    fake = fake_pylink.EyeLinkCoreGraphicsPsychoPy
    source = Path(find_spec(fake.__name__).origin).with_name(f"{fake.__name__}.py")
    methods = {
        node.name: [argument.arg.lower() for argument in node.args.args[1:]]
        for node in ast.walk(ast.parse(source.read_bytes()))
        if isinstance(node, ast.FunctionDef)
    }
    assert public(fake) <= set(methods)
    assert parameters(fake.__init__) == methods["__init__"]
