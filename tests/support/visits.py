"""Short sessions on the virtual display."""

from itertools import pairwise

import pandas as pd

from gazebias.experiments.visit.equipment import Equipment
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.sessions.settings.template import create_study

SHORT = (
    "bandit.practice_trials=2",
    "bandit.main_trials=6",
    "bandit.break_every_trials=4",
    "saccade.training_trials=2",
    "saccade.fovea_test.trials=0",
    "saccade.blocks=2",
    "saccade.trials_per_block=3",
)


def visit(folder, task, *overrides, participant="007", console=None, on_scene=None, **options):
    """`on_scene(scene, participant, at_ms)` is called after the participant has reacted."""
    if not (folder / "study.yaml").exists():
        create_study(folder)

    class Observed(Equipment):
        def attach_tracker(self, display, session):
            display, tracker = super().attach_tracker(display, session)
            person, see = display._participant, display._participant.see
            person.see = lambda scene, at_ms: (see(scene, at_ms), on_scene(scene, person, at_ms))
            return display, tracker

    request = VisitRequest(
        folder, participant, task, headless=True, overrides=SHORT + overrides, **options
    )
    return run_visit(request, console, Observed if on_scene else Equipment)


def trials_csv(session):
    return pd.read_csv(session.folder / "trials.csv", dtype={"participant": str})


def durations_ms(episode):
    """Each phase with how long it stayed on the screen."""
    return [(a.phase, b.flip_ms - a.flip_ms) for a, b in pairwise(episode.flips)]
