"""Studies beyond the papers, by command and from Python, at the usual size and ten times that.

They are the further designs of both tasks, models of response times, and the fixations and pupil of
stored sessions. It takes about 20 minutes. Every command starts with no compiled model.
"""

from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import recordings
from commands import in_this_process
from features import Job, analysis, timed_at_both_sizes
from large_study import copied_study
from rows import Row

import gazebias as gb
from gazebias.analysis.saccade.columns import TrialDesign
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort as saccade_cohort
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.sessions.saccade.analysis_settings import SaccadeCohort
from gazebias.sessions.seeds import random_stream

BANDIT_DESIGNS = ("bias-or-habit", "timed-reveal")
TIMED_MODELS = ("m1+diffusion", "m1+ballistic")
SACCADE_DESIGNS = {"five": TrialDesign(saccades=5), "cued": TrialDesign(prior_validity=0.8)}
USUAL_PUPIL_SESSIONS = 6


def write_inputs(scale: int, seed: int) -> None:
    for design in (*BANDIT_DESIGNS, "pupil"):
        in_this_process(f"init {design}-study --design {design} --seed {seed}", Path())
    for design in BANDIT_DESIGNS:
        trials = gb.simulate(None, 29 * scale, study=f"{design}-study", seed=seed)
        trials.to_csv(f"{design}.csv", index=False)
    for model in TIMED_MODELS:
        gb.simulate(model, 29 * scale, seed=seed).to_csv(f"{model}.csv", index=False)
    for name, trial_design in SACCADE_DESIGNS.items():
        rng = random_stream(seed, name)
        trials = saccade_cohort(SaccadeCohort(), 10 * scale, 250, trial_design, rng)
        trials.to_csv(f"{name}.csv", index=False)

    # One synthetic person plays, and the others are copies under new IDs.
    session = run_visit(VisitRequest(Path("pupil-study").resolve(), "1", "bandit", headless=True))
    copied_study(Path("copies").resolve(), [session], USUAL_PUPIL_SESSIONS * scale)
    with mock.patch.object(recordings, "TRIALS", 260 * scale):
        recordings.write_hour(Path("gaze.asc"), seed)


def jobs(scale: int, _seed: int) -> Iterator[Job]:
    for design in BANDIT_DESIGNS:
        yield analysis(f"the verdict on {design}", design, "wide")
    for model in TIMED_MODELS:
        yield analysis(f"the report with {model}", model, model)
    recover = f"recover bandit --models m1+diffusion --replicates {2 * scale} --out recovery"
    yield "recover m1+diffusion", recover, None
    yield analysis("five saccades", "five", "m1")
    yield analysis("saccades after a cue", "cued", "m1")
    yield (
        "the report of a pupil study, or its fixations and epochs in Python",
        "analyze copies --models m1 --out pupil",
        lambda: (gb.read_fixations("copies"), gb.read_pupil("copies")),
    )
    yield "BIDS with a model's regressors", "export bids --study copies --model m1 --out bids", None
    yield "a recording, from a message on", "gaze gaze.asc --from TRIALID --out gaze", None


def measure(seed: int) -> Iterator[Row]:
    return timed_at_both_sizes(write_inputs, jobs, seed)
