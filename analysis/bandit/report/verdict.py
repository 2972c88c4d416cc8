"""The verdict in words, in numbers, and drawn against its twins."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from gazebias.analysis.bandit.choices import seen_by_role
from gazebias.analysis.bandit.models.wide import NAME
from gazebias.analysis.bandit.verdict.judgement import Judgement
from gazebias.analysis.bandit.verdict.measures import Key
from gazebias.analysis.contrasts.blocks import (
    Measure,
    change_in_words,
    contrasts_part,
    summary_figure,
)
from gazebias.analysis.contrasts.contrast import Estimate
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure, Paragraph, Section, Table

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
ALLOWED_FOR = (
    "This allows for habits of choice and side, likings for symbols, lapses, an effect of the last "
    "outcome, any starting value, and learning that slows with time or follows surprise; other "
    "mechanisms remain possible."
)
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
NOT_ASKED = (
    f"Undecided: the verdict needs the model that allows for habits. Add {NAME} to --models."
)


def verdict_part(judgement: Judgement | None) -> Section:
    """Its results belong under "bandit"."""
    results: dict[str, Any] = {"verdict": "undecided", "verdict_model": NAME}
    part = Section("Verdict", results=results)
    if judgement is None:
        part.headlines = [NOT_ASKED]
    elif not judgement.fit.is_reliable:
        part.headlines = [
            "Undecided: the verdict's model could not be trusted even after re-tuning and further "
            f"sampling ({', '.join(judgement.fit.problems)})."
        ]
    else:
        _add_judgement(part, judgement)
    results["verdict_reason"] = part.headlines[0]
    return part


def _add_judgement(part: Section, judgement: Judgement) -> None:
    estimates, looking = judgement.estimates, judgement.looking
    label = (
        "Good minus bad outcomes' learning rate"
        if judgement.is_positivity
        else "Confirmatory minus disconfirmatory learning rate"
    )
    measure = Measure("bandit", label, 0)
    comparisons = contrasts_part(judgement.contrasts, measure)
    people = judgement.people[["participant"]].assign(bias=judgement.people["mean"])
    part.picture = summary_figure(measure, judgement.bias, people, judgement.contrasts)
    part.headlines = [_claim(judgement), *comparisons.headlines]
    if looking:
        part.headlines.append(_looking(looking))
    part.headlines.append(" ".join([*_partial_feedback(judgement), ALLOWED_FOR]))
    part.results |= comparisons.results | {
        "verdict": judgement.verdict,
        "measure": "positivity" if judgement.is_positivity else "confirmation",
        "bias": judgement.bias._asdict(),
        "bias_in_logits": estimates["logit_gap",]._asdict(),
        "bias_before_calibration": Estimate.of(judgement.fitted["bias",])._asdict(),
        "verdict_rates": _rates(judgement),
        "twins": len(judgement.twins),
        "looking_effect": looking and looking._asdict() | {"found": bool(looking.sign)},
        "person_bias": judgement.people.set_index("participant").to_dict("index"),
    }
    part.blocks = [
        Paragraph(WIDE_MODEL),
        _figure(judgement, label),
        Paragraph(_method(judgement)),
        Table("bandit_person_bias", "Each person's bias", judgement.people, shown=False),
    ]
    if judgement.twins:
        rows = pd.DataFrame(
            {"twin": number, "measure": ": ".join(key), **found._asdict()}
            for number, twin in enumerate(judgement.twins, start=1)
            for key, found in twin.items()
        )
        title = "Every estimate in every no-bias twin"
        part.blocks.append(Table("bandit_twins", title, rows, shown=False))
    part.blocks += comparisons.blocks


def _partial_feedback(judgement: Judgement) -> list[str]:
    if judgement.is_positivity:
        return [ONLY_CHOSEN]
    design = judgement.fit.design
    own, other = seen_by_role(design.choices)
    seen = pd.DataFrame({"own": own, "other": other}, design.choices.table.index)
    for name in (name for name, factor in design.factors.items() if factor.levels):
        levels = seen.groupby(design.choices.table[name]).any()
        if (levels["own"] & ~levels["other"]).any():
            return [SOMETIMES_ONLY_CHOSEN]
    return []


def _rates(judgement: Judgement) -> dict[str, float]:
    return {kind: judgement.estimates[kind,].mean for kind in ("confirmatory", "disconfirmatory")}


def _claim(judgement: Judgement) -> str:
    claims, bias = POSITIVITY_CLAIMS if judgement.is_positivity else CLAIMS, judgement.bias
    own, other = _rates(judgement).values()
    whose = "The typical person's" if len(judgement.people) > 1 else "This person's"
    claim = claims[judgement.verdict]
    if judgement.contrasts:
        claim = claim.replace(":", ", over all levels together:", 1)
    kinds = ("good", "bad") if judgement.is_positivity else ("confirmatory", "disconfirmatory")
    text = (
        f"{claim} {whose} learning rate was {own:.3f} for {kinds[0]} "
        f"outcomes and {other:.3f} for {kinds[1]} ones, a difference of {bias.in_words()}."
    )
    if judgement.verdict != "undecided":
        return text
    if bias.sign:
        return (
            f"{text} That difference can follow from learning more about chosen symbols and from "
            "rewards, with no need for the two to combine."
        )
    return (
        f"{text} The data rule out a bias above {bias.high:.3f}, or a reverse one beyond "
        f"{-bias.low:.3f}."
    )


def _looking(effect: Estimate) -> str:
    size = (
        "a look lasting the whole feedback changes the learning rate's log odds by "
        f"{effect.in_words(2)}"
    )
    if not effect.sign:
        return (
            f"No clear link between looking and learning: {size}, which rules out any larger "
            "effect."
        )
    return (
        f"{'More' if effect.sign > 0 else 'Less'} was learned from outcomes that were looked at "
        f"longer: {size}."
    )


def _method(judgement: Judgement) -> str:
    if not judgement.twins:
        return "No estimate came near a claim, so no twins of the study had to be simulated."
    errors = [twin["bias",].mean - twin["bias",].truth for twin in judgement.twins]
    return (
        f"The study was simulated {len(errors)} times, with its own fitted people on their own "
        "trials, but without the bias or the effect of looking. Fitted in the same way, these "
        f"twins misjudged the bias by {np.mean(errors):z.4f} on average. Each estimate of the "
        "verdict is corrected by its twins' mean error, and its interval is widened for their "
        "spread. Each person's own bias gets the group's correction."
    )


def _figure(judgement: Judgement, label: str) -> Figure:
    """A panel for the bias and for each other claim. Among many levels, only clear changes."""
    shown: dict[Key, str] = {("bias",): label}
    if judgement.twins:
        shown |= (
            {("looking",): "Effect of looking on the learning rate (log odds)"}
            if judgement.looking
            else {}
        )
        for contrast in judgement.contrasts:
            shown |= {
                (contrast.factor.name, name): f"Change in bias, {change_in_words(contrast, name)}"
                for name in contrast.changes
                if len(contrast.changes) == 1 or contrast.is_found(name)
            }
    shown = {key: words for key, words in shown.items() if np.isfinite(judgement.fitted[key]).all()}
    columns = min(2, len(shown))
    drawing, axes = style.panels(-(-len(shown) // columns), columns)
    drawing.set_figheight(0.4 + 1.8 * len(axes) / columns)
    rows = []
    for panel, (key, words) in zip(axes, shown.items(), strict=False):
        grid, density, _ = array_stats.kde(judgement.fitted[key], grid_len=100, bw="scott")
        panel.fill_between(
            grid, density / density.max(), color=style.SKY, alpha=0.5, lw=0, label="As fitted"
        )
        mean, low, high = found = judgement.estimates[key]
        panel.plot([low, high], [0.3, 0.3], color=style.BLUE, linewidth=2.5)
        panel.plot(mean, 0.3, "o", color=style.BLUE, label="Estimate, 95% interval")
        if errors := [twin[key].mean - twin[key].truth for twin in judgement.twins]:
            heights = np.linspace(0.05, 0.55, len(errors))
            panel.plot(errors, heights, "x", color=style.VERMILION, ms=4, label="A no-bias twin")
        panel.axvline(0, color=style.BLACK, linewidth=0.8, linestyle="--", zorder=0)
        panel.set(xlabel=style.literal(fill(words, 50)), yticks=[], ylim=(0, 1.05))
        panel.locator_params("x", nbins=5)
        panel.spines["left"].set_visible(False)
        rows.append({"measure": words, **found._asdict()})
    for panel in axes[len(shown) :]:
        panel.remove()
    style.legend_above(drawing)
    how_to_read = (
        "Each cross is what the same analysis found in a simulation of this study without the "
        "effect. A claim needs the interval to be clear of the dashed line."
        if judgement.twins
        else "A claim needs the interval to be clear of the dashed line."
    )
    return Figure(
        "bandit_verdict", "Each estimate against chance", how_to_read, drawing, pd.DataFrame(rows)
    )
