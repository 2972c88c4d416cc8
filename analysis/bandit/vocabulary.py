"""The words that pages and figures use for the bandit's models, parameters and measures.

Tables and results.json keep the short names. `analysis/report/vocabulary.py` asks here first.
"""

import re

# One of the published models, perhaps with a habit term (p) and further additions.
PAPERS_MODEL = re.compile(r"m(?P<number>\d)(?P<habit>p?)(?P<additions>\+.*)?")
WORDS = {
    "wide": "Wide model",
    "chosen_rewarded": "Chosen, rewarded",
    "chosen_unrewarded": "Chosen, unrewarded",
    "unchosen_rewarded": "Unchosen, rewarded",
    "unchosen_unrewarded": "Unchosen, unrewarded",
    "better_option": "Chose the better symbol",
    "reward": "Got the better outcome",
    "chosen_first": "First look at the chosen outcome",
    "rewarded_first": "First look at a lone reward",
    "confirmatory_first": "First look at a lone confirmatory outcome",
    "confirmatory_latency_ms": "Latency of confirmatory minus other first looks (ms)",
    "chosen_dwell_advantage": "Dwell on the chosen minus the other symbol",
    "dwell_for_value": "Change in dwell with value",
    "rt_for_ease_percent": "Change in response time with ease (%)",
    "intercept": "Baseline",
    "interaction": "Chosen \N{MULTIPLICATION SIGN} rewarded",
    "fixation": "Dwell",
    "log_tau": "Inverse temperature (log)",
    "trace_rate": "Choice trace's rate",
    "early": "Early outcomes",
    "matching": "Matching outcomes",
    "uncertain_rate": "Rate when uncertain",
    "forced_interaction": "Forced: chosen \N{MULTIPLICATION SIGN} rewarded",
    "start": "Starting value",
    "side": "Side preference",
    "choice_gaze": "Dwell during the choice",
    "log_separation": "Separation of the bounds (log)",
    "log_non_decision": "Non-decision time (log s)",
    "log_drift_mean": "Mean drift (log)",
    "log_rise_time": "Time to the threshold (log s)",
    "start_share": "Range of starts (logit)",
    "stray": "Further stray responses (logit)",
    "win_stay": "Win-stay",
}


def words_for(name: str) -> str | None:
    """Return the words for a name, such as "Model 5 with habit" for m5p, if it has any."""
    if model := PAPERS_MODEL.fullmatch(name):
        habit = " with habit" if model["habit"] else ""
        return f"Model {model['number']}{habit}{model['additions'] or ''}"
    return WORDS.get(name)
