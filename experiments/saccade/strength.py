"""The optional block that matches the patches to a person's peripheral vision, by QUEST+."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from gazebias.experiments.engine.conductor import Conductor
from gazebias.experiments.engine.gaze_steps import keep_fixating
from gazebias.experiments.engine.pages import show_page
from gazebias.experiments.engine.stage import Script, Stage
from gazebias.experiments.engine.steps import Inputs, Show, Steps
from gazebias.experiments.saccade import scenes
from gazebias.experiments.saccade.frame import framed_trial
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.storage.records import Episode, Strength
from gazebias.stimuli.lattice import STEPS
from gazebias.stimuli.scene import Phase, Placed, Scene

# From far weaker than the paper's 0.8 to nearly a grating.
LOG10_KAPPAS = np.linspace(-1.3, 1.0, 47)
WEIBULL_SLOPES = np.array([0.8, 1.1, 1.5, 2.0, 3.0])
GUESS_RATE = 0.5
LAPSE_RATE = 0.02


class StrengthTrial(Script):
    """One patch where a saccade target would be, judged without looking at it."""

    kind = "strength"
    needs_focus: ClassVar[bool] = True

    category: int
    orientation_kappa: float
    noise_seed: int
    direction: int

    @classmethod
    def draw(cls, stage: Stage, attempt: int, orientation_kappa: float) -> Self:
        rng = random_stream(stage.info.seed, "strength trial", attempt)
        return cls(
            category=int(rng.choice([-1, 1])),
            orientation_kappa=orientation_kappa,
            noise_seed=int(rng.integers(2**32)),
            direction=int(rng.integers(len(STEPS))),
        )

    def steps(self, stage: Stage, inputs: Inputs) -> Steps[dict[str, Any]]:
        patch = scenes.patch(stage, self.category, self.orientation_kappa, self.noise_seed)
        placed = Placed(patch, scenes.lattice_of(stage).point(STEPS[self.direction]))
        beside = scenes.patch_scene(stage, Phase.PATCHES, [("patch", placed)])
        scene = beside._replace(items=beside.items + scenes.fixation_scene(stage).items)
        return framed_trial(
            stage, inputs, [patch], self.category, partial(_view, stage, inputs, scene)
        )


def _view(stage: Stage, inputs: Inputs, scene: Scene, _result: dict[str, Any]) -> Steps[float]:
    shown_ms = yield Show(scene)
    due_ms = shown_ms + stage.study.saccade.viewing_ms
    yield from keep_fixating(inputs, scenes.window_at(stage, stage.screen.centre), shown_ms, due_ms)
    return due_ms


def calibrate_strength(conductor: Conductor) -> Strength:
    """Goes on from the trials in the journal, if the block was interrupted."""
    stage, saccade = conductor.stage, conductor.stage.study.saccade
    wanted = saccade.strength_calibration.trials
    staircase = _new_staircase()
    attempts = [e for e in conductor.session.episodes("strength") if e.result is not None]
    answered = sum(_update(staircase, episode) for episode in attempts)
    show_page(conductor, stage.study.instructions.saccade.strength)
    while answered < wanted and len(attempts) < wanted + saccade.max_replacements_per_block:
        kappa = 10 ** float(staircase.next_stim["intensity"])
        episode = conductor.record(StrengthTrial.draw(stage, len(attempts), kappa))
        if episode.result is not None:
            attempts.append(episode)
            answered += _update(staircase, episode)
    kappa = _kappa_at(staircase, saccade.strength_calibration.target_accuracy)
    conductor.desk.tell(f"From {answered} answers, orientation_kappa is set to {kappa:g}.")
    return Strength(orientation_kappa=kappa)


def _new_staircase() -> Any:
    from questplus import QuestPlus

    return QuestPlus(
        stim_domain={"intensity": LOG10_KAPPAS},
        param_domain={
            "threshold": LOG10_KAPPAS,
            "slope": WEIBULL_SLOPES,
            "lower_asymptote": [GUESS_RATE],
            "lapse_rate": [LAPSE_RATE],
        },
        outcome_domain={"response": ["right", "wrong"]},
        func="weibull",
        stim_scale="log10",
    )


def _update(staircase: Any, episode: Episode) -> bool:
    """False for an aborted trial, which says nothing."""
    choice = (episode.result or {}).get("choice")
    if choice is None:
        return False
    level = LOG10_KAPPAS[
        np.abs(LOG10_KAPPAS - np.log10(episode.plan["orientation_kappa"])).argmin()
    ]
    response = "right" if choice == episode.plan["category"] else "wrong"
    staircase.update(stim={"intensity": level}, outcome={"response": response})
    return True


def _kappa_at(staircase: Any, accuracy: float) -> float:
    """The posterior mean, in log units, of the strength at which the Weibull has this accuracy."""
    posterior = staircase.posterior
    share_missed = (1 - LAPSE_RATE - accuracy) / (1 - LAPSE_RATE - GUESS_RATE)
    levels = posterior["threshold"] + np.log10(-np.log(share_missed)) / posterior["slope"]
    level = np.clip(float((levels * posterior).sum()), LOG10_KAPPAS[0], LOG10_KAPPAS[-1])
    return round(float(10**level), 4)
