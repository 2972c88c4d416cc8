"""What a task must supply so that it can be played: its entry in the registry, tasks.py.

Each task fills one in, in `task.py` of its own folder. The record has this file to itself because
the registry imports the tasks, and the tasks import the record.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gazebias.experiments.check.task_checks import TaskCheck
from gazebias.experiments.engine.context import Context, Script
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.marker_codes import TaskMarkers
from gazebias.experiments.synthetic.participant import SyntheticParticipant
from gazebias.sessions.bandit.records import BanditPlan
from gazebias.sessions.session import Session
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import Episode, SessionInfo
from gazebias.stimuli.geometry import Screen
from gazebias.stimuli.scene import Placed, Scene
from gazebias.stimuli.tones import Tone

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Model


class PlayedTask(NamedTuple):
    """All that shared code needs in order to play, simulate, check and replay one task."""

    # Whether a stored session has trials still to come.
    has_trials_left: Callable[[Session], bool]
    # Plays the instructions and the trials, from wherever the session's journal stands.
    run_trials: Callable[[SessionController], None]
    # Shows the last page.
    farewell: Callable[[SessionController], None]
    # Each scene with words that a session can show, to be checked before it starts.
    every_page: Callable[[Context], list[Scene]]
    # The kinds of trial that it stores, from which a replay makes each one again.
    scripts: tuple[type[Script], ...]
    # The codes that it sends to an amplifier.
    markers: TaskMarkers
    # Each reason why a screen cannot show the task, with its remedy.
    fit_problems: Callable[[Study, Screen], list[str]]
    # Why a study's design cannot be run without a tracker, with the remedy. None if it can.
    needs_gaze: Callable[[Study], str | None]
    # Makes a synthetic participant for a session. It is also given a user's own models.
    player: Callable[[Session, "Sequence[Model]"], SyntheticParticipant]
    # Raises GazebiasError if the study's settings describe no such participant.
    check_cohort: Callable[[Study, "Sequence[Model]"], object] = lambda *_: None
    # Whether `simulate` plays every visit by default, and not only those that the conditions need.
    simulates_all_visits: bool = False
    # Draws the trials that are fixed before the session begins.
    schedule: Callable[[SessionInfo], tuple[BanditPlan, ...]] = lambda _: ()
    # The path of a lab's own image for each symbol's name, and the size at which they are shown.
    image_files: Callable[[Study], dict[str, str]] = lambda _: {}
    image_size_px: Callable[[Study], int] = lambda _: 0
    # The script that replays an episode which an earlier release decided by other rules, if it did.
    as_recorded: Callable[[Episode], Script | None] = lambda _: None
    # Why a rig is too slow for it, judged from rig.yaml, with what would help. None if it is not.
    speed_problem: Callable[[Study, Rig], str | None] = lambda *_: None
    # Its own part of `gazebias check`.
    rig_check: TaskCheck | None = None
    # The tones that it plays. A task with none needs no loudspeaker.
    tones: Callable[[Study], tuple[Tone, ...]] = lambda _: ()
    # What it draws where a dropped frame would matter, for the rig check to time.
    timed_drawing: Callable[[Study, Screen], tuple[Placed, ...]] = lambda *_: ()
