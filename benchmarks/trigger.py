"""Feed recorded gaze to the product's trigger: python benchmarks/trigger.py IN.csv OUT.csv"""

import sys

import pandas as pd

from gazebias.analysis.saccade.measures import landing_ms
from gazebias.experiments.trigger import SaccadeTrigger
from gazebias.sessions.saccade.trigger_settings import TriggerSettings


def decide(samples: pd.DataFrame) -> pd.DataFrame:
    """One row for each case in which the trigger fires. A landing that is not seen is empty."""
    settings, rows = TriggerSettings(), []
    for case, gaze in samples.groupby("case"):
        first = gaze.iloc[0]
        targets = [(first.a_x, first.a_y), (first.b_x, first.b_y)]
        time_ms, x_deg, y_deg = (gaze[name].to_numpy(float) for name in ("t_ms", "x_deg", "y_deg"))
        if fired := SaccadeTrigger(settings, (0, 0), targets).feed(time_ms, x_deg, y_deg):
            gaze_deg, target = x_deg + 1j * y_deg, complex(*targets[fired.target])
            landed_ms = landing_ms(time_ms, gaze_deg, fired.onset_ms, target)
            rows.append((case, fired.decided_ms, "ab"[fired.target], landed_ms))
    return pd.DataFrame(rows, columns=["case", "trigger_ms", "target", "landing_ms"])


if __name__ == "__main__":
    decide(pd.read_csv(sys.argv[1])).to_csv(sys.argv[2], index=False)
