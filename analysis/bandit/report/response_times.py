"""The report's part on models of response times and of gaze during the choice.

It appears only when such a model was asked for, as with --models m5+gaze+diffusion. The numbers
come from ../response_times.py. A model's *arguments* are those of its distribution of choice and
time, such as a diffusion's drift and separation.
"""

from collections.abc import Sequence

import pandas as pd

from gazebias.analysis.bandit.models import is_built_in
from gazebias.analysis.bandit.response_times import KINDS, mean_arguments, quantile_check
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.report import style
from gazebias.analysis.report.blocks import Figure, Heading, Paragraph, Section, Table
from gazebias.analysis.report.vocabulary import in_words
from gazebias.analysis.report.wording import columns_in_words
from gazebias.sessions.seeds import random_stream

MEANINGS = {
    "drift": "How fast evidence builds up for the preferred symbol, in noise SDs a second",
    "separation": "The distance between the two bounds. Wider ones are slower and more accurate",
    "start": "Where evidence starts, from 0 (at the bound for right) to 1 (at that for left)",
    "left_drift": "How fast evidence builds up for the left symbol, each second",
    "right_drift": "How fast evidence builds up for the right symbol, each second",
    "drift_sd": "How much that speed varies from trial to trial",
    "threshold": "How much evidence a response needs",
    "start_range": "The most evidence that there can be before the symbols appear",
    "non_decision_s": "The seconds spent on seeing and moving, and not on deciding",
    "stray_share": "The share of responses that are allowed to be anticipations or lapses",
}


def response_times_part(fits: Sequence[Fit], missed_trials: int, seed: int) -> Section:
    """Report on those of these reliable fits that predict times, or read gaze during the choice."""
    part = Section("Response times")
    for fit in fits:
        if fit.design.step.response.has_time:
            _add_timed_model(part, fit, seed)
    if part.blocks and missed_trials:
        caution = (
            f"In {missed_trials} trials there was no response in time. The models do not know of "
            "the deadline, so they take responses to be somewhat faster than they would have been."
        )
        part.blocks.insert(0, Paragraph(caution, is_caution=True))
    for fit in fits:
        if is_built_in(fit.design.model) and "choice_gaze" in fit.group.index:
            part.blocks.append(Paragraph(_gaze_text(fit)))
    if part.blocks:
        part.blocks.insert(0, Heading("Response times, and gaze during the choice"))
    return part


def _add_timed_model(part: Section, fit: Fit, seed: int) -> None:
    name, design = in_words(fit.model), fit.design
    arguments = mean_arguments(fit)
    rows = [
        {"quantity": argument, "meaning": MEANINGS[argument], **estimate.as_dict()}
        for argument, estimate in arguments.items()
    ]
    check = quantile_check(fit, random_stream(seed, "response times", fit.model))
    is_covered = check["observed_ms"].between(check["low"], check["high"])
    untimed = int((design.choices.facts["predicted"] - design.choices.facts["timed"]).sum())

    text = f"{name} predicts each free choice together with its time."
    if untimed:
        text += f" {untimed} free choices have no time, and are learned from but not predicted."
    if not check.empty:
        largest_miss_ms = (check["observed_ms"] - check["predicted_ms"]).abs().max()
        text += (
            f" Of {len(check)} observed quantiles, {is_covered.sum()} lie within its 95% range, "
            f"and the furthest is {largest_miss_ms:.0f} ms from its prediction."
        )
    title = f"{name} in plain words: means over these people, with 95% intervals"
    part.blocks += [Paragraph(text), Table(f"bandit_times_{fit.model}", title, pd.DataFrame(rows))]
    if design.factors:
        text = (
            f"That table and the figure pool all levels of {columns_in_words(design.factors)}. "
            "The model's parameters differ between them by these amounts."
        )
        differences = fit.group[fit.group.index.str.contains(":")].drop(columns="scale")
        title = f"Differences in the group means of {name}"
        table = Table(f"bandit_times_differences_{fit.model}", title, differences.reset_index())
        part.blocks += [Paragraph(text), table]
    if not check.empty:
        part.blocks.append(_quantile_figure(fit.model, check))
    part.results.setdefault("response_times", {})[fit.model] = {
        **{argument: estimate.as_dict() for argument, estimate in arguments.items()},
        "quantiles_covered": int(is_covered.sum()),
        "quantiles": len(check),
    }


def _quantile_figure(model: str, check: pd.DataFrame) -> Figure:
    drawing, panels = style.panels(1, len(KINDS), share_y=True)
    for panel, kind in zip(panels, KINDS, strict=True):
        rows = check[check["choice"] == kind]
        at = rows["quantile"]
        panel.fill_between(at, rows["low"], rows["high"], color=style.BLUE, alpha=0.2, linewidth=0)
        panel.plot(at, rows["predicted_ms"], color=style.BLUE, label="predicted, with 95% range")
        panel.plot(at, rows["observed_ms"], "o", color=style.BLACK, markersize=4, label="observed")
        panel.set(xlabel=f"Quantile, in choices of the {kind} symbol", xlim=(0, 1), xticks=at)
    panels[0].set_ylabel("Response time (ms)")
    style.legend_above(drawing)
    caption = (
        "Each person's quantiles of response time, averaged over people. Where points leave the "
        "band, the model misses the shape of the times, and its parameters need caution."
    )
    title = f"Observed and predicted response times, {in_words(model)}"
    return Figure(f"bandit_time_quantiles_{model}", title, caption, drawing, check)


def _gaze_text(fit: Fit) -> str:
    weight = Estimate(*fit.group.loc["choice_gaze", ["mean", "low", "high"]])
    finding = {
        1: "the symbol that was looked at longer was chosen more often than its value predicts",
        -1: "the symbol that was looked at longer was chosen less often than its value predicts",
        0: "looking longer at a symbol showed no clear link with choosing it, beyond its value",
    }[weight.sign]
    return (
        f"In {in_words(fit.model)}, {finding}. Looking at only one symbol goes with a change in "
        f"its logit of {weight.in_words(2)}. This is an association: gaze during a choice may "
        "follow the decision as well as drive it."
    )
