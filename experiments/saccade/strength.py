"""The optional block that matches the patches' strength to a person's peripheral vision.

A patch is stronger when its orientations are more concentrated (kappa) or its contrast is higher.
One number, the *level*, sets either or both. A QUEST+ staircase (Watson 2017) shows single patches
in the periphery, and takes the chance of a right answer at level x to be the Weibull function

    p(x) = 1 - lapse - (1 - guess - lapse) * exp(-10 ** (slope * (x - threshold)))

The block's outcome is the strength at which p is the study's target accuracy.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.pages import show_page
from gazebias.experiments.saccade.scenes import PatchStrength
from gazebias.experiments.saccade.single_patch import StrengthTrial, was_correct
from gazebias.sessions.saccade.records import Strength
from gazebias.sessions.storage.records import Episode

if TYPE_CHECKING:
    from questplus import QuestPlus

# The staircase's steps, in log units. As kappas, they run from 0.05 to nearly a grating.
LEVELS = np.linspace(-1.3, 1.0, 47)
# Over the same steps, contrast rises 36-fold to the greatest possible. That keeps the faintest
# patch a few grey levels deep, and puts the paper's contrast beside the paper's kappa.
CONTRAST_EXPONENT = 0.68
WEIBULL_SLOPES = np.array([0.8, 1.1, 1.5, 2.0, 3.0])
GUESS_RATE = 0.5
LAPSE_RATE = 0.02


def calibrate_strength(controller: SessionController) -> Strength:
    """Play the block, going on from any of its trials that are stored, and return its outcome."""
    context, saccade = controller.context, controller.context.study.saccade
    wanted = saccade.strength_calibration.trials
    staircase = _new_staircase()
    earlier = controller.session.episodes("strength")
    attempts = [episode for episode in earlier if episode.result is not None]
    answered = sum(_update(staircase, context, episode) for episode in attempts)
    show_page(controller, context.study.instructions.saccade.strength)
    while answered < wanted and len(attempts) < wanted + saccade.max_replacements_per_block:
        strength = strength_at(context, float(staircase.next_stim["intensity"]))
        episode = controller.record(StrengthTrial.draw(context, len(attempts), strength))
        if episode.result is not None:
            attempts.append(episode)
            answered += _update(staircase, context, episode)
    level = _level_at(staircase, saccade.strength_calibration.target_accuracy)
    strength = strength_at(context, level)
    kappa = round(strength.orientation_kappa, 4)
    contrast_levels = round(strength.contrast_levels, 4)
    controller.console.tell(
        f"From {answered} answers, orientation_kappa is set to {kappa:g} and contrast_levels to "
        f"{contrast_levels:g}."
    )
    varies_contrast = saccade.strength_calibration.varies != "kappa"
    return Strength(
        orientation_kappa=kappa, contrast_levels=contrast_levels if varies_contrast else None
    )


def strength_at(context: Context, level: float) -> PatchStrength:
    """Return the strength at a level. What the staircase does not vary stays as the study sets it.

    Kappa is 10 ** level. Contrast is the greatest possible at the top level, and falls by a factor
    of 10 ** CONTRAST_EXPONENT for each unit below that.
    """
    patch = context.study.saccade.patch
    varies = context.study.saccade.strength_calibration.varies
    contrast_levels = patch.max_contrast_levels * 10 ** (CONTRAST_EXPONENT * (level - LEVELS[-1]))
    return PatchStrength(
        patch.orientation_kappa if varies == "contrast" else float(10**level),
        patch.contrast_levels if varies == "kappa" else float(contrast_levels),
    )


def _new_staircase() -> "QuestPlus":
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


def _update(staircase: "QuestPlus", context: Context, episode: Episode) -> bool:
    """Give the staircase a trial's answer. Return False if it was aborted, and so has none."""
    is_correct = was_correct(episode)
    if is_correct is None:
        return False
    shown = StrengthTrial.model_validate(episode.plan).strength(context)
    # A plan stores the strength that was shown, and not the level that gave it.
    level = min(LEVELS, key=lambda level: math.dist(strength_at(context, level), shown))
    response = "right" if is_correct else "wrong"
    staircase.update(stim={"intensity": level}, outcome={"response": response})
    return True


def _level_at(staircase: "QuestPlus", accuracy: float) -> float:
    """Return the posterior mean of the level at which p(x) equals this accuracy.

    Solving the Weibull for x gives threshold + log10(-ln(m)) / slope, where m is `share_missed`.
    That is averaged over the posterior's grid of thresholds and slopes.
    """
    posterior = staircase.posterior
    share_missed = (1 - LAPSE_RATE - accuracy) / (1 - LAPSE_RATE - GUESS_RATE)
    levels = posterior["threshold"] + np.log10(-np.log(share_missed)) / posterior["slope"]
    return float(np.clip(float((levels * posterior).sum()), LEVELS[0], LEVELS[-1]))
