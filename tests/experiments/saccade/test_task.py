import numpy as np
import pytest
from scipy.stats import norm

from gazebias.experiments.engine.context import Context
from gazebias.experiments.saccade.eye_steps import Reason
from gazebias.experiments.saccade.trial import SaccadeTrial
from gazebias.experiments.synthetic.eye import Movement
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.saccade.records import Strength
from gazebias.sessions.storage.records import TrackerConnected
from gazebias.stimuli.scene import Patch, Phase
from support.visits import durations_ms, trials_csv, visit

pytestmark = pytest.mark.slow

PUBLISHED = ("saccade.training_trials=20", "saccade.blocks=2", "saccade.trials_per_block=50")
FLAWLESS = "synthetic.mistake_probability=0"
PATCHES = [
    *(f"fovea_{k}" for k in (1, 2, 3, 4)),
    *(f"skipped_{k}" for k in (1, 2, 3)),
    "last_a",
    "last_b",
]
FRAME_MS = 1000 / 120


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return visit(tmp_path_factory.mktemp("study"), "saccade", *PUBLISHED)


def completed(session):
    return [e for e in session.episodes("saccade") if not e.result["aborted"]]


def patches_of(flip):
    return {(item.x_px, item.y_px): int(item.value) for item in flip.drawn if item.kind == "patch"}


def test_blocks_are_filled_with_fresh_trials(session):
    trials = trials_csv(session)
    assert trials.query("aborted == 0").groupby("block").size().to_dict() == {0: 20, 1: 50, 2: 50}
    assert (trials.practice == (trials.block == 0)).all()
    assert trials.aborted.sum() > 0
    assert (trials.abort_reason.notna() == trials.aborted).all()
    seeds = [seed for e in session.episodes("saccade") for seed in e.plan["noise_seeds"]]
    assert len(set(seeds)) == 9 * len(trials)


def test_nine_patches_match_the_category_seven_times_in_ten(session):
    trials = trials_csv(session).query("aborted == 0")
    assert trials[PATCHES].eq(trials.category, axis=0).mean(axis=None) == pytest.approx(
        0.7, abs=0.04
    )
    assert (trials.choice == trials.category).mean() > 0.7


def test_the_table_says_what_was_on_the_screen_and_where_the_eye_went(session):
    for episode in completed(session)[::5]:
        result, samples = episode.result, session.samples(episode)
        views = [flip for flip in episode.flips if flip.phase == "patches"]
        cues = [flip for flip in episode.flips if flip.phase == "cue"]
        for k, view in enumerate(views, start=1):
            gaze = samples[samples["time_ms"].searchsorted(view.flip_ms + 100)]
            shown = patches_of(view)
            fixated = min(shown, key=lambda p: np.hypot(p[0] - gaze["x_px"], p[1] - gaze["y_px"]))
            assert shown.pop(fixated) == result[f"fovea_{k}"]
            if k == 4:
                assert sorted(shown.values()) == sorted([result["last_a"], result["last_b"]])
                continue
            assert patches_of(cues[k - 1]) == shown
            (chosen,) = shown.keys() & patches_of(views[k]).keys()
            angle_deg = np.degrees(np.arctan2(fixated[1] - chosen[1], chosen[0] - fixated[0]))
            assert round(angle_deg) % 360 == result[f"chosen_direction_deg_{k}"]
            del shown[chosen]
            assert list(shown.values()) == [result[f"skipped_{k}"]]


def test_timing_is_as_published(session):
    for episode in completed(session):
        phases, lengths_ms = zip(*durations_ms(episode), strict=True)
        assert phases == ("blank", "fixation", *("patches", "cue") * 3, "patches", "answer")
        assert lengths_ms[1] >= 200
        assert lengths_ms[2] == pytest.approx(250, abs=FRAME_MS / 2)
        times = episode.result
        for k in (1, 2, 3):
            assert 0 <= times[f"onset_ms_{k}"] - times[f"cue_ms_{k}"] <= 200
            assert times[f"onset_ms_{k}"] < times[f"trigger_ms_{k}"] < times[f"flip_ms_{k}"]
        for k in (1, 2):
            viewing_ms = times[f"cue_ms_{k + 1}"] - times[f"rest_ms_{k}"]
            assert viewing_ms == pytest.approx(250, abs=FRAME_MS / 2 + 0.01)
    assert trials_csv(session).query("aborted == 0").late_changes.mean() < 0.1


