"""Text in any script. The fonts are Debian's fonts-dejavu-core and fonts-wqy-microhei."""

import numpy as np
import pytest

from gazebias.sessions.settings.instructions import Instructions
from gazebias.stimuli.scene import Text
from gazebias.stimuli.typesetting import Typesetter

BLOCK = "\N{FULL BLOCK}"


def ink(words, width_px=600, scale=1, **options):
    """Where the text is black, cut to its edges."""
    image = Typesetter(Instructions(**options)).paint(Text(width_px, 30, words), scale)
    return np.asarray(image.crop(image.getbbox()))[..., 3] > 127


def place_of_block(pixels):
    """The middle of the one solid block, as shares of the text's width and height."""
    solid = np.lib.stride_tricks.sliding_window_view(pixels, (12, 12)).all(axis=(2, 3))
    rows, columns = np.nonzero(solid)
    return (columns.mean() + 6) / pixels.shape[1], (rows.mean() + 6) / pixels.shape[0]


@pytest.mark.parametrize("word", ["שלום", "مرحبا"])
@pytest.mark.parametrize("direction", ["ltr", "rtl", "arabic"])
def test_a_right_to_left_paragraph_begins_at_the_top_right(word, direction):
    across, down = place_of_block(ink(" ".join([BLOCK, *[word] * 30]), direction=direction))
    assert across > 0.85
    assert down < 0.25


def test_rtl_sets_a_paragraph_from_the_right_though_it_begins_with_a_latin_word():
    words = f"A{BLOCK}A שלום שלום שלום"
    assert place_of_block(ink(words, direction="rtl"))[0] > 0.5 > place_of_block(ink(words))[0]
    assert np.array_equal(ink("Too slow.", direction="rtl"), ink("Too slow."))


def test_a_sign_stays_left_of_its_number_amid_hebrew():
    left_end = ink("שלום \N{MINUS SIGN}8", direction="rtl")[:, :10]
    assert left_end.any(axis=1).sum() < 6


def test_arabic_letters_join():
    assert ink("سلسلة").any(axis=0).mean() > 0.95 > ink("س\u200cل\u200cس\u200cل").any(axis=0).mean()


@pytest.mark.parametrize("words", ["每一轮你会看到两个符号。" * 6, "Donaudampfschiff" * 8])
def test_a_text_without_spaces_is_broken_into_lines(words):
    height_px, width_px = ink(words).shape
    assert 500 < width_px <= 600
    assert height_px > 90


def test_a_character_that_no_font_has_is_named():
    typesetter = Typesetter(Instructions())
    unassigned = "\u0378"
    assert typesetter.missing_characters(Text(600, 30, f"ab {unassigned} c")) == [unassigned]
    drawable = "Größe ← \N{MINUS SIGN}1\t\u200f" + " שלום مرحبا " + "\n\n符号"
    assert typesetter.missing_characters(Text(600, 30, drawable)) == []


def test_a_smaller_screen_keeps_the_line_breaks():
    words = "The chances change slowly over time. " * 5
    assert 2 * np.array(ink(words, scale=0.5).shape) == pytest.approx(ink(words).shape, abs=4)
