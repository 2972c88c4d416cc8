"""The pupil's part of the bandit's section in a report: two figures, and what may be said of them.

regression.py has the statistics. Where the design cannot separate a response from light or from
the eye's position, the curves are still drawn, but folded away, and nothing is tested or claimed.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import stdtrit

from gazebias.analysis.bandit.pupil import regression
from gazebias.analysis.bandit.pupil.regression import Coefficients, PupilTests
from gazebias.analysis.gaze.sampling import Floats
from gazebias.analysis.pupil.epochs import KEPT, NO_BASELINE, left_out_in_words
from gazebias.analysis.report.blocks import Block, Figure, Heading, Paragraph, Results, Table
from gazebias.analysis.report.style import (
    BLACK,
    BLUE,
    GREY,
    TEXT_PT,
    VERMILION,
    legend_above,
    panels,
)
from gazebias.analysis.report.wording import counted, listed
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.trials.common import KEY as TRIAL_KEY

TITLES = {
    "chosen_reward": "Chosen symbol rewarded",
    "unchosen_reward": "Unchosen symbol rewarded",
    "chosen_surprise": "Surprise at the chosen outcome",
    "unchosen_surprise": "Surprise at the unchosen outcome",
}
# These complete "The pupil was larger ...".
WHEN = {
    "chosen_reward": "when the chosen symbol gave the better outcome",
    "unchosen_reward": "when the unchosen symbol gave the better outcome",
    "chosen_surprise": "the more surprising the chosen outcome was",
    "unchosen_surprise": "the more surprising the unchosen outcome was",
}
TIME_LABEL = "Time from the outcomes (ms)"
EPOCH_COLUMNS = ["status", "baseline_diameter", "measured_share", "gaze_shift_deg", "is_corrected"]


@dataclass
class PupilPart:
    """`results` belongs under "bandit" in results.json. All are empty if no pupil was recorded."""

    blocks: list[Block] = field(default_factory=list)
    headlines: list[str] = field(default_factory=list)
    results: Results = field(default_factory=dict)


def pupil_part(
    epochs: pd.DataFrame | None,
    trials: pd.DataFrame,
    trialwise: pd.DataFrame | None,
    settings: BanditAnalysisSettings,
    seed: int,
) -> PupilPart:
    """Analyse the epochs, as tables.py makes them, of the trials that are included."""
    if epochs is None or (epochs["status"] == NO_BASELINE).all():
        return PupilPart()
    epochs = regression.with_regressors(epochs, trials, trialwise)
    account: list[Block] = [
        Paragraph(_account(epochs, has_model=trialwise is not None)),
        Table(
            "bandit_pupil_trials",
            "What became of each pupil epoch",
            epochs[[*TRIAL_KEY, *EPOCH_COLUMNS]],
            shown=False,
        ),
    ]
    # Even held gaze leans with the outcomes, so an uncorrected session could fake a response.
    kept = epochs[(epochs["status"] == KEPT) & epochs["is_corrected"]]
    results: Results = {"epochs": len(epochs), "kept": len(kept), "tested": False, "effects": []}
    if kept.empty:
        return PupilPart([Heading("The pupil", folded=True), *account], [], {"pupil": results})

    fitted = regression.regress(kept)
    reasons = regression.obstacles(kept, fitted, settings.colours_were_matched)
    tests = None if reasons else regression.compare_with_zero(fitted, random_stream(seed, "pupil"))
    figures = [_mean_figure(kept)]
    if fitted.curves:
        figures.append(
            _terms_figure(fitted, regression.regress(kept, "uncorrected_percent"), tests)
        )
    is_pupil_study = bool(kept["is_gaze_held"].any())
    if tests is None:
        finding = f"No claim is made about the pupil: {'; '.join(reasons)}."
        remedy = "" if is_pupil_study else " The design pupil is made for that question."
        lead = Paragraph(finding + remedy, is_caution=True)
        results["not_tested_because"] = reasons
    else:
        finding = _finding(tests)
        lead = Paragraph(finding)
        results |= {"tested": True, "effects": tests.effects, "terms": _results(fitted, tests)}
    return PupilPart(
        [Heading("The pupil", folded=not is_pupil_study), lead, *figures, *account],
        [finding] if is_pupil_study else [],
        {"pupil": results},
    )


def pupil_methods(results: Results) -> str:
    """Return the sentences for the draft of the methods, from the results of a tested pupil."""
    terms = [TITLES[term].lower() for term in results["terms"]]
    model = ""
    if "chosen_surprise" in results["terms"]:
        model = ", the model's values and its unsigned prediction errors (surprise)"
    return (
        "Pupil diameter was averaged over 10 ms and cleaned after Kret and Sjak-Shie (2019). "
        "Speeds beyond 16 MADs and 50 ms around blinks were rejected, gaps of up to 600 ms "
        "interpolated, "
        "and the signal filtered at 4 Hz. The effect of gaze position was estimated from the steps "
        "in measured size across saccades, and removed. Epochs were expressed against the first "
        "50 ms of the feedback, and left out if their baseline was missing or beyond 2 SD, if over "
        "half was not measured, if gaze left the centre, or if position could not be corrected "
        f"for ({results['kept']:,} of {results['epochs']:,} were kept). "
        "Each participant's epochs were regressed every 50 ms "
        f"on the outcomes{model}. With the two colours of reward weighted equally, "
        f"{counted(len(terms), 'term')} ({listed(terms)}) went into cluster-based permutation "
        "tests, with Bonferroni's correction."
    )


def _account(epochs: pd.DataFrame, has_model: bool) -> str:
    """Say which epochs were used, and what could not be done."""
    kept = epochs[epochs["status"] == KEPT]
    text = (
        f"Of {len(epochs):,} pupil epochs, {len(kept):,} were kept. Left out: "
        f"{left_out_in_words(epochs['status'])}. A person's visits and conditions are fitted "
        "together, and groups are pooled."
    )
    kept_counts = (epochs["status"] == KEPT).groupby(epochs["participant"]).sum()
    too_few = list(kept_counts.index[kept_counts < regression.FEWEST_TRIALS])
    if too_few:
        text += (
            f" With under {regression.FEWEST_TRIALS} epochs, the regression lacks "
            f"{listed(too_few)}."
        )
    is_corrected = kept.groupby(["participant", "visit"])["is_corrected"].all()
    if not is_corrected.all():
        text += (
            f" In {counted(int((~is_corrected).sum()), 'session')} there were too few saccades to "
            "correct for the eye's position, so the figures and tests leave those epochs out."
        )
    if not has_model:
        text += " Without a reliable fit of the paper's model, there are no prediction errors."
    return text


def _finding(tests: PupilTests) -> str:
    sentences = []
    for term in tests.effects:
        heaviest = min(tests.by_term[term].clusters, key=lambda cluster: -abs(cluster.mass))
        sentences.append(
            f"The pupil was {'larger' if heaviest.mass > 0 else 'smaller'} {WHEN[term]} (a cluster "
            f"from {heaviest.start_ms:g} to {heaviest.end_ms:g} ms, p = {tests.p_value(term):.2g})."
        )
    if sentences:
        return " ".join(sentences)
    people = max(test.participants for test in tests.by_term.values())
    text = f"The pupil showed no reliable response to which outcomes came, in {people} people."
    # Flipping the signs of n people's curves gives no p value below 2 in 2^n.
    if 2 / 2**people >= tests.alpha:
        text += (
            f" So few cannot give a p value that passes, with {len(tests.by_term)} terms tested."
        )
    return text


def _results(fitted: Coefficients, tests: PupilTests) -> Results:
    results = {}
    for term, test in tests.by_term.items():
        course = _course(fitted.balanced(term), fitted.times_ms)
        peak = course.loc[course["mean"].abs().idxmax()]
        results[term] = {
            "participants": test.participants,
            "p_value": tests.p_value(term),
            "peak_ms": peak["time_ms"],
            "peak_percent": peak["mean"],
            "clusters": [
                cluster._asdict() | {"p_value": min(1.0, cluster.p_value * len(tests.by_term))}
                for cluster in test.clusters
            ],
        }
    return results


def _course(curves: Floats, times_ms: Floats) -> pd.DataFrame:
    """Return the mean of curves with the axes (participant, time), and its 95% t interval."""
    by_time = pd.DataFrame(curves)
    mean, count = by_time.mean(), by_time.count()
    half_width = stdtrit((count - 1).clip(lower=1), 0.975) * by_time.sem()
    columns = {"mean": mean, "low": mean - half_width, "high": mean + half_width}
    return pd.DataFrame({"time_ms": times_ms, **columns, "participants": count})


def _draw(panel: Axes, course: pd.DataFrame, colour: str, label: str) -> None:
    times_ms = course["time_ms"]
    panel.fill_between(times_ms, course["low"], course["high"], color=colour, alpha=0.2, lw=0)
    panel.plot(times_ms, course["mean"], color=colour, label=label)
    panel.axhline(0, color="0.8", lw=0.8, zorder=0)
    panel.set_xlabel(TIME_LABEL)


def _mean_figure(kept: pd.DataFrame) -> Figure:
    times_ms = regression.common_times_ms(kept)
    changes = pd.DataFrame(regression.stacked_epochs(kept["change_percent"], len(times_ms)))
    roles = [role for role in ("chosen", "unchosen") if kept[f"{role}_seen"].any()]
    drawing, axes = panels(1, len(roles), share_y=True)
    courses = []
    for panel, role in zip(axes, roles, strict=True):
        for reward, label, colour in ((1, "better outcome", BLUE), (0, "worse outcome", VERMILION)):
            is_here = ((kept[f"{role}_seen"] > 0) & (kept[f"{role}_reward"] == reward)).to_numpy()
            by_person = changes[is_here].groupby(kept["participant"].to_numpy()[is_here]).mean()
            course = _course(by_person.to_numpy(), times_ms)
            _draw(panel, course, colour, label)
            courses.append(course.assign(symbol=role, rewarded=reward))
        panel.set_title(f"{role.capitalize()} symbol", fontsize=TEXT_PT)
    axes[0].set_ylabel("Change in diameter (%)")
    legend_above(drawing)
    how_to_read = (
        "Diameter against the first 50 ms, corrected for the eye's position: the mean over people "
        "with its 95% interval. What the curves share includes the response to the display itself."
    )
    return Figure(
        "bandit_pupil", "The pupil after the outcomes", how_to_read, drawing, pd.concat(courses)
    )


def _terms_figure(
    fitted: Coefficients, uncorrected: Coefficients, tests: PupilTests | None
) -> Figure:
    terms = list(fitted.curves)
    columns = 2 if len(terms) % 2 == 0 else len(terms)
    drawing, axes = panels(len(terms) // columns, columns, share_y=True)
    courses, people = [], []
    for panel, term in zip(axes, terms, strict=True):
        course = _course(fitted.balanced(term), fitted.times_ms)
        course["uncorrected"] = _course(uncorrected.balanced(term), fitted.times_ms)["mean"]
        _draw(panel, course, BLUE, "corrected for the eye's position")
        panel.plot(fitted.times_ms, course["uncorrected"], ":", color=GREY, label="uncorrected")
        for cluster in tests.by_term[term].significant(tests.alpha) if tests else ():
            span_ms, near_the_axis = [cluster.start_ms, cluster.end_ms], panel.get_xaxis_transform()
            label = "cluster, p < .05"
            panel.plot(
                span_ms, [0.03, 0.03], color=BLACK, lw=3, transform=near_the_axis, label=label
            )
        panel.set_title(TITLES[term], fontsize=TEXT_PT)
        courses.append(course.assign(term=term))
        people.append(
            pd.DataFrame(
                {
                    "participant": fitted.reward_colours.index.repeat(len(fitted.times_ms)),
                    "term": term,
                    "time_ms": np.tile(fitted.times_ms, len(fitted.reward_colours)),
                    "coefficient": fitted.curves[term].ravel().round(4),
                }
            )
        )
    for panel in axes[::columns]:
        panel.set_ylabel("Effect on diameter (%)")
    legend_above(drawing)
    how_to_read = (
        "Each person's regression of the pupil on all of these terms and on the model's values, "
        "averaged with a 95% interval. Surprise is the prediction error without its sign. "
    )
    if tests:
        how_to_read += (
            f"A bar marks a cluster that passes a permutation test, allowing for {len(terms)} "
            "terms. It shows that there is an effect, and not exactly when."
        )
    else:
        how_to_read += "Nothing is tested, and a curve that leaves 0 may be an artefact."
    title = "The pupil, regressed on outcomes and prediction errors"
    more = {"people": pd.concat(people)}
    return Figure("bandit_pupil_terms", title, how_to_read, drawing, pd.concat(courses), more)
