"""False findings and power of the bandit's verdict, on the learners of bandit_learners.py.

Each study has 29 people, and goes through the inclusion test and the verdict with the default
settings. As a topic of run.py it plays ROUNDS studies of each case, in about half an hour on two
cores. By itself it plays round after round until it is stopped, and writes each result at once:

    uv run python benchmarks/bandit_verdicts.py SEED RESULTS.csv

Most unbiased studies are nowhere near a claim. So each first gets a short run of the sampler, and
the whole verdict is reached only if that puts the bias over SCREEN_Z SDs above 0. The findings of a
reverse bias are therefore not counted, only the short runs whose interval lies below 0.
"""

import csv
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from bandit_learners import BIASED, FORESEEN, UNBIASED, UNFORESEEN, play
from joblib import Parallel, delayed
from rows import Row, judged

from gazebias.analysis.bandit.behaviour.inclusion import included_rows, inclusion_log
from gazebias.analysis.bandit.choices import Choices, Floats, arrange
from gazebias.analysis.bandit.simulation.cohort import planned_trials
from gazebias.analysis.bandit.verdict.judgement import CLAIM_Z, judge, model_for
from gazebias.analysis.bandit.verdict.measures import BIAS, LOGIT_GAP, Measures, Quantity
from gazebias.analysis.modelling.fitting.design import make_design
from gazebias.analysis.modelling.fitting.draws import pooled
from gazebias.analysis.modelling.fitting.posterior import Posterior
from gazebias.analysis.modelling.fitting.reparameterisation import around_priors, learned_from
from gazebias.analysis.modelling.fitting.rounds import PILOT, first_round
from gazebias.analysis.modelling.fitting.sampler import sample
from gazebias.sessions.seeds import derive_seed, random_stream
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import DESIGNS
from gazebias.sessions.tables import check_trials

PEOPLE = 29
ROUNDS = 20
SHORT_RUN = {"chains": 2, "tune": 50, "draws": 80}
# A short run's z is good to about 0.15, and calibration moves it by about 0.35. So a study that is
# below this is two such SDs from a claim, and is seldom calibrated at all (see WORTH_TWINS_Z).
SCREEN_Z = 1.2
POSITIVE_CLAIMS = ("confirmation", "positivity")
RECOMMENDED = "bias-or-habit"
STUDIES = {
    "paper": Study(),
    RECOMMENDED: load_settings(Path(__file__).parent, required=False, design=DESIGNS[RECOMMENDED])[
        0
    ],
    "partial": Study.model_validate({"bandit": {"feedback": "partial"}}),
}


class Case(NamedTuple):
    design: str
    kind: str


# Avoiding uncertain symbols matters most where only the chosen outcome shows.
CASES = [
    *(Case(design, kind) for kind in [*UNBIASED, "modest"] for design in ("paper", RECOMMENDED)),
    Case("paper", "modest_in_mixture"),
    Case(RECOMMENDED, "modest_in_mixture"),
    Case("partial", "uncertainty_averse"),
    Case("partial", "plain"),
]


class Result(NamedTuple):
    """One study. `z`, `bias` and the SDs are from the short run, before any calibration."""

    design: str
    kind: str
    round: int
    included: int
    z: float
    bias: float
    bias_sd: float
    logit_gap_sd: float
    verdict: str  # or "screened out", or "unreliable"
    twins: int


def short_run(choices: Choices, seed: int) -> dict[Quantity, Floats]:
    """Return a few posterior draws of each of the verdict's quantities."""
    model = model_for(choices)
    design = make_design(model, choices.with_columns(model.step.all_facts))
    posterior = Posterior(design)
    pilot = sample(posterior, around_priors(design), PILOT, derive_seed(seed, "pilot"))
    plan = first_round(len(choices.people)).plan._replace(**SHORT_RUN)
    draws = sample(posterior, learned_from(posterior, pilot), plan, derive_seed(seed, "short"))
    return Measures(design).of_group(pooled(draws.coefficients))


def run_study(case: Case, round_number: int, seed: int) -> Result:
    """Simulate one study and judge it."""
    study, seed = STUDIES[case.design], derive_seed(seed, *case, round_number)
    settings, rng = study.analysis.bandit, random_stream(seed, "people")
    learner = (UNBIASED | BIASED)[case.kind]
    trials = check_trials(play(planned_trials(study, PEOPLE, rng), learner, rng))
    choices = arrange(included_rows(trials, inclusion_log(trials, settings)))

    draws = short_run(choices, seed)
    bias, bias_sd = draws[BIAS].mean(), draws[BIAS].std()
    verdict, twins = "screened out", 0
    if bias / bias_sd > SCREEN_Z:
        judgement = judge(choices, settings, seed)
        verdict = judgement.verdict if judgement.fit.is_reliable else "unreliable"
        twins = len(judgement.twins)
    estimates = bias / bias_sd, bias, bias_sd, draws[LOGIT_GAP].std()
    return Result(*case, round_number, len(choices.people), *estimates, verdict, twins)


def summarise(results: pd.DataFrame) -> Iterator[Row]:
    """Judge a table of `Result`s against the targets."""
    results = results.assign(is_claim=results["verdict"].isin(POSITIVE_CLAIMS))
    for design, of_design in results.groupby("design", sort=False):
        for label, kinds in (("foreseen", FORESEEN), ("unforeseen", UNFORESEEN)):
            studies = of_design[of_design["kind"].isin(kinds)]
            if len(studies):
                case, share = f"{design}: {label} kinds", float(studies["is_claim"].mean())
                yield judged(case, "share called biased", share, "about 0.04", share <= 0.046)
                below = float((studies["z"] < -CLAIM_Z).mean())
                yield {"case": case, "measure": "share below 0, uncalibrated", "ours": below}
        for kind, studies in of_design.groupby("kind", sort=False):
            case, claims = f"{design}: {kind}", studies["is_claim"]
            if kind == "modest":
                yield judged(case, "share found", claims.mean(), ">= 0.8", claims.mean() >= 0.8)
            else:
                count = f"{claims.sum()} of {len(claims)}"
                yield {"case": case, "measure": "called biased", "ours": count}

    # Information is one over the posterior variance, and the two designs take the same time.
    variances = results.assign(variance=results["logit_gap_sd"] ** 2)
    by_kind = variances.pivot_table("variance", index="kind", columns="design")
    ratio = float((by_kind["paper"] / by_kind[RECOMMENDED]).median())
    yield judged(RECOMMENDED, "information over the paper's", ratio, "about 2", ratio >= 1.7)


def measure(seed: int) -> Iterator[Row]:
    studies = (delayed(run_study)(case, number, seed) for number in range(ROUNDS) for case in CASES)
    return summarise(pd.DataFrame(Parallel(-1)(studies)))


def run_until_stopped(seed: int, path: Path) -> None:
    with path.open("x", newline="", buffering=1) as file:
        writer = csv.writer(file)
        writer.writerow(Result._fields)
        for round_number in itertools.count():
            for case in CASES:
                writer.writerow(run_study(case, round_number, seed))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    run_until_stopped(int(sys.argv[1]), Path(sys.argv[2]))
