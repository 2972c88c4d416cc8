import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gazebias as gb
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.models import find_model
from gazebias.analysis.bandit.report.people import person_results
from gazebias.analysis.bandit.report.verdict import verdict_part
from gazebias.analysis.bandit.simulation.cohort import planned_trials, play_plans
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.verdict.judgement import judge
from gazebias.analysis.bandit.verdict.measures import BIAS, Measures, Quantity
from gazebias.analysis.contrasts.compared_by import ComparedBy
from gazebias.analysis.contrasts.factors import Factor
from gazebias.analysis.contrasts.interaction import Cell, Crossing
from gazebias.analysis.contrasts.overlap import overlaps_among
from gazebias.analysis.contrasts.sentences import headlines_of
from gazebias.analysis.modelling.fitting.design import make_design, varying
from gazebias.analysis.report.blocks import Section
from gazebias.analysis.report.write import write_report
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.section import saccade_section
from gazebias.analysis.study.compared import compared
from gazebias.cli.options import reference_levels
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings, BanditCohort
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.tables import check_trials
from support.bandit_cohorts import cohort_trials
from support.browser import browser
from support.headlines import assert_headlines_match
from support.saccade_people import rule_cohort

BRIEF = BanditAnalysisSettings(min_ess=100, max_rhat=1.05)
SACCADES = SaccadeAnalysisSettings()
GROUPS = {"control": {}, "patient": {}}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("profile")) as page:
        yield page


def assert_page_has_the_two_by_two(page, out, section, task, conditions):
    """Hold the cells, levels, sizes and tests at the top of a report to its results.json."""
    write_report(out, "Two by two", [section])
    first, second = conditions
    interaction, by = f"{task}.interactions.condition:group", f"{task}.by"
    cells = f"{interaction}.cells"
    noun = {"bandit": "bias", "saccade": "confirmatory share"}[task]
    size = section.results[task]["by"]["group"]["levels"]["control"]["participants"]
    expected = {
        "in group control (": f"{cells}.{first}.control.participants",
        f"control ({size} people) the {noun} is": f"{cells}.{first}.control.mean",
        f"patient ({size} people) the {noun} is": f"{cells}.{first}.patient.mean",
        f"for {first} and": f"{cells}.{second}.patient.mean",
        f"({second} - {first}) x (patient - control), is": f"{interaction}.difference",
        "adjusted for condition: it is": f"{by}.group.levels.control.mean",
        "group patient minus group control, is": f"{by}.group.difference",
        f"condition {second} minus condition {first}, is": f"{by}.condition.difference",
        "Those are": f"{task}.comparison_tests",
    }
    assert_headlines_match(page, out, expected)


def design_table():
    """Twelve people in two groups, each in two conditions."""
    people = pd.DataFrame({"participant": list("abcdefghijkl"), "group": ["x", "y"] * 6})
    people["age"] = [20, 21, 35, 33, 50, 52, 27, 28, 44, 41, 60, 63]
    return people.merge(pd.DataFrame({"condition": ["gain", "loss"]}), how="cross")


def pairs_of(asked, also=()):
    table = design_table()
    by = ComparedBy.parse(asked, table.columns)
    terms = by.with_columns([*also, *by]).predictors(table).terms
    return sorted(":".join(term) for term in terms if len(term) > 1)


@given(st.lists(st.floats(-1, 1), min_size=4, max_size=4))
def test_an_interaction_is_what_two_main_effects_leave_in_one_cell(sizes):
    base, of_loss, of_patient, of_both = sizes
    biases = {
        Cell("gain", "control"): base,
        Cell("loss", "control"): base + of_loss,
        Cell("gain", "patient"): base + of_patient,
        Cell("loss", "patient"): base + of_loss + of_patient + of_both,
    }
    condition, group = (
        Factor("condition", True, ("gain", "loss")),
        Factor("group", False, (*GROUPS,)),
    )
    assert Crossing(condition, group).changes(biases) == {
        "(loss - gain) x (patient - control)": pytest.approx(of_both, abs=1e-12)
    }
    assert Crossing(condition, group.starting_at("patient")).changes(biases) == {
        "(loss - gain) x (control - patient)": pytest.approx(-of_both, abs=1e-12)
    }


