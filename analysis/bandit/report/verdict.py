"""The verdict in words, in numbers, and drawn against its twins."""

from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from gazebias.analysis.bandit.fitting.draws import pooled
from gazebias.analysis.bandit.fitting.fit import Fit
from gazebias.analysis.bandit.models.wide import NAME
from gazebias.analysis.bandit.verdict.judgement import Judgement
from gazebias.analysis.bandit.verdict.measures import Key, Measures
from gazebias.analysis.contrasts.blocks import Measure, contrasts_part
from gazebias.analysis.contrasts.contrast import Estimate
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table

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
    "This allows for habits of choice and side, likings for symbols, lapses, a pull of the last "
    "outcome, any starting value, and learning that slows with time or follows surprise; other "
    "mechanisms remain possible."
)
ONLY_CHOSEN = (
    "Only the chosen outcome was shown, so the measure is a positivity bias, which cannot be told "
    "from a confirmation bias."
)
NOT_ASKED = f"Undecided: the verdict needs the model named {NAME}. Add {NAME} to --models."


def verdict_part(judgement: Judgement | None, papers: Fit | None) -> Section:
    """`papers` is a sound fit of the paper's own model, if there is one."""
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
    if papers is not None:
        _add_papers_model(part, papers)
    return part


def _add_judgement(part: Section, judgement: Judgement) -> None:
    estimates, looking = judgement.estimates, judgement.looking
    label = (
        "Good minus bad outcomes' rate"
        if judgement.is_positivity
        else "Confirmatory minus disconfirmatory rate"
    )
    comparisons = contrasts_part(judgement.contrasts, Measure("bandit", label, 0))
    part.headlines = [_claim(judgement), *comparisons.headlines]
    if looking:
        part.headlines.append(_looking(looking))
    part.headlines.append(
        f"{ONLY_CHOSEN} {ALLOWED_FOR}" if judgement.is_positivity else ALLOWED_FOR
    )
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
        Heading("The verdict"),
        _figure(judgement, label),
        Paragraph(_method(judgement)),
        Table("bandit_person_bias", "Each person's bias, with its 95% interval", judgement.people),
        *comparisons.blocks,
    ]
    if judgement.twins:
        rows = pd.DataFrame(
            {"twin": number, "measure": ": ".join(key), **found._asdict()}
            for number, twin in enumerate(judgement.twins, start=1)
            for key, found in twin.items()
        )
        part.blocks.append(
            Table("bandit_twins", "Every estimate in every no-bias twin", rows, False)
        )


def _rates(judgement: Judgement) -> dict[str, float]:
    return {kind: judgement.estimates[kind,].mean for kind in ("confirmatory", "disconfirmatory")}


def _claim(judgement: Judgement) -> str:
    claims, bias = POSITIVITY_CLAIMS if judgement.is_positivity else CLAIMS, judgement.bias
    own, other = _rates(judgement).values()
    over = " Over all levels together, the" if judgement.contrasts else " The"
    text = (
        f"{claims[judgement.verdict]}{over} typical person's learning rates were {own:.3f} and "
        f"{other:.3f}, a difference of {bias.in_words()}."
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
        "a look lasting the whole feedback changes the logit of the learning rate by "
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
        "spread."
    )


def _figure(judgement: Judgement, label: str) -> Figure:
    """A panel for the bias, and one for each other claim that twins were played for."""
    shown: dict[Key, str] = {("bias",): label}
    if judgement.twins:
        shown |= {("looking",): "Effect of looking (logits)"} if judgement.looking else {}
        for contrast in judgement.contrasts:
            first = next(iter(contrast.changes))
            shown[contrast.factor.name, first] = f"Change in bias, {contrast.factor.name}: {first}"
    shown = {key: words for key, words in shown.items() if np.isfinite(judgement.fitted[key]).all()}
    columns = min(2, len(shown))
    drawing, axes = style.panels(-(-len(shown) // columns), columns)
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
        panel.set(xlabel=style.literal(words), yticks=[], ylim=(0, 1.05))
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
        "bandit_verdict", "The size of the bias", how_to_read, drawing, pd.DataFrame(rows)
    )


def _add_papers_model(part: Section, papers: Fit) -> None:
    interaction = Estimate(*papers.group.loc["interaction", ["mean", "low", "high"]])
    found = Measures(papers.design).of_group(pooled(papers.draws.coefficients))
    estimates = {key: Estimate.of(draws) for key, draws in found.items()}
    text = (
        f"The paper's own model ({papers.model}), which allows for no look-alike, gives a bias of "
        f"{estimates['bias',].in_words()}"
    )
    text += f", from a choice-by-reward interaction of {interaction.in_words(2)}"
    by = {key: each for key, each in estimates.items() if key[1:] and each.is_known}
    text += (
        "".join(f"; for {column} {name}, {each.in_words()}" for (column, name), each in by.items())
        + "."
    )
    if estimates["bias",].sign > 0 and part.results["verdict"] == "undecided":
        text += " That alone is no evidence of bias, since habits can produce it."
    part.blocks.append(Paragraph(text))
    part.results["papers_model"] = {
        "model": papers.model,
        "bias": estimates["bias",]._asdict(),
        "by": {},
    }
    for (column, name), each in by.items():
        part.results["papers_model"]["by"].setdefault(column, {})[name] = each._asdict()
