"""Read everything that a session would tell its participant, before it is stored or shown.

A session is refused if its design makes a false promise, if one of its pages does not fit the
screen, or if no font on this computer has one of its letters. The operator is told of a font that
is not installed, and of English that is left in a translated study.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import combinations
from typing import TYPE_CHECKING

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.operator_console import Tell
from gazebias.experiments.engine.wording import page_scene
from gazebias.experiments.tasks import TASKS
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.sessions.design.allocation import block_conditions, cell_for_place
from gazebias.sessions.design.promises import require_true_promises
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.instructions import KEY_SIGNS, Instructions
from gazebias.sessions.settings.pages import NAME_IN_BRACES, is_reworded, texts_in
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.records import SessionInfo
from gazebias.stimuli.geometry import Rectangle, Screen
from gazebias.stimuli.scene import Phase, Placed, Scene, Text

if TYPE_CHECKING:
    from gazebias.stimuli.typesetting import Typesetter

QUOTED_CHARACTERS = 40
MAX_CHARACTERS_NAMED = 6
MISFIT_REMEDY = (
    "Shorten such a text or split it into two pages, under instructions in study.yaml, or lower "
    "instructions.letter_scale, which leaves the protocol as it is."
)
# A first page that has none of these words is taken to be in another language.
COMMON_ENGLISH = re.compile(r"\b(the|you|your|and|this)\b", re.IGNORECASE)


def proofread_new_session(request: VisitRequest, info: SessionInfo, tell: Tell) -> None:
    """Raise an error if a session must not start. A headless one draws no pages to check."""
    design = info.study
    if info.tracker == "mouse":
        # A mouse run is shortened. What has to be sound is the design that it is a trial of.
        design, _ = load_settings(request.study_folder, request.overrides, request.seed)
    require_true_promises(design, [info.task], may_have_begun=info.source == "real")
    if not request.headless and (misfits := proofread_pages(info, tell)):
        raise GazebiasError("\n".join([*misfits, MISFIT_REMEDY]))


def proofread_resumed_session(request: VisitRequest, info: SessionInfo, tell: Tell) -> None:
    """Check a stored session's pages on this computer.

    Its texts can no longer be changed, so a page that does not fit is no reason to refuse it.
    """
    if not request.headless:
        for misfit in proofread_pages(info, tell):
            tell(f"{misfit} Be ready to read it out.")


def page_problems(study: Study, rig: Rig) -> list[str]:
    """Return why this computer could not show the pages of the study's first participant."""
    try:
        misfits = [
            misfit
            for task in study.tasks
            for misfit in proofread_pages(first_session(study, rig, task), lambda _: None)
        ]
    except GazebiasError as error:
        return [str(error)]
    return [*misfits, MISFIT_REMEDY] if misfits else []


def first_session(study: Study, rig: Rig, task: Task) -> SessionInfo:
    """Describe a session like the first participant's, which is never run or stored."""
    cell = cell_for_place(study, 0)
    conditions = block_conditions(study.of_task(task), cell.conditions.get(task, ()), visit=1)
    info = SessionInfo(
        id="",
        participant="",
        task=task,
        visit=1,
        source="synthetic",
        tracker="synthetic",
        created=datetime.now().astimezone(),
        seed=study.seed,
        cell=cell,
        study=study,
        rig=rig,
        conditions=conditions,
        versions={},
    )
    return info.model_copy(update={"schedule": TASKS[task].schedule(info)})


def proofread_pages(info: SessionInfo, tell: Tell) -> list[str]:
    """Return a sentence for each page that does not fit. Raise an error for missing letters."""
    instructions = info.study.instructions
    typesetter = _typesetter(instructions)
    pages = every_page(info)
    texts = list(dict.fromkeys(text for page in pages for text in _texts_of(page)))
    _require_letters(typesetter, texts)
    if is_reworded(instructions, "font") and not typesetter.has_chosen_font:
        tell(
            f"The font {instructions.font} is not installed, so pages are set in "
            f"{typesetter.font_in_use}. Install it, or correct instructions.font."
        )
    is_in_other_language = instructions.is_translated or not COMMON_ENGLISH.search(texts[0].words)
    if is_in_other_language and (english := _left_in_english(info, texts)):
        tell(f"The participant will read these texts in English: {', '.join(english)}.")
    if any(KEY_SIGNS["space"] in text.words for text in texts):
        tell(
            f"Pages show the space bar as {KEY_SIGNS['space']}. Tell the participant so, or give "
            "its name in your language as instructions.key_names.space."
        )
    screen = Screen.of(info.rig.screen)
    misfits = (misfit for page in pages for misfit in _misfits(typesetter, page, screen))
    return list(dict.fromkeys(misfits))


