"""Put the bandit's verdict into the report: its headlines, its figure and its results.

Nothing is decided here; that is done in verdict/judgement.py. The "wide" model is the one behind
the verdict, and a "twin" is a simulation of the study without a bias, by which its estimates were
corrected (a parametric bootstrap).
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from textwrap import fill

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from matplotlib.axes import Axes

from gazebias.analysis.bandit.choices import seen_by_role
from gazebias.analysis.bandit.models.wide import NAME as WIDE
from gazebias.analysis.bandit.report.looking import AXIS_LABELS, looking_basis, looking_part
from gazebias.analysis.bandit.report.next_step import next_step_headlines
from gazebias.analysis.bandit.verdict.judgement import Judgement
from gazebias.analysis.bandit.verdict.measures import (
    BIAS,
    CONFIRMATORY,
    DISCONFIRMATORY,
    LOGIT_GAP,
    LOOKING,
    Quantity,
)
from gazebias.analysis.contrasts.blocks import (
    BiasWording,
    contrasts_part,
    summary_figure,
)
from gazebias.analysis.contrasts.contrast import Tested
from gazebias.analysis.contrasts.sentences import change_in_words
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Block, Figure, Paragraph, Section, Table
from gazebias.analysis.report.wording import listed

CLAIMS = {
    "confirmation": (
        "Confirmation bias: more was learned from outcomes that confirmed a choice than from "
        "outcomes that went against it."
    ),
    "reverse": (
        "The reverse of confirmation bias: more was learned from outcomes that went against a "
        "choice than from outcomes that confirmed it."
    ),
    "undecided": "Undecided: these data show neither confirmation bias nor its reverse.",
}
# For studies that never show the unchosen outcome.
POSITIVITY_CLAIMS = {
    "positivity": (
        "Positivity bias: more was learned from a choice's good outcomes than from its bad ones."
    ),
    "reverse": (
        "The reverse of a positivity bias: more was learned from a choice's bad outcomes than "
        "from its good ones."
    ),
    "undecided": "Undecided: these data show neither a positivity bias nor its reverse.",
}
ALLOWED_FOR = "The model allows for habits and other known look-alikes, but others remain possible."
ONLY_CHOSEN = (
    "Only the chosen outcome was shown, so the measure is a positivity bias, which cannot be told "
    "from a confirmation bias."
)
SOMETIMES_ONLY_CHOSEN = "Where only the chosen outcome was shown, the measure is a positivity bias."
WIDE_MODEL = (
    "A learning rate is the share of a prediction error by which a symbol's value moves. Habits "
    "and other ways of learning can look like a difference between two rates, so the verdict "
    "comes from the wide model, which holds them beside the bias."
)
# What the wide model allows for beside the bias, by a parameter that it then has.
LOOK_ALIKES = {
    "start": "any starting value",
    "last_choice": "choice traces on four time scales",
    "slowed_fast_habit": "habits that grow more slowly without feedback",
    "forced_fast_habit": "other habits after a forced choice",
    "pair_habit": "habits for pairs and sides",
    "last_outcome": "an effect of the last outcome",
    "liking": "a liking for each symbol",
    "uncertainty": "avoiding or seeking uncertain symbols",
    "lapse": "lapses",
    "early": "learning that slows with experience or follows surprise",
    "matching": "learning that depends on whether the two outcomes match",
}
ABOUT_THE_DOTS = "All are from the wide model, which draws each person towards the group."
PEOPLE_TITLE = "Each person's bias in the wide model"
NOT_ASKED = (
    f"Undecided: the verdict needs the model that allows for habits. Add {WIDE} to --models."
)


def no_verdict_part(reason: str, further_headlines: Sequence[str] = ()) -> Section:
    """Report that there is no estimate of the bias, with a headline that says why."""
    results = {"verdict": "undecided", "verdict_model": WIDE, "verdict_reason": reason}
    return Section("Verdict", [], [reason, *further_headlines], results)


def verdict_part(judgement: Judgement, papers_analysis: Sequence[str] = ()) -> Section:
    """Report a judgement. The caller puts the results under "bandit" in results.json.

    `papers_analysis` has the headlines about the paper's own model, which follow the verdict's.
    """
    next_step = next_step_headlines(judgement)
    if not judgement.fit.is_reliable:
        reason = (
            "Undecided: the verdict's model could not be trusted even after re-tuning and further "
            f"sampling ({', '.join(judgement.fit.problems)})."
        )
        return no_verdict_part(reason, [*papers_analysis, *next_step])
    if judgement.is_positivity:
        label = "Good minus bad outcomes' learning rate"
    else:
        label = "Confirmatory minus disconfirmatory learning rate"
    wording = BiasWording("bandit", label, unbiased=0)
    comparisons = contrasts_part(judgement.contrasts, wording, judgement.interactions)

    claim = _claim(judgement)
    looking = looking_part(judgement)
    headlines = [
        *comparisons.headlines,
        f"{claim} {_limits(judgement)}",
        *papers_analysis,
        *looking.headlines,
        *next_step,
    ]

    blocks: list[Block] = [
        Paragraph(f"{WIDE_MODEL} Here it allows for {listed(_look_alikes(judgement))}."),
        _figure(judgement, label),
        Paragraph(_method(judgement)),
        *looking.blocks,
        Table("bandit_person_bias", PEOPLE_TITLE, judgement.people, shown=False),
    ]
    if judgement.twins:
        blocks.append(_twins_table(judgement))
    blocks += comparisons.blocks

    results = _results(judgement, claim) | looking.results | comparisons.results
    people = judgement.people[["participant"]].assign(bias=judgement.people["mean"]).dropna()
    picture = summary_figure(
        wording, judgement.bias, people, judgement.contrasts, judgement.interactions
    )
    picture = replace(picture, how_to_read=f"{picture.how_to_read} {ABOUT_THE_DOTS}")
    return Section("Verdict", blocks, headlines, results, picture=picture)


def _results(judgement: Judgement, claim: str) -> dict[str, object]:
    """Give the verdict's keys in results.json, which docs/bandit-models.md lists."""
    estimates = judgement.estimates
    return {
        "verdict": judgement.verdict,
        "verdict_model": WIDE,
        "verdict_reason": claim,
        "measure": "positivity" if judgement.is_positivity else "confirmation",
        "bias": judgement.bias.as_dict(),
        "bias_in_logits": estimates[LOGIT_GAP].as_dict(),
        "bias_before_calibration": Estimate.of(judgement.fitted[BIAS]).as_dict(),
        "verdict_rates": {
            rate.name: estimates[rate].mean for rate in (CONFIRMATORY, DISCONFIRMATORY)
        },
        "verdict_allows_for": _look_alikes(judgement),
        "of_free_choices": judgement.is_of_free_choices,
        "twins": len(judgement.twins),
        "person_verdict_rates": judgement.peoples_rates.to_dict("index"),
        "person_bias": judgement.people.set_index("participant").to_dict("index"),
    }