def test_a_scores_interaction_is_a_difference_of_slopes_for_each_sd():
    crossing = Crossing(
        Factor("age", False, mean=40, sd=10), Factor("group", False, ("a", "b", "c"))
    )
    slopes = {"a": 0.01, "b": 0.03, "c": 0.01}
    biases = {
        cell: slopes[held["group"]] * held["age"] for cell, held in crossing.situations.items()
    }
    assert crossing.changes(biases) == pytest.approx(
        {"(per SD) x (b - a)": 0.2, "(per SD) x (c - a)": 0}
    )


def test_a_formula_has_the_interactions_that_it_states_and_other_columns_are_crossed():
    assert pairs_of(["group", "condition"]) == ["condition:group"]
    assert pairs_of("group + condition") == []
    assert pairs_of("group * condition + age") == ["condition:group"]
    assert pairs_of("group:age") == ["age:group"]
    assert pairs_of("group + age", also=["condition"]) == ["age:condition", "condition:group"]


def test_a_formula_for_one_parameter_leaves_the_others_alone_in_models_that_have_it():
    choices = arrange(cohort_trials(4, trials=12, shifts={"group": GROUPS}))
    by = ComparedBy.parse(["interaction ~ group"])

    def differing(name):
        model = find_model(name)
        coefficients = make_design(model, choices, varying(model, choices, by)).coefficients
        return [label.partition(":")[0] for label in coefficients if "group" in label]

    assert differing("m5") == ["interaction"]
    assert differing("m1") == ["intercept", "log_tau"]


@pytest.mark.parametrize(
    ("by", "references", "message"),
    [
        ([], {"group": "Patient"}, "no level 'Patient' .* Choose from control, patient"),
        ([], {"grup": "patient"}, "compared by group"),
        (["age"], {"age": "30"}, "is a score"),
        (["group * mood"], {}, "no column 'mood'"),
        (["group +"], {}, "neither a column nor a formula"),
        (["speed ~ group"], {}, "none of the models has"),
    ],
)
def test_a_comparison_that_would_be_ignored_is_refused(by, references, message):
    trials = cohort_trials(6, trials=6, shifts={"group": GROUPS, "age": {"per_sd": {}}})
    with pytest.raises(GazebiasError, match=message):
        compared(
            {"bandit": check_trials(trials)}, by, None, [find_model("m1")], "utf-8", references
        )


@pytest.mark.parametrize("options", [["patient"], ["group="], ["group=a", "group=b"]])
def test_a_malformed_reference_is_refused(options):
    with pytest.raises(GazebiasError, match="--reference"):
        reference_levels(options)


def test_overlap_is_pearsons_r_and_a_balanced_design_has_none():
    table = design_table()
    factors = ComparedBy(("group", "condition", "age")).predictors(table).factors
    assert overlaps_among(factors, table) == {}
    table["age"] += 60 * (table["group"] == "y")
    overlaps = overlaps_among(factors, table)
    r = np.corrcoef(table["age"], table["group"] == "y")[0, 1]
    assert overlaps == {
        "group": ("group", ("age",), pytest.approx(r)),
        "age": ("age", ("group",), pytest.approx(r)),
    }


def test_two_columns_about_people_are_dealt_into_every_cell():
    shifts = {"group": GROUPS, "drug": {"off": {}, "on": {}}}
    people = cohort_trials(8, trials=6, shifts=shifts).drop_duplicates("participant")
    assert people.groupby(["group", "drug"]).size().tolist() == [2, 2, 2, 2]


def saccade_cells(**beliefs):
    """People whose saccades follow a rule that the analysis does not know, by cell."""
    tables = []
    for seed, (cell, rule) in enumerate(beliefs.items()):
        group, condition = cell.split("_")
        rows = rule_cohort(6, seed=seed, **rule).assign(group=group, condition=condition)
        tables.append(rows.assign(participant=rows["participant"] + group))
    trials = pd.concat(tables, ignore_index=True)
    return check_trials(trials.assign(trial=np.arange(len(trials)) + 1))