def test_replay_confirms_every_episode(session):
    replay = replay_session(session)
    assert (replay.differences, replay.skipped) == ([], 0)
    assert replay.confirmed > 120


def _targets(scene):
    return [item.centre for item in scene.items if isinstance(item.stimulus, Patch)]


def _swerve(scene, person, at_ms):
    """Set off for one target, and curve away to the other."""
    person.eye.drop_plans(at_ms)
    first, second = _targets(scene)
    person.eye.look_at(first, at_ms + 120)
    curve = Movement(at_ms + 126, at_ms + 155, complex(*second) - complex(*first))
    person.eye._movements.append(curve)


def _lid_closes(scene, person, at_ms):
    person.eye.blink(person.eye.look_at(_targets(scene)[-1], at_ms + 100) + 15, 100)


def _instead(aim, latency_ms):
    def act(scene, person, at_ms):
        person.eye.drop_plans(at_ms)
        person.eye.look_at(aim(person.eye.goal, _targets(scene)[-1]), at_ms + latency_ms)

    return act


def _share(share):
    return lambda here, target: here._make((here + share * np.subtract(target, here)).tolist())


@pytest.mark.parametrize(
    ("phase", "act", "reason"),
    [
        (Phase.PATCHES, lambda _, person, at: person.eye.blink(at + 100, 100), Reason.BLINK),
        (Phase.CUE, lambda _, person, at: person.eye.blink(at + 20, 100), Reason.BLINK),
        (Phase.PATCHES, _instead(_share(1), 150), Reason.EARLY_SACCADE),
        (Phase.PATCHES, _instead(_share(1), 244), Reason.EARLY_SACCADE),
        (Phase.PATCHES, _instead(_share(-1), 100), Reason.BROKE_FIXATION),
        (Phase.CUE, _instead(_share(1), 208), Reason.LATE_SACCADE),
        (Phase.CUE, _instead(_share(0), 100), Reason.LATE_SACCADE),
        (Phase.CUE, _instead(_share(1.6), 120), Reason.MISSED_LANDING),
        (Phase.CUE, _instead(_share(-1), 120), Reason.MISSED_LANDING),
        (Phase.CUE, _swerve, Reason.CONTRADICTED_TRIGGER),
        (Phase.ANSWER, lambda _, person, at: person.presses.clear(), Reason.NO_ANSWER),
        (Phase.CUE, _instead(_share(1), 192), None),
        (Phase.PATCHES, _instead(_share(0.22), 120), None),
        (Phase.PATCHES, _instead(_share(0.22), 235), None),
        (Phase.PATCHES, _lid_closes, Reason.BLINK),
        (Phase.PATCHES, lambda _, person, at: person.eye.blink(at + 100, 6), None),
    ],
)
def test_each_mistake_aborts_with_its_reason_and_hint(tmp_path, phase, act, reason):
    acted = []

    def on_scene(scene, person, at_ms):
        if scene.phase == phase and not acted:
            acted.append(act(scene, person, at_ms))

    short = ("saccade.training_trials=0", "saccade.blocks=1", "saccade.trials_per_block=1")
    session = visit(tmp_path, "saccade", FLAWLESS, *short, on_scene=on_scene)
    episodes = session.episodes("saccade")
    assert [e.result.get("abort_reason") for e in episodes] == (
        [reason, None] if reason else [None]
    )
    if reason:
        hint = getattr(session.info.study.instructions.saccade.hints, reason)
        assert episodes[0].flips[-2].drawn[0].value == hint
    assert replay_session(session).differences == []
    del episodes[0].plan["trigger_interval_ms"]
    assert replay_session(session).differences == []


def test_replacements_stop_at_the_cap(tmp_path):
    session = visit(
        tmp_path,
        "saccade",
        "synthetic.mistake_probability=1",
        "saccade.max_replacements_per_block=2",
    )
    trials = trials_csv(session)
    assert session.is_finished
    assert trials.aborted.all()
    assert trials.groupby("block").size().to_dict() == {0: 4, 1: 5, 2: 5}