def _look_alikes(judgement: Judgement) -> list[str]:
    parameters = judgement.fit.design.model.parameters
    return [words for name, words in LOOK_ALIKES.items() if name in parameters]


def _claim(judgement: Judgement) -> str:
    """State the verdict, the two rates, and what an "undecided" leaves open."""
    if judgement.is_positivity:
        claim, confirming, opposing = POSITIVITY_CLAIMS[judgement.verdict], "good", "bad"
    else:
        claim, confirming, opposing = CLAIMS[judgement.verdict], "confirmatory", "disconfirmatory"
    if judgement.is_of_free_choices:
        claim = claim.replace(":", ", after free choices:", 1)
    if judgement.has_both_measures:
        claim = claim.replace(":", ", where both outcomes were shown:", 1)
    elif judgement.contrasts:
        claim = claim.replace(":", ", over all levels together:", 1)
    estimates, bias = judgement.estimates, judgement.bias
    whose = "The typical person's" if len(judgement.people) > 1 else "This person's"
    text = (
        f"{claim} {whose} learning rate was {estimates[CONFIRMATORY].mean:.3f} for {confirming} "
        f"outcomes and {estimates[DISCONFIRMATORY].mean:.3f} for {opposing} ones, a difference of "
        f"{bias.in_words()}."
    )
    if judgement.verdict != "undecided":
        return text
    if bias.sign != 0:
        # The rates differ, but their gap in logits does not bear that out.
        return (
            f"{text} That difference can follow from learning more about chosen symbols and from "
            "rewards, with no need for the two to combine."
        )
    return (
        f"{text} If the model is right, the data rule out a bias above {bias.high:.3f}, or a "
        f"reverse one beyond {-bias.low:.3f}."
    )


def _limits(judgement: Judgement) -> str:
    """Say what the verdict allows for, and what it cannot tell apart."""
    if judgement.is_positivity:
        return f"{ONLY_CHOSEN} {ALLOWED_FOR}"
    design = judgement.fit.design
    trials = design.choices.table
    saw_chosen, saw_unchosen = seen_by_role(design.choices)
    seen = pd.DataFrame({"chosen": saw_chosen, "unchosen": saw_unchosen}, trials.index)
    for name, factor in design.factors.items():
        if factor.levels:
            seen_at_level = seen.groupby(trials[name]).any()
            if (seen_at_level["chosen"] & ~seen_at_level["unchosen"]).any():
                return f"{SOMETIMES_ONLY_CHOSEN} {ALLOWED_FOR}"
    return ALLOWED_FOR


