"""The paper's own analysis beside the verdict, and why the two differ in this study.

"The paper", Tarantola et al. (2021), tests for a bias in a model that allows for no habit. The
verdict uses the wide model, and corrects its estimate by simulation. The *steps* lead from one to
the other: the same bias in the paper's model, in that model with one habit, in the wide model, and
corrected.
"""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import Floats
from gazebias.analysis.bandit.model_analysis import ModelAnalysis
from gazebias.analysis.bandit.models.wide import TRACE_RATES, starting_value
from gazebias.analysis.bandit.verdict.judgement import Judgement
from gazebias.analysis.bandit.verdict.measures import BIAS, Measures
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.modelling.fitting.draws import pooled
from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.modelling.language.recording import Namespace
from gazebias.analysis.report.blocks import Heading, Paragraph, Section, Table
from gazebias.analysis.report.vocabulary import in_words
from gazebias.analysis.report.wording import listed

# The wide model's weights that together are what always having taken a symbol adds to its log odds.
HABITS = (*TRACE_RATES, "pair_habit")
# An interval that is this many times as wide as the paper's is a reason worth giving.
MUCH_WIDER = 1.3
# Values run from 0 to 1. Some designs, such as fixed pairs, hardly show where they start, and a
# wider interval than this is mostly the prior's.
WIDEST_MEASURED_START = 0.4
STEPS_TEXT = (
    "Each row estimates the same bias, and allows for more than the row above it. A drop from one "
    "row to the next is what the addition explains. Only the last row decides the verdict."
)


class Step(NamedTuple):
    """One estimate of the bias. `addition` says what it adds to the step before it."""

    analysis: str
    addition: str
    bias: Estimate


def papers_analysis_part(analysis: ModelAnalysis) -> Section:
    """Give a headline, the table of steps and its results, or nothing without the paper's fit."""
    fit, judgement = analysis.papers_fit, analysis.judgement
    if fit is None:
        return Section("The paper's own analysis")
    term = "interaction" if "interaction" in fit.design.model.parameters else "rewarded"
    test = Estimate(*fit.group.loc[term, ["mean", "low", "high"]])
    steps = _steps(analysis, fit)
    headline = _papers_finding(fit, steps[0].bias, test, is_positivity=term == "rewarded")
    part = Section("The paper's own analysis")
    part.results["bias_by_analysis"] = {step.analysis: step.bias.as_dict() for step in steps}
    if judgement is None or not judgement.fit.is_reliable:
        part.headlines = [f"{headline} It allows for no habit, so it cannot give a verdict."]
        return part
    part.headlines = [f"{headline} {_beside_the_verdict(judgement, fit, steps, test)}"]
    part.results["habit"] = _habit(judgement).as_dict()
    rows = pd.DataFrame({"analysis": step.analysis, **step.bias.as_dict()} for step in steps)
    part.blocks = [
        Heading("From the paper's analysis to the verdict"),
        Paragraph(STEPS_TEXT),
        Table("bandit_bias_by_analysis", "The bias in each analysis, with 95% intervals", rows),
    ]
    return part


def _steps(analysis: ModelAnalysis, papers_fit: Fit) -> list[Step]:
    steps = [Step(in_words(papers_fit.model), "", _bias_in(papers_fit))]
    if with_habit := analysis.reliable_fits.get(f"{papers_fit.model}p"):
        steps.append(
            Step(in_words(with_habit.model), "with one habit in the model", _bias_in(with_habit))
        )
    judgement = analysis.judgement
    if judgement is not None and judgement.fit.is_reliable:
        as_fitted = Estimate.of(judgement.fitted[BIAS])
        steps.append(Step("Wide model, as fitted", "with the wide model's look-alikes", as_fitted))
        if judgement.twins:
            addition = "after taking off the error that this fit makes in simulations"
            steps.append(Step("Wide model, corrected by simulation", addition, judgement.bias))
    return steps


def _bias_in(fit: Fit) -> Estimate:
    return Estimate.of(Measures(fit.design).of_group(pooled(fit.draws.coefficients))[BIAS])


def _papers_finding(fit: Fit, bias: Estimate, test: Estimate, *, is_positivity: bool) -> str:
    """State what the paper's test finds. `test` is the one parameter that it goes by."""
    kind = "a positivity bias" if is_positivity else "confirmation bias"
    finding = {1: f"finds {kind}", -1: f"finds the reverse of {kind}", 0: "finds no clear bias"}
    return (
        f"The paper's own analysis: its {in_words(fit.model)} {finding[test.sign]}, with rates "
        f"that differ by {bias.in_words()}."
    )


def _beside_the_verdict(judgement: Judgement, fit: Fit, steps: list[Step], test: Estimate) -> str:
    """Say that the paper's analysis agrees with the verdict, or else why it does not."""
    papers_bias, bias = steps[0].bias, judgement.bias
    verdicts_sign = 0 if judgement.verdict == "undecided" else bias.sign
    is_compatible = bias.side_of(papers_bias.mean) == 0
    if is_compatible and test.sign == verdicts_sign:
        return "That agrees with the verdict."
    sentences = ["But it allows for no habit."]
    if ignored := _what_it_ignores(judgement, fit):
        sentences = [f"But it ignores that {listed(ignored)}."]
    changes = listed(f"{step.bias.mean:z.3f} {step.addition}" for step in steps[1:])
    sentences.append(f"The difference becomes {changes}.")
    widening = (bias.high - bias.low) / (papers_bias.high - papers_bias.low)
    if is_compatible and widening > MUCH_WIDER:
        sentences.append(
            f"The interval also gets {widening:.1f} times as wide, as these are hard to tell from "
            "a bias."
        )
    return " ".join(sentences)


def _what_it_ignores(judgement: Judgement, papers_fit: Fit) -> list[str]:
    """List what is clearly so in this study, and that the paper's model takes to be otherwise."""
    clauses = []
    habit = _habit(judgement)
    if habit.sign != 0:
        tendency = "repeat" if habit.sign > 0 else "avoid"
        clauses.append(
            f"people tended to {tendency} earlier choices whatever came of them (by up to "
            f"{abs(habit.mean):.1f} in log odds)"
        )
    # The model's own function needs only an object that has the parameters as attributes.
    parameters = cast("Namespace", SimpleNamespace(**_typical_parameters(judgement)))
    start = Estimate.of(np.asarray(starting_value(parameters)))
    first_showings = papers_fit.trialwise.groupby(["participant", "visit", "symbol"]).head(1)
    # With gains and losses the paper's model has several starting values, and none is quoted.
    assumed = first_showings["value"].round(2).unique()
    is_measured = start.high - start.low < WIDEST_MEASURED_START
    if len(assumed) == 1 and is_measured and start.side_of(assumed[0]) != 0:
        clauses.append(f"a new symbol's value was {start.mean:z.2f} and not {assumed[0]:g}")
    if judgement.is_of_free_choices and "forced" not in papers_fit.design.factors:
        forced_share = papers_fit.design.choices.table["forced"].mean()
        clauses.append(f"{forced_share:.0%} of the choices were forced")
    return clauses


def _habit(judgement: Judgement) -> Estimate:
    """Give the log odds of a symbol that was always taken, over one that never was."""
    parameters = _typical_parameters(judgement)
    return Estimate.of(sum(parameters[name] for name in HABITS))


def _typical_parameters(judgement: Judgement) -> Mapping[str, Floats]:
    fit = judgement.fit
    return fit.design.typical(pooled(fit.draws.coefficients), {})