def every_page(info: SessionInfo) -> list[Scene]:
    """Return each scene in which a session can show its participant words."""
    context = Context(info, 1000 / info.rig.screen.refresh_hz, info.rig.room.sound)
    words = info.study.instructions
    return [
        *TASKS[info.task].every_page(context),
        page_scene(context, words.look_at_dot),
        page_scene(context, words.resuming),
        Scene(Phase.MENU, (context.text(words.paused, down=0.25),)),
    ]


def _typesetter(instructions: Instructions) -> "Typesetter":
    try:
        from gazebias.stimuli.typesetting import Typesetter
    except ImportError as error:
        raise GazebiasError(
            f"Qt, which sets the pages' text, cannot be loaded ({error}). On Debian, install "
            "libegl1, libgl1, libglib2.0-0, libdbus-1-3, libxkbcommon0 and libfontconfig1. A dry "
            "run with --tracker synthetic --headless needs none of them."
        ) from None
    return Typesetter(instructions)


def _texts_of(page: Scene) -> list[Text]:
    return [item.stimulus for item in page.items if isinstance(item.stimulus, Text)]


def _require_letters(typesetter: "Typesetter", texts: Sequence[Text]) -> None:
    for text in texts:
        if missing := typesetter.missing_characters(text):
            named = ", ".join(
                f"{character} (U+{ord(character):04X})"
                for character in missing[:MAX_CHARACTERS_NAMED]
            )
            raise GazebiasError(
                f"No font on this computer can draw {named} in the text {_quoted(text)}, so the "
                "participant would see empty boxes. Install a font for this script, such as one "
                "of the Noto family, or take the characters out of instructions in study.yaml."
            )


def _misfits(typesetter: "Typesetter", page: Scene, screen: Screen) -> Iterator[str]:
    """Name each text of a page that leaves the screen, or runs into something else on it."""

    def area_of(item: Placed) -> Rectangle:
        if not isinstance(item.stimulus, Text):
            return item.area
        block = typesetter.lay_out(item.stimulus)
        return Rectangle.around(item.centre, round(block.width_px), round(block.height_px))

    areas = {item: area_of(item) for item in page.items}
    crowded = [item for item, area in areas.items() if not screen.holds(area)]
    for first, second in combinations(areas, 2):
        if areas[first].overlaps(areas[second]):
            crowded += [first, second]
    texts = [item.stimulus for item in crowded if isinstance(item.stimulus, Text)]
    if texts:
        longest = max(texts, key=lambda text: len(text.words))
        yield (
            f"The text {_quoted(longest)} does not fit its place on a screen of "
            f"{screen.width_px} x {screen.height_px} px."
        )


def _left_in_english(info: SessionInfo, texts: Sequence[Text]) -> list[str]:
    """Return the names of the settings whose built-in wording stands on one of the pages."""
    shown = "\n".join(text.words for text in texts)
    built_in = Instructions()
    candidates = [
        *texts_in(getattr(built_in, info.task), f"instructions.{info.task}"),
        *((f"instructions.{name}", value) for name, value in built_in if isinstance(value, str)),
    ]
    names = []
    for name, template in candidates:
        # Splitting leaves the fixed words at the even places, and the names in braces at the odd.
        pattern = ".+?".join(map(re.escape, NAME_IN_BRACES.split(template)[::2]))
        if re.search(rf"(?<!\w){pattern}(?!\w)", shown):
            names.append(name)
    return list(dict.fromkeys(names))


def _quoted(text: Text) -> str:
    """Return the start of a text, by which the operator can find it in study.yaml."""
    start, *rest = textwrap.wrap(text.words, QUOTED_CHARACTERS) or [""]
    return f'"{start}..."' if rest else f'"{start}"'
