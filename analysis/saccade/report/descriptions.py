"""What the columns of the saccade task's tables in a report hold, for `tables/columns.csv`.

`analysis/study/descriptions.py` explains the patterns, and describes the columns that tasks share.
"""

from gazebias.analysis.saccade.report.latencies import LATENCY_DESCRIPTIONS

CONFIRMATORY = "The share of informative saccades that went to the patch agreeing with the belief"

DESCRIPTIONS = {
    **LATENCY_DESCRIPTIONS,
    "participants across_tasks": {
        "saccade_trials": "Completed main trials",
        "saccade_accuracy": "The share of answers that were correct",
        "*confirmatory": CONFIRMATORY,
        "saccade_verdict": "The verdict on this person's saccades alone",
    },
    "saccade_summary* saccade_by_*": {"mean": CONFIRMATORY, "bias": CONFIRMATORY},
    "saccade_fits": {
        "parameter": "Peripheral noise (sigma_periphery), cognitive samples or lapse",
        "median": "The posterior median",
        "low": "The lower end of the 90% interval",
        "high": "The upper end of the 90% interval",
    },
    "saccade_abort*": {
        "attempts": "Main trials begun",
        "aborted": "Main trials aborted",
        "share": "The share of attempts that were aborted",
        "reason_*": "Trials aborted for this reason",
        "stimulus": "A feature of the stimuli",
        "abort_share_if_*": "The share aborted when the feature holds (so), or does not",
        "odds_ratio": "The odds of an abort with the feature over those without, within people",
    },
    "saccade_*": {
        "trials": "Completed main trials",
        "accuracy": "The share of answers that are correct",
        "hits": "Correct answers",
        "count": "Answers",
        "share": "The share of answers that were correct",
        "informative": "Saccades whose two targets differed",
        "confirmatory": CONFIRMATORY,
        "exact_baseline": "The confirmatory share of an ideal observer on the same trials",
        "verdict": "The verdict on this person's saccades alone",
        "belief_*": "The probability of clockwise that the choice weights give at that fixation",
        "by": "What the saccades are split by: their number, or the strength of the belief",
        "level": "The level at which the share is given",
        "predictor": "What may draw the eye; excess is belief, less an ideal observer's",
        "excess": "The belief's effect less an ideal observer's (log odds)",
        "excess_error": "Its standard error",
        "term": "The patch, named as in the trials, or bias for the intercept",
        "weight": "How much the patch swayed the answer (log odds)",
        "patches": "Foveated or peripheral",
        "peripheral_weight": "The mean weight of the patches that were never foveated (log odds)",
        "sigma_periphery": "The observer's peripheral noise (SD; patches are 1 or -1)",
        "n_sensory": "The observer's sensory samples",
        "n_cognitive": "The observer's cognitive samples",
        "lapse": "The observer's share of lapses",
        "posterior": "The posterior probability of this noise and sample count",
        "against_*": "The Bayes factor (log10) for the sampling observer over this rival",
        "account": "The account that the data favour; exact is the ideal observer",
        "not_ruled_out": "The accounts that remain plausible",
        "predicted_*": "What the fitted sampling observer would score",
        "misfits": "Whether it fails to reproduce the person's accuracy or bias",
    },
    "quality_*": {
        "saccade": "The saccade's number in its trial",
        "practice": "1 for a training trial",
        "aborted": "1 if the trial was aborted",
        "cue_ms": "When the fixated patch vanished (ms, task clock)",
        "onset_ms": "When the saccade began (ms, task clock)",
        "trigger_ms": "When its target was decided (ms, task clock)",
        "flip_ms": "When the display changed (ms, task clock)",
        "landing_ms": "When the saccade landed (ms, task clock)",
        "*spare_ms": "From the change reaching mid-screen to the landing (ms)",
        "in_flight": "1 if the change came before the landing",
        "in_flight_share": "The share of changes that came before the landing",
        "landed_saccades": "Saccades that landed on their target",
        "fovea_test_rounds": "Rounds of the test at the fovea",
        "fovea_test_accuracy": "The share correct in its last round",
        "fovea_test_passed": "Whether that round was passed",
    },
}
