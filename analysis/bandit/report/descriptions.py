"""What the columns of the bandit's tables in a report hold, for `tables/columns.csv`.

`analysis/study/descriptions.py` explains the patterns, and describes the columns that tasks share.
"""

from gazebias.analysis.bandit.behaviour.attention_blocks import ATTENTION_DESCRIPTIONS
from gazebias.analysis.bandit.behaviour.deciding_blocks import DECIDING_DESCRIPTIONS

BANDIT_BIAS = "Confirmatory minus disconfirmatory learning rate, in the wide model"
BETTER = "The share of free choices that took the symbol with the higher true reward rate"
REWARD = (
    "The share of free choices that got the better outcome. With over two outcomes, the mean "
    "outcome as a share of their range"
)
CELL = "The kind of outcome: of the chosen or the unchosen symbol, and rewarded or not"

DESCRIPTIONS = {
    **ATTENTION_DESCRIPTIONS,
    **DECIDING_DESCRIPTIONS,
    "participants across_tasks": {
        "bandit_choices": "Free choices made",
        "bandit_better_option": BETTER,
        "bandit_reward": REWARD,
        "bandit_bias": BANDIT_BIAS,
    },
    "bandit_summary* bandit_by_* bandit_person_bias": {"mean": BANDIT_BIAS, "bias": BANDIT_BIAS},
    "bandit_bias_by_analysis": {
        "analysis": "The model, and whether its estimate was corrected by simulation",
        "mean": "The typical person's confirmatory minus disconfirmatory learning rate",
    },
    "bandit_pupil*": {
        "time_ms": "From the outcomes' onset",
        "symbol": "Whose outcome the trials are sorted by: the chosen or the unchosen symbol's",
        "rewarded": "1 for the better outcome, 0 for the worse",
        "term": "The regressor: a symbol's reward, or its surprise (unsigned prediction error)",
        "mean": "The mean over people, in percent of the pupil's diameter at the baseline",
        "uncorrected": "That mean without the correction for the eye's position",
        "coefficient": "The person's change in diameter for one unit of the term, in percent",
        "status": "kept, or why the epoch was left out",
        "baseline_diameter": "In the first 50 ms, as the root of the tracker's area",
        "measured_share": "The share of the epoch that was neither missing nor interpolated",
        "gaze_shift_deg": "How far gaze got from where it was at the baseline",
        "is_corrected": "Whether the session had the saccades to correct for the eye's position",
    },
    "bandit_learning_curve*": {"trial": "The middle of a run of trials"},
    "bandit_trialwise* bandit_values": {
        "side": "Where the symbol was shown",
        "symbol": "The symbol's name",
        "chosen": "1 if the symbol was chosen",
        "rewarded": "1 for the better outcome, 0 for the worse; empty if it was not shown",
        "value": "The reward expected from the symbol before the outcome (posterior mean)",
        "learning_rate": "The share of the prediction error by which the value moved",
        "prediction_error": "The outcome minus the value",
        "true_rate": "The symbol's true chance of a reward",
    },
    "bandit_person_rates bandit_learning_rates_people": {
        "*chosen_*": "The mean learning rate for this kind of outcome, in the paper's model",
        "confirmatory": "The rate for chosen rewarded and unchosen unrewarded outcomes",
        "disconfirmatory": "The rate for chosen unrewarded and unchosen rewarded outcomes",
        "difference": "Confirmatory minus disconfirmatory; low and high are its interval",
    },
    "bandit_group_rates bandit_rates_by_level bandit_learning_rates": {
        "mean": "The mean of people's learning rates, in the paper's model",
        "se": "The SD of its posterior, which includes the sampling of people",
    },
    "bandit_model*": {
        "description": "What the learning rate depends on in the model",
        "elpd": "Expected log predictive density of the trials, leaving one out; higher is better",
        "elpd_se": "Its standard error over trials",
        "better": "The model that predicts better",
        "worse": "The model that predicts worse",
        "difference": "ELPD minus the best model's; for a pair, the better's minus the worse's",
        "difference_se": "The difference's standard error over people",
        "difference_se_by_trial": "The difference's standard error over trials, as in the paper",
        "max_pareto_k": "The highest Pareto k of a trial; a high one makes its ELPD uncertain",
        "high_k_trials": "Trials whose Pareto k is too high",
    },
    "bandit_times_*": {
        "quantity": "An argument of the model's distribution of choice and time",
        "meaning": "What that argument stands for",
    },
    "bandit_time_quantiles_*": {
        "choice": "Whether the symbol that pays more on average was chosen, or the other one",
        "quantile": "The share of a person's responses of that kind that were faster",
        "people": "How many people made enough choices of that kind",
        "observed_ms": "The mean over people of that quantile of their response times",
        "predicted_ms": "The same in simulations of the fitted model; low and high are its range",
    },
    "bandit_predictive_checks*": {
        "check": "The behaviour that is checked",
        "level": "The symbol's last outcome, or the part of the visit",
        "observed": "The share in the participants",
        "predicted": "The share in simulations of the fitted model; low and high are its interval",
        "is_covered": "Whether the observed share lies in that interval",
    },
    "bandit_sampling": {
        "reliable": "Whether the fit passed every diagnostic",
        "min_ess": "The lowest bulk effective sample size of the group means and scales",
        "min_tail_ess": "The lowest tail effective sample size of the group means",
        "max_rhat": "The highest R-hat of the group means and scales",
        "max_person_rhat": "The highest R-hat of any person's parameter",
        "divergences": "Divergent transitions",
        "draws": "Posterior draws, over all chains",
    },
    "bandit_inclusion": {
        "slope": "The effect of the difference in true reward rates on choice (log odds)",
        "chi_square": "The likelihood-ratio statistic",
        "result": "passed, failed or not tested",
        "reason": "Why the test had that result",
        "included": "Whether the person was analysed",
    },
    "bandit_*": {
        "model": "m1 to m6 are the paper's, p adds a habit, and wide is the verdict's model",
        "term": "The parameter or predictor",
        "scale": "The SD of the parameter between people",
        "value": "A value of the group mean",
        "density": "The posterior density at that value",
        "prior_mean": "The mean of the normal prior of the group mean",
        "prior_sd": "The SD of the normal prior of the group mean",
        "scale_prior_sd": "The SD of the half-normal prior of the SD between people",
        "twin": "The number of a simulation of the study without the bias",
        "truth": "The true value in that simulation",
        "sample": "With or without those who failed the inclusion test",
        "trials": "Main trials",
        "choices": "Free choices made",
        "forced": "Forced trials",
        "missed": "Trials without a choice",
        "better_option": BETTER,
        "reward": REWARD,
        "median_rt_ms": "The median reaction time of free choices (ms)",
        "confidence": "The mean confidence rating",
        "confidence_*": "The mean rating in choices of the better, or the worse, symbol",
        "cell": CELL,
        "outcome": CELL,
        "trial_kind": "Free or forced, and with one outcome, both, or those that were uncovered",
        "uncovered_chosen": "The share of the chosen symbol's outcomes that a look uncovered",
        "uncovered_unchosen": "The same for the other symbol, where its outcome could be uncovered",
        "pair": "Which of the trial's two symbols were rewarded",
        "chosen": "Whether the outcome is that of the chosen symbol",
        "time_ms": "The middle of a bin of time from the outcomes' onset (ms)",
        "fixating": "The probability of fixating the outcome",
        "dwell_ms": "Mean time fixating the outcome (ms)",
        "dwell_given_look_ms": "The same, in trials with a look at either outcome (ms)",
        "look_length_ms": "The same, for the outcomes that were looked at (ms)",
        "looked": "The share of outcomes that were looked at",
    },
    "quality_*": {
        "gaze_lost_trials": "Main bandit trials without dwell",
    },
}
