"""Draw images/bandit-verdict.png, and print the numbers of the example in bandit-models.md.

Two studies of 29 people are simulated: one with habits and no bias, and one with a bias.
"""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

import gazebias as gb
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.model_analysis import PapersRates
from gazebias.analysis.bandit.verdict.judgement import Judgement, judge
from gazebias.analysis.bandit.verdict.measures import BIAS
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report import style
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings

SEED = 1
IMAGE = Path(__file__).parent / "images" / "bandit-verdict.png"
ROWS = ["The paper's model", "Wide model, as fitted", "Errors in the twins", "Wide, calibrated"]


def draw(panel: Axes, papers_bias: Estimate, judgement: Judgement) -> None:
    """Draw one study's estimates of the bias, in the order of ROWS."""
    fitted = Estimate.of(judgement.fitted[BIAS])
    for row, bias, colour in (
        (0, papers_bias, style.ORANGE),
        (1, fitted, style.SKY),
        (3, judgement.bias, style.BLUE),
    ):
        panel.plot([bias.low, bias.high], [row, row], color=colour, linewidth=2.5)
        panel.plot(bias.mean, row, "o", color=colour)
    errors = [twin[BIAS].error for twin in judgement.twins]
    panel.plot(errors, 2 + np.linspace(-0.2, 0.2, len(errors)), "x", color=style.VERMILION, ms=4)
    if not errors:
        panel.text(0.005, 2, "none were needed", color=style.GREY, va="center")
    panel.axvline(0, color=style.BLACK, linewidth=0.8, linestyle="--", zorder=0)
    panel.set_yticks(range(len(ROWS)), ROWS)
    panel.set(xlabel="Bias in learning rates", xlim=(-0.05, 0.18), ylim=(3.5, -0.5))


def describe(papers_bias: Estimate, judgement: Judgement) -> None:
    """Print what the page's worked example quotes."""
    fitted = judgement.fitted[BIAS]
    print(f"  m6: {papers_bias.in_words(4)}")
    print(f"  as fitted: {Estimate.of(fitted).in_words(4)}, SD {fitted.std():.4f}")
    for quantity, estimate in judgement.estimates.items():
        print(f"  {quantity.label}: {estimate.in_words(4)}")
    if judgement.twins:
        errors = np.array([twin[BIAS].error for twin in judgement.twins])
        claimed_sd = np.sqrt(np.mean([twin[BIAS].sd ** 2 for twin in judgement.twins]))
        print(f"  {len(errors)} twins: mean error {errors.mean():.4f}, SD {errors.std(ddof=1):.4f}")
        print(f"  their posterior SD: {claimed_sd:.4f}")


def main() -> None:
    studies = {
        "A habit, no bias": gb.simulate("m1p", mean={"stickiness": 1.5}, seed=SEED),
        "The paper's bias": gb.simulate("m6", seed=SEED),
    }
    drawing, axes = style.panels(1, 2, share_y=True)
    drawing.set_figheight(2.4)
    for panel, (name, trials) in zip(axes, studies.items(), strict=True):
        papers_fit = gb.fit(trials, "m6", seed=SEED)
        papers_bias = PapersRates(papers_fit, bootstrap_draws=0, seed=SEED).estimates[BIAS]
        judgement = judge(arrange(trials), BanditAnalysisSettings(), SEED)
        draw(panel, papers_bias, judgement)
        panel.set_title(f"{name}: {judgement.verdict}", size=9)
        print(name)
        describe(papers_bias, judgement)
    drawing.savefig(IMAGE, dpi=130)


if __name__ == "__main__":
    main()