@pytest.mark.slow
def test_a_saccade_interaction_leads_the_report_with_its_sign_cells_and_sizes(page, tmp_path):
    biased = {"belief": 0.8}
    trials = saccade_cells(
        control_gain=biased, control_loss=biased, patient_gain=biased, patient_loss={}
    )
    section = saccade_section(trials, SACCADES, by=["group", "condition"])
    results = section.results["saccade"]
    interaction = results["interactions"]["condition:group"]
    assert interaction["difference"]["high"] < 0 and interaction["difference"]["found"]
    cell = interaction["cells"]["loss"]["patient"]
    assert cell["low"] < 0.5 < cell["high"] < interaction["cells"]["gain"]["patient"]["low"]
    assert (cell["participants"], results["comparison_tests"]) == (6, 3)
    first, second, _, tests, *_ = section.headlines
    assert first.startswith("The effect of condition on the confirmatory share differs by group:")
    assert "group patient (6 people)" in first and "adjusted for condition" in second
    assert "3 tests" in tests
    assert_page_has_the_two_by_two(page, tmp_path, section, "saccade", ("gain", "loss"))

    by = ComparedBy.parse(["group", "condition"], references={"group": "patient"})
    (pair,) = analyse_trials(trials, SACCADES, by).comparisons.by_pair
    turned = pair.share.changes["(loss - gain) x (control - patient)"]
    assert turned.mean == pytest.approx(-interaction["difference"]["mean"], abs=0.003)


def test_a_habit_in_one_cell_is_no_saccade_interaction():
    trials = saccade_cells(control_a={}, control_b={}, patient_a={}, patient_b={"repeat": 1})
    (pair,) = analyse_trials(trials, SACCADES, ["group", "condition"]).comparisons.by_pair
    (change,) = pair.share.changes.values()
    assert change.low > 0 and not pair.share.has_finding


def test_two_main_effects_are_no_saccade_interaction():
    trials = saccade_cells(
        control_a={"belief": -0.6}, control_b={}, patient_a={}, patient_b={"belief": 0.6}
    )
    comparisons = analyse_trials(trials, SACCADES, ["group", "condition"]).comparisons
    assert all(column.share.has_finding for column in comparisons.by_column)
    assert not comparisons.by_pair[0].share.has_finding


def test_a_covariate_that_nearly_is_the_group_is_named_with_the_unadjusted_order():
    # The bias grows with age, and patients are older, but less biased for their age.
    ages = {"control": np.linspace(20, 36, 6), "patient": np.linspace(50, 66, 6)}
    people = [
        rule_cohort(1, 1000, int(age), belief=(age - 28) / 20 - (group == "patient")).assign(
            participant=f"p{age:.0f}", group=group, age=age
        )
        for group in ages
        for age in ages[group]
    ]
    findings = analyse_trials(pd.concat(people, ignore_index=True), SACCADES, ["group", "age"])
    group, age = (column.share for column in findings.comparisons.by_column)
    plain = group.people.groupby("level")["bias"].mean()
    assert group.changes["patient - control"].mean < 0 < plain["patient"] - plain["control"]
    first, _, caution, _ = headlines_of([group, age], [], "share")
    assert "adjusted for age" in first and f"{plain['patient']:.3f} for group patient." in first
    assert "age nearly follows from group (r = 0.94)" in caution


def test_a_levels_bias_is_the_mean_of_its_cells_in_the_whole_studys_proportions():
    trials = cohort_trials(8, trials=12)
    person = pd.factorize(trials["participant"])[0]
    # One of the four controls is old, and two of the four patients.
    trials["group"] = np.where(person < 4, "control", "patient")
    trials["age"] = np.where(np.isin(person, [0, 4, 5]), "old", "young")
    design = make_design(find_model("m5"), arrange(trials), "group * age")
    coefficients = np.random.default_rng(0).normal(0, 1.5, (20, len(design.coefficients)))
    draws = Measures(design).of_group(coefficients)
    for group in GROUPS:
        old, young = (draws[Quantity(f"{age}:{group}", "age:group")] for age in ("old", "young"))
        assert draws[Quantity(group, "group")] == pytest.approx(3 / 8 * old + 5 / 8 * young)
    sizes = {"old:control": 1, "young:control": 3, "old:patient": 2, "young:patient": 2}
    cells = [draws[Quantity(cell, "age:group")] for cell in sizes]
    assert draws[BIAS] == pytest.approx(np.average(cells, axis=0, weights=[*sizes.values()]))