def test_the_tone_tells_right_from_wrong(tmp_path, monkeypatch):
    tones = []

    def play(_display, tone):
        tones.append(tone)
        return 0.0

    monkeypatch.setattr("gazebias.hardware.virtual_display.VirtualDisplay.play", play)
    trials = trials_csv(visit(tmp_path, "saccade", FLAWLESS, "synthetic.saccade.lapse=0.8"))
    expected = np.where(trials.choice == trials.category, 880, 220).tolist()
    assert [tone.pitch_hz for tone in tones] == expected
    assert set(expected) == {880, 220}


def test_the_calibration_block_finds_the_target_accuracy_and_carries_over(tmp_path):
    calibrated = (
        "saccade.strength_calibration.enabled=true",
        "saccade.strength_calibration.trials=150",
    )
    first = visit(tmp_path, "saccade", *calibrated, "synthetic.saccade.sigma_periphery=4")
    kappa = first.all(Strength)[0].orientation_kappa
    sigma = first.all(TrackerConnected)[0].facts["true_parameters"]["sigma_periphery"]
    assert norm.cdf(1 / sigma) < 0.67
    assert norm.cdf(kappa / 0.8 / sigma) == pytest.approx(0.75, abs=0.07)
    assert replay_session(first).differences == []

    second = visit(tmp_path, "saccade", *calibrated, visit=2)
    assert second.episodes("strength") == []
    assert (
        set(trials_csv(second).orientation_kappa)
        == set(trials_csv(first).orientation_kappa)
        == {kappa}
    )
    assert not trials_csv(second).practice.any()


@pytest.mark.parametrize("varies", ["contrast", "both"])
def test_the_calibration_block_can_vary_contrast(tmp_path, varies):
    calibrated = [
        f"saccade.strength_calibration.{setting}"
        for setting in ("enabled=true", "trials=150", f"varies={varies}")
    ]
    first = visit(tmp_path, "saccade", *calibrated, "synthetic.saccade.sigma_periphery=4")
    (found,) = first.all(Strength)
    sigma = first.all(TrackerConnected)[0].facts["true_parameters"]["sigma_periphery"]
    assert (found.orientation_kappa == 0.8) == (varies == "contrast")
    assert found.contrast_levels > 22
    gain = found.orientation_kappa / 0.8 * found.contrast_levels / 22
    assert norm.cdf(gain / sigma) == pytest.approx(0.75, abs=0.08)

    shown = set()

    def on_scene(scene, *_):
        if scene.phase == Phase.CUE:
            shown.add(
                (scene.items[0].stimulus.orientation_kappa, scene.items[0].stimulus.contrast_levels)
            )

    visit(tmp_path, "saccade", *calibrated, visit=2, on_scene=on_scene)
    assert shown == {(found.orientation_kappa, found.contrast_levels)}


def test_the_hosts_screen_shows_every_window_that_a_trial_used(session):
    context = Context(session.info, FRAME_MS, has_sound=True)
    for episode in completed(session)[::10]:
        areas = SaccadeTrial(**episode.plan).gaze_areas(context)
        for cue in (flip for flip in episode.flips if flip.phase == "cue"):
            for x, y in patches_of(cue):
                assert any(
                    left < x < right and top < y < bottom for left, top, right, bottom in areas
                )


def test_trials_of_an_earlier_trigger_replay_on_its_recorded_decisions(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("gazebias.experiments.trigger.LONG_SPAN_MS", 9)
        earlier.setattr("gazebias.experiments.trigger.SHORT_SPAN_MS", 7)
        session = visit(tmp_path, "saccade", "synthetic.mistake_probability=0.5")
    trials = session.episodes("saccade")
    assert replay_session(session).differences
    for trial in trials:
        del trial.plan["trigger_interval_ms"]
    replay = replay_session(session)
    assert (replay.differences, replay.triggers_as_recorded) == ([], len(trials))
    completed(session)[0].result["skipped_2"] *= -1
    assert len(replay_session(session).differences) == 1
