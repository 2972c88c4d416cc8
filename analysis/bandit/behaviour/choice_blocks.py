"""The report's parts on who was analysed and how well they chose."""

import pandas as pd

from gazebias.analysis.bandit.behaviour.figures import learning_curve_figure
from gazebias.analysis.bandit.behaviour.inclusion import FAILED, PASSED, UNTESTED
from gazebias.analysis.bandit.behaviour.performance import MEASURES, learning_curves, performance
from gazebias.analysis.bandit.behaviour.summary import Bootstrap, by_name, headline_results
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.report.blocks import Heading, Paragraph, Section, Table
from gazebias.analysis.report.wording import counted
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings


def performance_part(trials: pd.DataFrame, bootstrap: Bootstrap) -> Section:
    people = performance(trials)
    summary = bootstrap.summarise(people, MEASURES)
    rates = by_name(summary, "measure")
    curves = learning_curves(trials)
    missed = int(people["missed"].sum())
    choices = len(trials) - missed

    who = counted(len(people), "participant")
    better = "chose the better symbol in {} and " if "better_option" in rates else ""
    sentence = f"{who} ({counted(choices, 'choice')}) {better}earned a reward in {{}} of trials."
    notes = [sentence.format(*(_percent(rate) for rate in rates.values()))]
    if "better_option" not in rates:
        notes.append("No better symbol can be named: left_p and right_p are absent or equal.")
    if missed:
        notes.append(f"Left out for having no choice: {counted(missed, 'trial')}.")

    part = Section("Choices", headlines=notes[:1])
    part.blocks = [
        Heading(part.title),
        Paragraph(" ".join(notes)),
        learning_curve_figure(curves, bootstrap.summarise(curves, MEASURES, ["trial"])),
        Table("bandit_performance", "Each person's performance", people, shown=False),
    ]
    part.results = {
        "performance": {**rates, "choices": choices, "missed": missed},
        "outcome_shares": _outcome_shares(people["reward"].mean(), trials),
    }
    return part


def inclusion_part(
    everyone: pd.DataFrame,
    log: pd.DataFrame,
    settings: BanditAnalysisSettings,
    feedback_ms: float,
    bootstrap: Bootstrap,
) -> Section:
    part = Section("Who was analysed")
    note = _inclusion_note(log, settings)
    rule = (
        "The paper's rule: the difference in true reward rates must predict a person's choices "
        f"better than an intercept alone (likelihood ratio, p < {settings.inclusion_alpha:g}). "
        "The effect must also favour the better symbol."
    )
    was_tested = bool((log["result"] != UNTESTED).any())
    part.blocks = [
        Heading(part.title),
        Paragraph(rule),
        note,
        Table("bandit_inclusion", "Every inclusion decision", log, shown=was_tested),
    ]
    if note.is_caution:
        part.headlines = [note.text]
    part.results = {
        "inclusion": log.set_index("participant").to_dict("index"),
        "excluded": log.loc[~log["included"], "participant"].tolist(),
    }

    kept = log.loc[(log["result"] != FAILED) & (log["choices"] > 0), "participant"]
    if len(kept) and (log["result"] == FAILED).any():
        samples = {
            "with_exclusions": everyone[everyone["participant"].isin(kept)],
            "without_exclusions": everyone,
        }
        tables = {
            name: headline_results(rows, feedback_ms, bootstrap) for name, rows in samples.items()
        }
        both = pd.concat(tables, names=["sample"]).reset_index("sample")
        title = "Results with and without exclusions"
        part.blocks.append(Table("bandit_exclusion_effect", title, both.sort_values("measure")))
        part.results |= {name: by_name(table, "measure") for name, table in tables.items()}
    return part


def _inclusion_note(log: pd.DataFrame, settings: BanditAnalysisSettings) -> Paragraph:
    choosers = log[log["choices"] > 0]
    passed, failed, untested = (
        int((choosers["result"] == result).sum()) for result in (PASSED, FAILED, UNTESTED)
    )
    of_all = f"of {counted(len(choosers), 'participant')}"
    if untested == len(choosers):
        text = (
            "The inclusion test could not run, because it needs true reward rates (left_p and "
            "right_p) that vary. Nobody was excluded by it."
        )
    elif not failed:
        text = f"{passed} {of_all} passed the inclusion test, and it excluded nobody."
    elif not settings.exclude_non_learners:
        text = f"{failed} {of_all} failed the inclusion test, but exclude_non_learners is off."
    elif failed == len(choosers):
        text = (
            "Nobody passed the inclusion test, so these data do not show that the task was "
            "learned. They are analysed all the same; read the results with that in mind."
        )
    else:
        text = f"The inclusion test excluded {failed} {of_all}."
    if 0 < untested < len(choosers):
        text += f" It could not run for {untested}, who stayed in."
    if silent := len(log) - len(choosers):
        text += f" Left out for making no choice: {counted(silent, 'participant')}."
    return Paragraph(text, is_caution=bool(failed or silent))


def _outcome_shares(chosen_paid: float, trials: pd.DataFrame) -> dict[str, float]:
    """How often each kind of outcome occurs, which weights the agents' average learning rate."""
    unchosen = trials["left_reward"].where(trials["choice"] == "right", trials["right_reward"])
    unchosen_paid = unchosen[trials["choice"].notna()].groupby(trials["participant"]).mean().mean()
    paid = {True: chosen_paid, False: unchosen_paid}
    return {
        cell: (paid[chosen] if rewarded else 1 - paid[chosen]) / 2
        for cell, (chosen, rewarded) in CELLS.items()
    }


def _percent(rate: dict[str, float]) -> str:
    return f"{rate['mean']:.1%}" + ("" if pd.isna(rate["se"]) else f" (SE {100 * rate['se']:.1f})")
