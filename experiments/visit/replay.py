"""`gazebias replay`: feed a session's recorded gaze and keys through the task again, and compare.

Each episode (a trial or a gaze check) was played by a script, a generator that asks for scenes to
be shown. Here it is given just the samples and keys that it had then, and the recorded time of each
flip (a change of the screen). It must ask for the same scenes and reach the same result.
"""

from dataclasses import dataclass, field
from typing import Any

from gazebias.analysis.study.measured import with_measures
from gazebias.experiments.engine.context import Context, Script
from gazebias.experiments.engine.gaze_check import GazeCheck
from gazebias.experiments.engine.steps import Inputs, Interrupted, Save, Show, Wait
from gazebias.experiments.tasks import TASKS
from gazebias.sessions.session import Session
from gazebias.sessions.storage.files import plain
from gazebias.sessions.storage.record_base import SavedResponse
from gazebias.sessions.storage.records import Episode, SegmentStart
from gazebias.sessions.storage.samples import Samples

SCRIPTS: dict[str, type[Script]] = {
    GazeCheck.kind: GazeCheck,
    **{script.kind: script for task in TASKS.values() for script in task.scripts},
}


class Diverged(Exception):
    """The task did something other than what was recorded."""


@dataclass
class ReplayResult:
    """How many of a session's episodes were confirmed, and how the others differ."""

    confirmed: int = 0
    # Episodes that were interrupted, or whose samples a crash took, decide nothing to confirm.
    skipped: int = 0
    # Confirmed trials in which an earlier release's trigger decided, and was taken at its word.
    triggers_as_recorded: int = 0
    differences: list[str] = field(default_factory=list)


def replay_session(session: Session) -> ReplayResult:
    replay = ReplayResult()
    responses = [_without_time(response) for response in session.all(SavedResponse)]
    as_recorded = TASKS[session.info.task].as_recorded
    display: dict[str, Any] = {}
    for record in with_measures(session).records:
        if isinstance(record, SegmentStart):
            display = record.display
        if not isinstance(record, Episode):
            continue
        if record.result is None or not session.has_samples(record):
            replay.skipped += 1
        else:
            context = Context(session.info, 1000 / display["refresh_hz"], display["has_sound"])
            try:
                _replay_episode(
                    context, display["lead_ms"], record, session.samples(record), responses
                )
                replay.confirmed += 1
                if as_recorded(record) is not None:
                    replay.triggers_as_recorded += 1
            except (Diverged, Interrupted) as difference:
                trial = f" (trial {record.plan['trial']})" if "trial" in record.plan else ""
                replay.differences.append(f"Episode {record.number}{trial}: {difference}")
    return replay


def _without_time(response: SavedResponse) -> dict[str, object]:
    return response.model_dump(exclude={"at"})


def _replay_episode(
    context: Context,
    lead_ms: float,
    episode: Episode,
    samples: Samples,
    responses: list[dict[str, object]],
) -> None:
    """Play one episode's script on its recorded inputs, and raise at the first difference."""
    as_recorded = TASKS[context.info.task].as_recorded(episode)
    script = as_recorded or SCRIPTS[episode.kind].model_validate(episode.plan)
    context = context.under(script.condition)
    inputs = Inputs(episode.flips[0].flip_ms, lead_ms)
    steps, flips, reply = script.steps(context, inputs), list(episode.flips), None
    try:
        while True:
            # The steps get just what they had been given when they asked for the next flip.
            inputs.samples = samples[: flips[0].samples_seen if flips else None]
            inputs.keys = list(episode.keys[: flips[0].keys_seen if flips else None])
            match steps.send(reply):
                case Wait(until_ms):
                    if until_ms == float("inf"):
                        raise Diverged("it waits for a key that was never pressed")
                    inputs.now_ms = max(inputs.now_ms, until_ms)
                case Show(scene):
                    flip = flips.pop(0) if flips else None
                    drawn = tuple(item.sketch() for item in scene.items)
                    if flip is None or (flip.phase, flip.drawn) != (scene.phase, drawn):
                        recorded = f"the recorded '{flip.phase}'" if flip else "nothing"
                        raise Diverged(f"it shows a '{scene.phase}' scene in place of {recorded}")
                    reply = inputs.now_ms = flip.flip_ms
                case Save(SavedResponse() as response) if _without_time(response) not in responses:
                    raise Diverged("the choice is not the one in the journal")
    except StopIteration as end:
        result = end.value
    if flips:
        raise Diverged(f"it ends before the recorded '{flips[0].phase}' scene")
    replayed = plain(result | context.measures_of(episode, samples))
    stored = (episode.result or {}) | episode.measures
    for name in sorted(replayed.keys() | stored.keys()):
        if replayed.get(name) != stored.get(name):
            raise Diverged(f"{name} is {replayed.get(name)}, but {stored.get(name)} was recorded")
