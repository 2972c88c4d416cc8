from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gazebias.experiments.tasks import screen_problems
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.settings import PatchSettings
from gazebias.sessions.settings.rig import ScreenSettings
from gazebias.sessions.settings.study import Study
from gazebias.stimuli.geometry import Rectangle, Screen
from gazebias.stimuli.lattice import Lattice
from gazebias.stimuli.noise import patch_levels, radii
from gazebias.stimuli.painter import Painter
from gazebias.stimuli.scene import Patch
from gazebias.stimuli.symbols import SHAPES, built_in_symbol, own_symbol_png
from gazebias.stimuli.tones import Tone
from support.spectra import lean, peak_cycles_per_deg, rice_mode

PAPER_SCREEN = Screen.of(ScreenSettings())
seeds = st.integers(0, 2**32 - 1)


def levels(seed, orientation=1, settings=None):
    return patch_levels(Patch(120, 120, orientation, 0.8, seed), settings or PatchSettings())


def test_the_default_screen_is_the_papers():
    assert PAPER_SCREEN.px_per_deg == pytest.approx(57.7, abs=0.05)
    assert PAPER_SCREEN.whole_px(2.08) == 120


def test_lean_reads_a_drawn_slash_as_clockwise():
    assert lean(np.fliplr(np.eye(9))) == 1
    assert lean(np.eye(9)) == -1


@given(seeds, st.sampled_from([-1, 1]))
def test_a_patch_leans_as_labelled_and_is_regenerable(seed, orientation):
    patch = levels(seed, orientation)
    assert lean(patch) == orientation
    assert np.array_equal(patch, levels(seed, orientation))
    assert np.abs(patch - 127).max() == pytest.approx(22)


def test_a_patch_is_an_annulus():
    spread = np.std([levels(seed) for seed in range(60)], axis=0)
    radius = radii(120)
    ring = spread[(radius > 0.3) & (radius < 0.4)].mean()
    assert spread[radius < 0.06].mean() < 0.05 * ring
    assert spread[radius > 0.97].mean() < 0.05 * ring


@pytest.mark.parametrize(("nu", "sigma"), [(6.9, 3.45), (4.0, 1.0), (12.0, 2.0)])
def test_the_spectrum_follows_the_settings(nu, sigma):
    settings = PatchSettings(frequency_cycles_per_deg=nu, frequency_spread_cycles_per_deg=sigma)
    patches = [levels(seed, settings=settings) for seed in range(30)]
    assert peak_cycles_per_deg(patches, 120 / 2.08) == pytest.approx(rice_mode(nu, sigma), abs=0.3)


@pytest.mark.parametrize("gamma", [1.0, 2.2, 2.6])
def test_the_screen_turns_painted_pixels_back_into_the_wanted_luminance(gamma):
    pixels = np.asarray(Painter(gamma, PatchSettings()).paint(Patch(120, 120, 1, 0.8, 5)))
    assert np.abs(255 * (pixels[..., 0] / 255) ** gamma - levels(5)).max() < 1


def test_symbols_have_equal_ink_and_differ():
    inks = [np.asarray(built_in_symbol(name, 200))[..., 3] / 255 for name in SHAPES]
    assert len(inks) == 6
    assert np.ptp([ink.sum() for ink in inks]) < 0.01 * inks[0].sum()
    assert not any(ink[[0, -1]].any() or ink[:, [0, -1]].any() for ink in inks)
    for one, other in combinations(inks, 2):
        assert np.minimum(one, other).sum() < 2 / 3 * one.sum()


def test_a_labs_own_symbol_keeps_its_shape(tmp_path):
    Image.new("RGB", (400, 100), "red").save(tmp_path / "wide.jpg")
    (tmp_path / "fitted.png").write_bytes(own_symbol_png(tmp_path / "wide.jpg", 200))
    with Image.open(tmp_path / "fitted.png") as fitted:
        assert (fitted.size, fitted.getbbox()) == ((200, 200), (0, 75, 200, 125))
    with pytest.raises(GazebiasError, match=r"missing\.png .*symbol_images"):
        own_symbol_png(tmp_path / "missing.png", 200)


@pytest.mark.parametrize("saccades", [1, 3, 5])
def test_every_path_through_the_lattice_stays_on_screen_and_off_used_spots(saccades):
    lattice = Lattice(PAPER_SCREEN, 2.88, 120, saccades)
    assert lattice.fits
    positions, visited = {(lattice.start, ())}, set()
    while positions:
        position, barred = positions.pop()
        assert lattice.pairs(position)
        for pair, chosen in product(lattice.pairs(position), (0, 1)):
            here, target, other = (
                lattice.point(spot)
                for spot in (
                    position.spot,
                    position.neighbour(pair[chosen]),
                    position.neighbour(pair[1 - chosen]),
                )
            )
            for one, two in combinations((here, target, other), 2):
                assert np.hypot(*np.subtract(one, two)) == pytest.approx(2.88 * 57.7, abs=1.5)
            assert PAPER_SCREEN.holds(Rectangle.around(target, 120, 120))
            assert target not in barred
            visited.add(position.pairs_left)
            if position.pairs_left > 1:
                positions.add((position.after(pair, chosen), (here, other)))
    assert len(visited) == saccades + 1


@pytest.mark.parametrize(
    ("task", "screen", "words"),
    [
        ("saccade", {"width_cm": 53.1, "height_cm": 29.9, "distance_cm": 60}, "alias"),
        ("saccade", {"distance_cm": 220}, "do not fit"),
        ("bandit", {"width_px": 1024, "height_px": 576}, "outcome boxes need 1280 x 329"),
    ],
)
def test_unfit_screens_are_named(task, screen, words):
    assert screen_problems(Study(), task, PAPER_SCREEN) == []
    (problem,) = screen_problems(Study(), task, Screen.of(ScreenSettings(**screen)))
    assert words in problem


def test_a_tone_has_its_pitch_and_no_click():
    wave = Tone(880, 150).waveform(48_000)
    assert np.abs(np.fft.rfft(wave)).argmax() / 0.15 == pytest.approx(880, abs=7)
    assert wave[0] == wave[-1] == 0


def test_a_gain_fills_a_patch_without_raising_its_peak():
    settings, real = PatchSettings(), Patch(120, 120, 1, 0.8, 3)
    faint, clear = (
        patch_levels(patch, settings) - 127
        for patch in (real, replace(real, contrast_levels=84, gain=4))
    )
    assert (np.abs(faint).max(), np.abs(clear).max()) == pytest.approx((22, 84))
    assert clear.std() > 8 * faint.std()