def _method(judgement: Judgement) -> str:
    """Say what the twins were, and how much they changed the bias."""
    if not judgement.twins:
        return "No estimate came near a claim, so no twins of the study had to be simulated."
    errors = [twin[BIAS].error for twin in judgement.twins]
    removed = "the bias" if judgement.looking is None else "the bias or the term for looking"
    return (
        f"The study was simulated {len(errors)} times, with its own fitted people on their own "
        f"trials, but without {removed} (a parametric bootstrap). Fitted in "
        f"the same way, these twins misjudged the bias by {np.mean(errors):z.4f} on average. Each "
        "estimate of the verdict is corrected by its twins' mean error, and its interval is "
        "widened for their spread. Each person's own bias gets the group's correction."
    )


def _twins_table(judgement: Judgement) -> Table:
    rows = pd.DataFrame(
        {"twin": number, "measure": quantity.label, **estimate._asdict()}
        for number, twin in enumerate(judgement.twins, start=1)
        for quantity, estimate in twin.items()
    )
    return Table("bandit_twins", "Every estimate in every no-bias twin", rows, shown=False)


def _figure(judgement: Judgement, bias_label: str) -> Figure:
    """Draw a panel for the bias, and one for each other quantity that might be claimed."""
    labels = _panel_labels(judgement, bias_label)
    columns = min(2, len(labels))
    rows = math.ceil(len(labels) / columns)
    drawing, axes = style.panels(rows, columns)
    drawing.set_figheight(0.4 + 1.8 * rows)
    for panel, (quantity, label) in zip(axes, labels.items(), strict=False):
        _draw_against_twins(panel, judgement, quantity)
        panel.set_xlabel(style.literal(fill(label, 50)))
    for unused in axes[len(labels) :]:
        unused.remove()
    style.legend_above(drawing)

    how_to_read = "A claim needs the interval to be clear of the dashed line."
    if judgement.twins:
        how_to_read = (
            "Each cross is the error that the same analysis made in a simulation of this study "
            f"without a bias. {how_to_read}"
        )
    numbers = pd.DataFrame(
        {"measure": label, **judgement.estimates[quantity].as_dict()}
        for quantity, label in labels.items()
    )
    return Figure("bandit_verdict", "Each estimate against chance", how_to_read, drawing, numbers)


def _panel_labels(judgement: Judgement, bias_label: str) -> dict[Quantity, str]:
    """Choose the figure's quantities, each with the label of its axis."""
    labels = {BIAS: bias_label}
    if not judgement.twins:
        return labels
    if basis := looking_basis(judgement):
        labels[LOOKING] = AXIS_LABELS[basis]
    for interaction in judgement.interactions:
        for name in _changes_to_draw(interaction):
            labels[Quantity(name, interaction.name)] = f"Interaction, {name}"
    for contrast in judgement.contrasts:
        for name in _changes_to_draw(contrast):
            words = change_in_words(contrast, name)
            labels[Quantity(name, contrast.name)] = f"Change in bias, {words}"
    return labels


def _changes_to_draw(tested: Tested) -> list[str]:
    """Name a comparison's only change or, of many, the findings."""
    known = [name for name, change in tested.changes.items() if change.is_known]
    return known if len(tested.changes) == 1 else list(filter(tested.is_found, known))


def _draw_against_twins(panel: Axes, judgement: Judgement, quantity: Quantity) -> None:
    """Draw one quantity's posterior as fitted, its calibrated interval and each twin's error."""
    grid, density, _ = array_stats.kde(judgement.fitted[quantity], grid_len=100, bw="scott")
    panel.fill_between(
        grid, density / density.max(), color=style.SKY, alpha=0.5, lw=0, label="As fitted"
    )
    estimate = judgement.estimates[quantity]
    panel.plot([estimate.low, estimate.high], [0.3, 0.3], color=style.BLUE, linewidth=2.5)
    panel.plot(estimate.mean, 0.3, "o", color=style.BLUE, label="Estimate, 95% interval")
    if judgement.twins:
        errors = [twin[quantity].error for twin in judgement.twins]
        heights = np.linspace(0.05, 0.55, len(errors))  # only to keep the crosses apart
        panel.plot(errors, heights, "x", color=style.VERMILION, ms=4, label="A no-bias twin")
    panel.axvline(0, color=style.BLACK, linewidth=0.8, linestyle="--", zorder=0)
    panel.set(yticks=[], ylim=(0, 1.05))
    panel.locator_params("x", nbins=5)
    panel.spines["left"].set_visible(False)
