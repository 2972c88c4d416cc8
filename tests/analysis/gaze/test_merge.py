import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import uniform_filter1d

from gazebias.analysis.gaze.merge import compare_with_file, fill_from_file
from support.asc_text import block, read_text, sample

STARTS_MS = (1000, 2000, 3000)


def link_of(seed, noise_px=1.0):
    """Three trials of someone who stares at the centre, as everyone does."""
    random = np.random.default_rng(seed)
    gaze = random.normal(500, 10, (3, 2)).repeat(400, axis=0) + random.normal(
        0, noise_px, (1200, 2)
    )
    times_ms = np.add.outer(STARTS_MS, np.arange(400.0)).ravel()
    columns = {"tracker_ms": times_ms, "x_px": gaze[:, 0], "y_px": gaze[:, 1], "pupil": 900.0}
    return pd.DataFrame(columns)


def file_of(folder, link):
    """Filtered more strongly than the link; the link's eye is the right one, then the left."""
    text = ""
    for start_ms, trial in zip(STARTS_MS, np.split(link.to_numpy(), 3), strict=True):
        smooth = uniform_filter1d(trial[:, 1:], 3, axis=0)
        is_binocular = start_ms < 3000
        other = [(300, 300, 800) if is_binocular else () for _ in smooth]
        body = "".join(sample(start_ms + n, *other[n], *row) for n, row in enumerate(smooth))
        text += block(start_ms, body, start_ms + 400, eyes="LEFT RIGHT" if is_binocular else "LEFT")
    return read_text(folder, text)


@pytest.mark.parametrize("noise_px", [0, 1, 5])
def test_fills_gaps_from_the_eye_that_the_link_carried(tmp_path, noise_px):
    full = link_of(1, noise_px)
    link = full.drop([*range(100, 150), *range(400, 800), *range(900, 910)])
    merged, agreement = fill_from_file(link, file_of(tmp_path, full))
    assert agreement.is_same_recording
    assert agreement.matched_samples == len(link)
    assert merged["tracker_ms"].tolist() == full["tracker_ms"].tolist()
    pd.testing.assert_frame_equal(merged.loc[~merged["from_file"], list(link)], link)
    assert np.allclose(merged["x_px"], full["x_px"], atol=0.1 + 4 * noise_px)


def test_fills_only_the_periods_asked_for(tmp_path):
    full = link_of(1)
    merged, _ = fill_from_file(full[:1000], file_of(tmp_path, full), [(3000, 3300)])
    assert merged["tracker_ms"][merged["from_file"]].tolist() == list(range(3200, 3300))


@pytest.mark.parametrize(
    "link",
    [
        link_of(2),
        link_of(1).assign(pupil=1000.0),
        link_of(1).assign(tracker_ms=lambda link: link["tracker_ms"] + 50_000),
        link_of(1).assign(x_px=np.nan),
        link_of(1)[:0],
    ],
    ids=["other gaze", "other pupil", "other times", "no gaze", "no samples"],
)
def test_takes_nothing_from_a_file_that_is_not_shown_to_match(tmp_path, link):
    merged, agreement = fill_from_file(link[::2], file_of(tmp_path, link_of(1)))
    assert not agreement.is_same_recording
    assert not merged["from_file"].any()


def test_takes_nothing_from_a_block_of_another_recording(tmp_path):
    recording = file_of(tmp_path, pd.concat([link_of(1)[:800], link_of(2)[800:]]))
    link = link_of(1).drop([10, 1000])
    assert compare_with_file(link, recording).disagreeing_blocks == 1
    merged, _ = fill_from_file(link, recording)
    assert merged["tracker_ms"][merged["from_file"]].tolist() == [1010]
