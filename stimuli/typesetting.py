"""Set text in any script as an image, which the window then shows like any other stimulus.

Qt, which comes with PsychoPy, does the work that depends on the script: the order of right-to-left
text, the joining of Arabic letters, the breaking of lines that have no spaces, and the search
through the computer's fonts for a letter that the chosen font lacks. It opens no window here.
"""

import locale
import math
import re
import unicodedata
from functools import cache
from typing import NamedTuple

from PIL import Image
from PyQt6.QtCore import QLoggingCategory, QPointF, Qt
from PyQt6.QtGui import (
    QFont,
    QFontDatabase,
    QFontInfo,
    QGuiApplication,
    QImage,
    QPainter,
    QTextLayout,
    QTextOption,
)

from gazebias.sessions.settings.instructions import Instructions
from gazebias.stimuli.scene import Text

# Of Qt's platforms that need no display, only this one finds the installed fonts on Windows too.
QT_ARGUMENTS = ["gazebias", "-platform", "minimal:enable_fonts"]
# The least distance from one line to the next, in letter heights.
LINE_SPACING = 1.2
# Room around the lines, in letter heights, for accents and strokes that reach beyond them.
OVERHANG = 0.5
# Every font keeps its glyph 0 for the box that stands for a character that it lacks.
MISSING_GLYPH = 0
# Unicode promises never to assign this code, so no real font has it.
NEVER_A_CHARACTER = 0x10FFFF
# Unicode's category of marks that only steer direction or joining, and need no glyph.
INVISIBLE_FORMATTING = "Cf"
SIGNED_NUMBER = re.compile("(?<!\\w)[-+\N{MINUS SIGN}]\\d+")
KEPT_LEFT_TO_RIGHT = "\N{LEFT-TO-RIGHT ISOLATE}\\g<0>\N{POP DIRECTIONAL ISOLATE}"


class TextBlock(NamedTuple):
    """A text broken into lines. The size is that of its longest line, and of all its lines."""

    paragraphs: list[QTextLayout]
    width_px: float
    height_px: float


class Typesetter:
    """Lays out, checks and paints texts in the font and direction of a study's instructions."""

    def __init__(self, instructions: Instructions) -> None:
        _start_qt()
        self._instructions = instructions

    @property
    def has_chosen_font(self) -> bool:
        """Whether the font that the study names is installed."""
        return bool(QFontDatabase.styles(self._instructions.font))

    @property
    def font_in_use(self) -> str:
        """The study's font, or the one that the system puts in its place."""
        return QFontInfo(self._chosen_font()).family()

    def lay_out(self, text: Text) -> TextBlock:
        """Break a text into centred lines, none of which is wider than the text allows."""
        font = self._font(text)
        paragraphs = []
        width_px = height_px = 0.0
        for words in text.words.splitlines():
            # Amid right-to-left words, the sign of "+1" would otherwise move behind the digit.
            paragraph = QTextLayout(SIGNED_NUMBER.sub(KEPT_LEFT_TO_RIGHT, words), font)
            paragraph.setTextOption(self._options(words, text.is_for_operator))
            paragraph.setCacheEnabled(True)
            paragraph.beginLayout()
            while (line := paragraph.createLine()).isValid():
                line.setLineWidth(text.width_px)
                line_px = max(line.height(), LINE_SPACING * font.pixelSize())
                line.setPosition(QPointF(0, height_px + (line_px - line.height()) / 2))
                height_px += line_px
                width_px = max(width_px, line.naturalTextWidth())
            paragraph.endLayout()
            paragraphs.append(paragraph)
        return TextBlock(paragraphs, width_px, height_px)

    def missing_characters(self, text: Text) -> list[str]:
        """Return the characters of a text that no font on this computer can draw."""
        if not self._draws_a_box(text):
            return []
        return [
            character
            for character in dict.fromkeys(text.words)
            if unicodedata.category(character) != INVISIBLE_FORMATTING
            and self._draws_a_box(Text(text.width_px, text.height_px, character))
        ]

    def paint(self, text: Text, scale: float = 1) -> Image.Image:
        """Return black letters on a clear ground, with the text's centre at the image's centre.

        `scale` is the size of the real screen over that of the screen in rig.yaml. Lines break at
        the same places at every scale.
        """
        block = self.lay_out(text)
        overhang_px = OVERHANG * text.height_px
        # With even sides, an image that is centred on a pixel's corner covers whole pixels.
        width_px = 2 * math.ceil(scale * (block.width_px / 2 + overhang_px))
        height_px = 2 * math.ceil(scale * (block.height_px / 2 + overhang_px))
        canvas = QImage(width_px, height_px, QImage.Format.Format_RGBA8888_Premultiplied)
        canvas.fill(Qt.GlobalColor.transparent)
        painter = QPainter(canvas)
        painter.setPen(Qt.GlobalColor.black)
        painter.translate(width_px / 2, height_px / 2)
        painter.scale(scale, scale)
        for paragraph in block.paragraphs:
            paragraph.draw(painter, QPointF(-text.width_px / 2, -block.height_px / 2))
        painter.end()
        pixels = canvas.constBits()
        assert pixels is not None
        return Image.frombytes("RGBA", (width_px, height_px), pixels.asstring(canvas.sizeInBytes()))

    def _draws_a_box(self, text: Text) -> bool:
        # Where no font knows a whole script, Qt uses a font of boxes that claims to have anything.
        return any(
            MISSING_GLYPH in run.glyphIndexes()
            or run.rawFont().supportsCharacter(NEVER_A_CHARACTER)
            for paragraph in self.lay_out(text).paragraphs
            for run in paragraph.glyphRuns()
        )

    def _font(self, text: Text) -> QFont:
        letter_scale = 1 if text.is_for_operator else self._instructions.letter_scale
        font = self._chosen_font()
        font.setPixelSize(max(1, round(letter_scale * text.height_px)))
        return font

    def _chosen_font(self) -> QFont:
        font = QFont(self._instructions.font)
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        return font

    def _options(self, words: str, is_for_operator: bool) -> QTextOption:
        options = QTextOption(Qt.AlignmentFlag.AlignHCenter)
        options.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        options.setUseDesignMetrics(True)
        is_set_from_right = self._instructions.direction != "ltr" and not is_for_operator
        if is_set_from_right and any(map(_is_right_to_left, words)):
            options.setTextDirection(Qt.LayoutDirection.RightToLeft)
        else:
            options.setTextDirection(Qt.LayoutDirection.LayoutDirectionAuto)
        return options


def _is_right_to_left(character: str) -> bool:
    """Unicode's class R has the letters of Hebrew, and AL those of Arabic and its relatives."""
    return unicodedata.bidirectional(character) in ("R", "AL")


@cache
def _start_qt() -> object:
    """Start Qt's fonts, unless the calling program has. The cache keeps the application alive."""
    if running := QGuiApplication.instance():
        return running
    # Qt switches the process to the user's locale, in which C libraries may write 1.5 as 1,5.
    number_format = locale.setlocale(locale.LC_NUMERIC)
    # Qt would print a line for each font that it tries in vain.
    QLoggingCategory.setFilterRules("qt.text.font.*=false\nqt.qpa.fonts=false")
    QGuiApplication.setDesktopSettingsAware(False)
    application = QGuiApplication(QT_ARGUMENTS)
    locale.setlocale(locale.LC_NUMERIC, number_format)
    return application
