"""What the report says of looking and learning: an association, or an effect.

Both are the wide model's term `fixation`, in log odds of the learning rate for the whole feedback
period. It is an effect only where the model was given durations that were dealt at random
(dealt_durations.py). From a person's own dwell it is an association, and no sentence may say more.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import answered
from gazebias.analysis.bandit.dealt_durations import (
    LookingBasis,
    count_dealt_trials,
    has_dealt_durations,
)
from gazebias.analysis.bandit.verdict.judgement import Judgement
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report.blocks import Paragraph, Section
from gazebias.analysis.report.wording import counted
from gazebias.sessions.bandit.outcomes import both_sides
from gazebias.sessions.bandit.reveal import is_revealed_by
from gazebias.sessions.commands import suggest

AXIS_LABELS = {
    "dwell": "Association of dwell with the learning rate (log odds)",
    "assigned": "Effect of the dealt duration on the learning rate (log odds)",
}
# The claims, by the side of 0 on which the whole interval lies.
ASSOCIATIONS = {
    1: "Longer looks went with more learning",
    -1: "Longer looks went with less learning",
    0: "No clear association between looking and learning",
}
EFFECTS = {
    1: "Showing an outcome for longer caused more learning from it",
    -1: "Showing an outcome for longer caused less learning from it",
    0: "No clear effect of viewing time on learning",
}
WHY_ONLY_AN_ASSOCIATION = (
    "People choose where to look. Whatever makes them attend to an outcome can lengthen the look "
    "and raise the learning rate at once, so dwell can go with learning though looking does "
    "nothing. To test for a cause, run a study that deals the viewing times at random: "
    + suggest("init", "timed-study", "--design", "timed-reveal")
)


def looking_basis(judgement: Judgement) -> LookingBasis | None:
    """Say what the estimate about looking rests on, or return None if there is no estimate."""
    if judgement.looking is None:
        return None
    return "assigned" if has_dealt_durations(judgement.fit.design.choices.table) else "dwell"


def looking_part(judgement: Judgement) -> Section:
    """Give the headline, the explanation and the results. With no estimate, those are null."""
    estimate, basis = judgement.looking, looking_basis(judgement)
    if estimate is None:
        return Section("Looking", results={"looking_basis": None, "looking_effect": None})
    results = {
        "looking_basis": basis,
        "looking_effect": {**estimate.as_dict(), "found": estimate.sign != 0},
    }
    if basis == "dwell":
        explanation, headline = WHY_ONLY_AN_ASSOCIATION, _association_headline(estimate)
    else:
        trials = judgement.fit.design.choices.table
        explanation, headline = _how_durations_were_used(trials), _effect_headline(estimate)
    return Section("Looking", [Paragraph(explanation)], [headline], results)


def durations_cautions(trials: pd.DataFrame) -> Iterator[str]:
    """Say so if trials are marked as timed, but lack durations from which to tell an effect."""
    choices = answered(trials)
    is_timed = is_revealed_by(choices, "timed")
    if has_dealt_durations(choices):
        was_seen = ~np.isnan(both_sides(choices[is_timed], "_reward"))
        if unknown := int((was_seen & np.isnan(both_sides(choices[is_timed], "_shown_ms"))).sum()):
            yield (
                f"The time shown is missing for {counted(unknown, 'timed outcome')}. Each is taken "
                "to be the usual time, and adds nothing to the effect of viewing time."
            )
    elif is_timed.any():
        yield (
            "These trials are marked as timed, but left_shown_ms and right_shown_ms are missing, "
            "or do not vary among outcomes of the same choice and reward. So no effect of viewing "
            "time can be estimated, and anything said of looking is an association."
        )


def _association_headline(estimate: Estimate) -> str:
    return (
        f"{ASSOCIATIONS[estimate.sign]}: the learning rate's log odds differ by "
        f"{estimate.in_words(2)} between no look and one that lasts the whole feedback. This is an "
        "association, and says nothing of a cause, since people chose where to look."
    )


def _effect_headline(estimate: Estimate) -> str:
    text = (
        f"{EFFECTS[estimate.sign]}: the durations were dealt at random, and the whole feedback "
        f"period changes the learning rate's log odds by {estimate.in_words(2)}."
    )
    if estimate.sign == 0:
        text += " If the model is right, that rules out any effect beyond this interval."
    return text


def _how_durations_were_used(trials: pd.DataFrame) -> str:
    return (
        f"In {counted(count_dealt_trials(trials), 'trial')}, chance decided how long each outcome "
        "showed. The wide model was given those durations in the place of dwell, so its estimate "
        "is an effect, which attention or liking cannot explain. It is the effect of being shown "
        "an outcome, whether or not it was looked at throughout, and is scaled up from the dealt "
        "difference to the whole feedback period. The paper's Model 6 uses the person's own "
        "dwell, and so gives only an association."
    )
