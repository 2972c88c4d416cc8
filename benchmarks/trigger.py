"""Feed recorded gaze to the product's trigger: python benchmarks/trigger.py IN.csv OUT.csv"""

import sys

import pandas as pd

from gazebias.experiments.trigger import SaccadeTrigger
from gazebias.sessions.settings.trigger import TriggerSettings


def decide(samples: pd.DataFrame) -> pd.DataFrame:
    """One row for each case in which the trigger fires."""
    settings, rows = TriggerSettings(), []
    for case, gaze in samples.groupby("case"):
        first = gaze.iloc[0]
        trigger = SaccadeTrigger(settings, (0, 0), [(first.a_x, first.a_y), (first.b_x, first.b_y)])
        if fired := trigger.feed(*(gaze[name].to_numpy() for name in ("t_ms", "x_deg", "y_deg"))):
            rows.append((case, fired.decided_ms, "ab"[fired.target]))
    return pd.DataFrame(rows, columns=["case", "trigger_ms", "target"])


if __name__ == "__main__":
    decide(pd.read_csv(sys.argv[1])).to_csv(sys.argv[2], index=False)
