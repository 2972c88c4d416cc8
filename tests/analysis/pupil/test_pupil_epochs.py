"""Cleaning, the correction for position and epochs, on signals whose truth is known."""

import numpy as np
import pytest

from gazebias.analysis.gaze.sampling import Period
from gazebias.analysis.pupil import epochs
from gazebias.analysis.pupil.cleaning import PupilSamples
from gazebias.analysis.pupil.epochs import Stretch, cut_epochs

ONSET_MS, END_MS = 1000, 4000


def true_percent(times_ms):
    """A dilation of 5% that peaks 1.5 s after the onset."""
    return 5 * np.exp(-0.5 * ((times_ms - ONSET_MS - 1500) / 350) ** 2)


def stretch(trial=1, rate_hz=1000, measure="area", scale=1.0, spoil=None, gaze=None, camera=None):
    times_ms = np.arange(0, END_MS + 50, 1000 / rate_hz)
    rng = np.random.default_rng(trial)
    diameter = 30 * scale * (1 + true_percent(times_ms) / 100 + rng.normal(0, 3e-4, len(times_ms)))
    x_deg, y_deg = gaze(times_ms, rng) if gaze else np.zeros((2, len(times_ms)))
    if camera:
        direction = np.stack([*np.tan(np.radians([x_deg, y_deg])), np.ones(len(times_ms))])
        diameter *= np.sqrt(camera @ direction / np.linalg.norm(direction, axis=0) / camera[2])
    size = diameter**2 if measure == "area" else diameter
    if spoil:
        spoil(times_ms, size)
    samples = PupilSamples(times_ms, size, measure, 40 * x_deg + 960, 40 * y_deg + 540, 40)
    return Stretch(trial, samples, Period(0, END_MS + 50), Period(ONSET_MS, END_MS))


def errors(cut, column="change_percent"):
    table = cut.time_courses()
    return (table[column] - true_percent(table.time_ms + ONSET_MS + 5)).abs()


def lose(start_ms, end_ms):
    def spoil(times_ms, size):
        away_ms = np.maximum(start_ms - times_ms, times_ms - end_ms)
        size *= np.where(away_ms <= 0, np.nan, (0.4 + away_ms / 80).clip(0, 1))

    return spoil


@pytest.mark.parametrize("rate_hz", [60, 250, 1000, 2000])
@pytest.mark.parametrize("measure", ["area", "diameter"])
def test_a_response_is_the_same_at_any_rate_and_in_either_unit(rate_hz, measure):
    cut = cut_epochs([stretch(rate_hz=rate_hz, measure=measure)])
    assert cut.time_courses().time_ms.tolist() == list(range(0, 3000, 10))
    assert errors(cut).max(skipna=False) < 0.15


def half_blink(times_ms, size):
    size *= 1 - 0.7 * np.exp(-0.5 * ((times_ms - ONSET_MS - 20) / 25) ** 2)


def half_blink_with_a_rest(times_ms, size):
    size *= np.interp(times_ms, [1300, 1340, 1380, 1420], [1, 0.7, 0.7, 1])


def dropouts(_, size):
    size[::7] = 0


@pytest.mark.parametrize(
    "spoil", [lose(1300, 1450), lose(950, 1100), half_blink, half_blink_with_a_rest, dropouts]
)
def test_blinks_and_dropouts_leave_no_trace_even_in_the_baseline(spoil):
    cut = cut_epochs([stretch(spoil=spoil)])
    assert cut.epochs[0].status == epochs.KEPT
    assert errors(cut).max(skipna=False) < 0.2


def test_a_long_gap_stays_empty():
    table = cut_epochs([stretch(spoil=lose(2000, 2800))]).time_courses()
    empty_ms = table.time_ms[table.change_percent.isna()]
    assert empty_ms.min() == pytest.approx(920, abs=30)
    assert empty_ms.max() == pytest.approx(1880, abs=30)


def test_each_cause_for_leaving_an_epoch_out_is_named():
    spoilt = [
        stretch(21, spoil=lose(500, 1500)),
        stretch(22, spoil=lose(1500, 3500)),
        stretch(23, scale=0.7),
    ]
    cut = cut_epochs([*map(stretch, range(1, 21)), *spoilt])
    causes = [epochs.NO_BASELINE, epochs.MOSTLY_MISSING, epochs.UNUSUAL_BASELINE]
    assert cut.summary().status.tolist() == [epochs.KEPT] * 20 + causes
    assert cut.time_courses().trial.max() == 20


def test_an_epoch_may_begin_with_its_recording():
    late = stretch(2)._replace(recorded=Period(ONSET_MS, END_MS))
    assert errors(cut_epochs([stretch(1), late])).notna().sum() == 600


def test_no_trials_and_no_samples_give_empty_tables():
    nothing = PupilSamples(*[np.empty(0)] * 2, "area", *[np.empty(0)] * 2, 40)
    assert cut_epochs([]).time_courses().empty
    cut = cut_epochs([stretch()._replace(samples=nothing)])
    assert cut.summary().status.tolist() == [epochs.NO_BASELINE]


def looks_aside_as_the_pupil_dilates(times_ms, rng):
    """Gaze goes with the real response, so a regression of size on gaze would remove that too."""
    starts_ms = np.array([300, 650, 1900, 2500, 3100]) + rng.uniform(-50, 50, 5)
    places = np.array([0, rng.normal(0, 4) + 4j * rng.normal(), 0, -8 + 3j, -7 - 3j, 0])
    done = ((times_ms - starts_ms[:, None]) / 40).clip(0, 1)
    gaze = np.diff(places) @ done
    return gaze.real, gaze.imag


@pytest.mark.parametrize("seed", range(4))
def test_position_is_corrected_wherever_the_camera_is(seed):
    rng = np.random.default_rng(seed)
    camera = (rng.choice([-1, 1]) * rng.uniform(10, 25), rng.uniform(-10, 35), 50)
    gaze = looks_aside_as_the_pupil_dilates
    cut = cut_epochs(stretch(trial, 250, gaze=gaze, camera=camera) for trial in range(30))
    assert errors(cut, "uncorrected_percent").max() > 1
    assert errors(cut).max() < 0.3


def leans_up(times_ms, rng):
    """The only vertical movement is of half a degree, as when gaze is held."""
    done = ((times_ms - np.array([[300], [650], [1400]])) / 30).clip(0, 1)
    return 4 * (done[0] - done[1]), -0.5 * done[2]


def test_a_microsaccade_is_corrected_for():
    cut = cut_epochs(stretch(trial, gaze=leans_up, camera=(0, 35, 50)) for trial in range(30))
    late = cut.time_courses().query("time_ms > 2800").mean()
    assert late.uncorrected_percent == pytest.approx(-0.3, abs=0.05)
    assert late.change_percent == pytest.approx(0, abs=0.05)


def test_too_few_saccades_correct_nothing():
    cut = cut_epochs([stretch(gaze=looks_aside_as_the_pupil_dilates, camera=(20, 30, 50))])
    table = cut.time_courses()
    assert not cut.position_effect.is_known
    assert table.change_percent.equals(table.uncorrected_percent)
