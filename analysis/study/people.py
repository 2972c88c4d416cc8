"""The report's section in which each person's results stand beside the quality of their data."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from gazebias.analysis.contrasts.contrast import Estimate
from gazebias.analysis.report.blocks import Card, Cards, Paragraph, Section, Table
from gazebias.analysis.report.wording import listed
from gazebias.analysis.study.dataset import Dataset
from gazebias.analysis.study.quality.advice import USABLE, verdict_of
from gazebias.analysis.study.review import Review

INTRODUCTION = (
    "Open a line for that person's results and data quality. An orange edge marks someone who was "
    "left out, or whose session has something amiss. A bandit bias is the difference of learning "
    "rates. It is drawn towards the group's, and has the same correction by simulation. "
    "Each person's results pool their visits and conditions."
)
MOST_NAMED = 12
ANALYSED, EXCLUDED = "analysed", "excluded by the experimenter"


def people_section(rows: pd.DataFrame, reviews: Sequence[Review]) -> Section:
    """`rows` is the people_table."""
    cards = [
        _card(row.dropna(), [each for each in reviews if each.info.participant == row.participant])
        for _, row in rows.iterrows()
    ]
    table = Table("participants", "Each person's results and quality", rows, shown=False)
    return Section("Participants", [Paragraph(INTRODUCTION), Cards(cards), table])


def people_table(
    data: Dataset, reviews: Sequence[Review], findings: Mapping[str, Section]
) -> pd.DataFrame:
    """A row for each person, the excluded too. `findings` has each task's section."""
    people: dict[str, dict[str, Any]] = {}
    for task, trials in data.trials.items():
        groups = trials.reindex(columns=["participant", "group"]).groupby("participant")["group"]
        results = RESULTS[task](findings[task])
        for who, own in groups:
            found = results.get(who, {"status": "nothing to analyse"})
            problems = [
                review.problems
                for review in reviews
                if (review.info.task, review.info.participant) == (task, who)
            ]
            if problems:
                found["quality"] = verdict_of([each for visit in problems for each in visit])
            person = people.setdefault(who, {"group": None})
            person["group"] = ", ".join(map(str, own.dropna().unique())) or person["group"]
            person |= {f"{task}_{name}": value for name, value in found.items()}
    for task, who in sorted(data.excluded):
        people.setdefault(who, {})[f"{task}_status"] = EXCLUDED
    rows = pd.DataFrame({"participant": who, **people[who]} for who in sorted(people))
    return rows.dropna(axis=1, how="all")


def left_out_in_words(people: pd.DataFrame, task: str) -> str:
    """Who is not in a task's analysis, and why. Empty if everyone is."""
    names = (
        people.groupby(f"{task}_status")["participant"].agg(list).drop(ANALYSED, errors="ignore")
    )
    others = [f"{listed(who, MOST_NAMED)} ({status})" for status, who in names.items()]
    return f"Left out: {'; '.join(others)}." if others else ""


def _bandit_results(section: Section) -> dict[str, dict[str, Any]]:
    found = section.results["bandit"]
    people = {
        who: {"status": ANALYSED if test["included"] else _failure(test)}
        for who, test in found.get("inclusion", {}).items()
    }
    for table in (each for each in section.tables if each.name == "bandit_performance"):
        for who, own in table.rows.set_index("participant").to_dict("index").items():
            people[who] |= {name: own[name] for name in ("choices", "better_option", "reward")}
    for who, bias in found.get("person_bias", {}).items():
        people[who] |= {"bias": bias["mean"], "low": bias["low"], "high": bias["high"]}
    return people


def _failure(test: Mapping[str, Any]) -> str:
    return "no sign of learning the task" if test["choices"] else test["reason"]


def _saccade_results(section: Section) -> dict[str, dict[str, Any]]:
    names = ("trials", "accuracy", "confirmatory", "low", "high", "verdict")
    return {
        who: {"status": ANALYSED if own["fit"] else "belief unknown"}
        | {name: own[name] for name in names}
        for who, own in section.results["saccade"].get("participants", {}).items()
    }


RESULTS = {"bandit": _bandit_results, "saccade": _saccade_results}


def _card(row: pd.Series, reviews: Sequence[Review]) -> Card:
    summary = [f"Group {row['group']}"] if "group" in row else []
    lines: dict[str, list[str]] = {}
    is_caution = False
    for task in (task for task in RESULTS if f"{task}_status" in row):
        own = row.filter(regex=f"^{task}_").rename(lambda name: name.split("_", 1)[1])
        brief, sentences = _in_words(own)
        summary.append(f"{task.capitalize()}: {', '.join([brief, *own.filter(['quality'])])}")
        lines[f"{task.capitalize()} task"] = sentences
        is_caution |= own["status"] != ANALYSED or own.get("quality", USABLE) != USABLE
    for review in reviews:
        heading = f"Quality of {review.info.task} visit {review.info.visit}"
        lines[heading] = [_quality(review), *(problem.finding for problem in review.problems)]
    sessions = [review.viewed.label for review in reviews if review.viewed.trials]
    return Card(row["participant"], summary, lines, sessions, is_caution)


def _in_words(own: pd.Series) -> tuple[str, list[str]]:
    """A few words, and the sentences, for one person's results in one task."""
    brief, sentences = own["status"], []
    if brief != ANALYSED:
        return f"left out ({brief})", [f"Left out: {brief}."]
    if "choices" in own:
        deeds = {"better_option": "chose the better symbol", "reward": "got the better outcome"}
        done = "".join(f", {deed} in {own[n]:.0%}" for n, deed in deeds.items() if n in own)
        sentences.append(f"Made {own['choices']:.0f} free choices{done}.")
    if "bias" in own:
        brief = f"bias {own['bias']:z.2f}"
        sentences.append(f"The bias is {Estimate(*own[['bias', 'low', 'high']]).in_words()}.")
    if "confirmatory" in own:
        brief = f"{own['confirmatory']:.0%} confirmatory"
        sentences += [
            f"Answered {own['accuracy']:.0%} of {own['trials']:.0f} trials correctly.",
            f"{own['confirmatory']:.1%} of saccades were confirmatory (95% interval "
            f"{own['low']:.1%} to {own['high']:.1%}). The verdict alone: {own['verdict']}.",
        ]
    return brief, sentences


def _quality(review: Review) -> str:
    layouts = {
        "accuracy_before_deg": "accuracy {:.2f}° before",
        "accuracy_after_deg": "accuracy {:.2f}° after",
        "precision_rms_deg": "precision {:.3f}° RMS",
        "invalid_share": "{:.1%} of samples invalid",
    }
    summary = review.quality.summary
    known = [words.format(summary[n]) for n, words in layouts.items() if pd.notna(summary[n])]
    return "; ".join([verdict_of(review.problems).capitalize(), *known]) + "."