def bandit_judgement(cohort, feedback=("complete", "complete"), people=16):
    rng = np.random.default_rng(0)
    plans = planned_trials(Study(groups=[*GROUPS]), people, rng)
    half = (plans["trial"] - 1) // 30 % 2
    plans = plans.assign(condition=np.array(["a", "b"])[half], feedback=np.array(feedback)[half])
    trials, _ = play_plans(Population.of(cohort, BRIEF), plans, rng)
    return judge(arrange(trials), BRIEF, 1, ["group", "condition"], claims=["condition:group"])


@pytest.mark.slow
def test_a_bandit_interaction_that_was_planted_in_one_cell_is_found_there(page, tmp_path):
    reversed_bias = {"intercept": -1.5, "rewarded": 3, "chosen": 3, "interaction": -6}
    cohort = BanditCohort(shifts={"group:condition": {"patient:b": reversed_bias}})
    judgement = bandit_judgement(cohort)
    (interaction,) = judgement.interactions
    results = interaction.results
    assert interaction.name == "condition:group"
    assert results["difference"]["high"] < 0 and results["difference"]["found"]
    assert results["cells"]["b"]["patient"]["high"] < 0 < results["cells"]["a"]["patient"]["mean"]
    # A person has one bias, on their card and in their group's figure.
    in_group = judgement.contrasts[0].people.set_index("participant")["bias"]
    overall = judgement.people.set_index("participant")["mean"]
    assert in_group.to_dict() == pytest.approx(overall.to_dict())

    part = verdict_part(judgement)
    section = Section("Bandit", [], part.headlines, {"bandit": part.results})
    assert_page_has_the_two_by_two(page, tmp_path, section, "bandit", ("a", "b"))


@pytest.mark.slow
def test_a_positivity_bias_is_not_averaged_into_a_confirmation_bias_or_called_a_change():
    # Everyone favours good news about either symbol, in both conditions alike.
    optimist = {"intercept": -2.5, "rewarded": 2, "chosen": 0, "interaction": 0, "fixation": 0}
    judgement = bandit_judgement(BanditCohort(mean=optimist), ("complete", "partial"))
    by = {contrast.name: contrast for contrast in judgement.contrasts}
    assert judgement.bias == by["condition"].levels["a"]
    assert judgement.verdict == "undecided" and by["condition"].levels["b"].low > 0
    assert by["condition"].measures == {"a": "confirmation", "b": "positivity"}
    assert by["condition"].changes["b - a"].low > 0 and not by["condition"].has_finding
    assert set(by["group"].measures.values()) == {"confirmation"}
    assert not judgement.interactions[0].has_finding


@pytest.mark.slow
def test_someone_who_had_only_partial_feedback_is_given_no_confirmation_bias():
    rng = np.random.default_rng(0)
    plans = planned_trials(Study(bandit={"main_trials": 96}), 6, rng)
    feedback = np.where(pd.factorize(plans["participant"])[0] % 2, "partial", "complete")
    plans = plans.assign(condition=feedback, feedback=feedback)
    trials, _ = play_plans(Population.of(BanditCohort(), BRIEF), plans, rng)
    judgement = judge(arrange(trials), BRIEF, 1, ["condition"], claims=[])
    assert judgement.people["mean"].isna().tolist() == [False, True] * 3
    assert judgement.contrasts[0].people["bias"].notna().sum() == 6

    inclusion = {name: {"included": True} for name in judgement.people["participant"]}
    results = verdict_part(judgement).results | {"inclusion": inclusion}
    complete, partial, *_ = person_results(
        trials, Section("", results={"bandit": results})
    ).values()
    assert "so the bias is" in complete.sentences[0]
    assert "no confirmation bias can be measured" in partial.sentences[0]


@pytest.mark.slow
def test_a_fit_from_python_takes_a_reference_and_warns_of_an_overlap():
    trials = cohort_trials(8, trials=60, shifts={"group": GROUPS})
    number = pd.factorize(trials["participant"])[0]
    trials["age"] = 20 + number + 20 * (trials["group"] == "patient")
    brief = {"analysis.bandit.min_ess": 100, "analysis.bandit.max_rhat": 1.05}
    with pytest.warns(UserWarning, match="age nearly follows from group"):
        fit = gb.fit(trials, "m1", by="group + age", reference={"group": "patient"}, settings=brief)
    assert "log_tau:group[control - patient]" in fit.group.index
