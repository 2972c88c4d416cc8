"""The optional block that matches the patches to a person's peripheral vision, by QUEST+."""

import math
from typing import Any

import numpy as np

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.pages import show_page
from gazebias.experiments.saccade.scenes import PatchStrength
from gazebias.experiments.saccade.single_patch import StrengthTrial, was_correct
from gazebias.sessions.storage.records import Episode, Strength

# The staircase's steps, in log units. As kappas, they run from 0.05 to nearly a grating.
LEVELS = np.linspace(-1.3, 1.0, 47)
# Over the same steps, contrast rises 36-fold to the greatest possible. That keeps the faintest
# patch a few grey levels deep, and puts the paper's contrast beside the paper's kappa.
CONTRAST_EXPONENT = 0.68
WEIBULL_SLOPES = np.array([0.8, 1.1, 1.5, 2.0, 3.0])
GUESS_RATE = 0.5
LAPSE_RATE = 0.02


def calibrate_strength(controller: SessionController) -> Strength:
    """Goes on from the trials in the journal, if the block was interrupted."""
    context, saccade = controller.context, controller.context.study.saccade
    wanted = saccade.strength_calibration.trials
    staircase = _new_staircase()
    attempts = [e for e in controller.session.episodes("strength") if e.result is not None]
    answered = sum(_update(staircase, context, episode) for episode in attempts)
    show_page(controller, context.study.instructions.saccade.strength)
    while answered < wanted and len(attempts) < wanted + saccade.max_replacements_per_block:
        strength = strength_at(context, float(staircase.next_stim["intensity"]))
        episode = controller.record(StrengthTrial.draw(context, len(attempts), strength))
        if episode.result is not None:
            attempts.append(episode)
            answered += _update(staircase, context, episode)
    level = _level_at(staircase, saccade.strength_calibration.target_accuracy)
    kappa, contrast_levels, _ = (round(value, 4) for value in strength_at(context, level))
    controller.console.tell(
        f"From {answered} answers, orientation_kappa is set to {kappa:g} and contrast_levels to "
        f"{contrast_levels:g}."
    )
    varies_contrast = saccade.strength_calibration.varies != "kappa"
    return Strength(
        orientation_kappa=kappa, contrast_levels=contrast_levels if varies_contrast else None
    )


def strength_at(context: Context, level: float) -> PatchStrength:
    """What the staircase does not vary stays as the study sets it."""
    patch, varies = context.study.saccade.patch, context.study.saccade.strength_calibration.varies
    contrast_levels = patch.max_contrast_levels * 10 ** (CONTRAST_EXPONENT * (level - LEVELS[-1]))
    return PatchStrength(
        patch.orientation_kappa if varies == "contrast" else float(10**level),
        patch.contrast_levels if varies == "kappa" else float(contrast_levels),
    )


def _new_staircase() -> Any:
    from questplus import QuestPlus

    return QuestPlus(
        stim_domain={"intensity": LEVELS},
        param_domain={
            "threshold": LEVELS,
            "slope": WEIBULL_SLOPES,
            "lower_asymptote": [GUESS_RATE],
            "lapse_rate": [LAPSE_RATE],
        },
        outcome_domain={"response": ["right", "wrong"]},
        func="weibull",
        stim_scale="log10",
    )


def _update(staircase: Any, context: Context, episode: Episode) -> bool:
    """False for an aborted trial, which says nothing."""
    is_correct = was_correct(episode)
    if is_correct is None:
        return False
    shown = StrengthTrial.model_validate(episode.plan).strength(context)
    level = min(LEVELS, key=lambda each: math.dist(strength_at(context, each), shown))
    response = "right" if is_correct else "wrong"
    staircase.update(stim={"intensity": level}, outcome={"response": response})
    return True


def _level_at(staircase: Any, accuracy: float) -> float:
    """The posterior mean of the level at which the Weibull has this accuracy."""
    posterior = staircase.posterior
    share_missed = (1 - LAPSE_RATE - accuracy) / (1 - LAPSE_RATE - GUESS_RATE)
    levels = posterior["threshold"] + np.log10(-np.log(share_missed)) / posterior["slope"]
    return float(np.clip(float((levels * posterior).sum()), LEVELS[0], LEVELS[-1]))
