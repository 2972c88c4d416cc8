"""Small valid trial tables, as text and as DataFrames."""

import io

import pandas as pd

BANDIT = """\
participant,block,trial,left,right,choice,left_reward,right_reward,rt_ms,left_dwell,right_dwell
007,1,1,A,B,left,1,0,512.5,0.4,0.25
007,1,2,C,A,right,0,1,1234,0.125,0.5
007,2,3,B,C,left,1,1,2250.25,,
012,1,1,B,A,right,1,0,1450,0.75,0.1
012,1,2,A,C,,,,,0,0.9
"""
SACCADE = """\
participant,trial,category,choice,fovea_1,fovea_2,fovea_3,fovea_4,skipped_1,skipped_2,skipped_3,last_a,last_b
007,1,1,1,-1,1,1,1,1,-1,-1,-1,1
007,2,-1,1,1,1,1,-1,1,1,-1,-1,-1
012,1,-1,-1,-1,1,-1,-1,-1,-1,1,-1,-1
"""


def frame(text):
    return pd.read_csv(io.StringIO(text), dtype={"participant": str})


def numbered(trials, **columns):
    """One person's bandit trials with these numbers. rt_ms holds the true order."""
    first = frame(BANDIT).drop(columns="block").iloc[[0] * len(trials)].reset_index(drop=True)
    return first.assign(trial=trials, rt_ms=range(len(trials)), **columns)
