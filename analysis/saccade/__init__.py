"""The analysis of the gaze-contingent saccade task (Chattoraj et al. 2021).

A person sees noisy patches that each lean clockwise (+1) or the other way (-1), picks with their
eyes which to look at, and then says which way the trial leant. The question is whether their eyes
go to patches that agree with what they already believe. Read in this order:

columns.py      the patches of a trial, as a table holds them
behaviour/      choice weights, the belief, the share of confirmatory saccades, aborted trials
simulation/     the paper's observer, and cohorts of such observers
fitting/        that observer, fitted to each person
verdict/        whether the belief draws saccades more than it should, and where that differs
findings.py     all of those statistics for one study
report/         their sentences, figures and tables, which section.py puts together
observer_map/   `gazebias observer`
planning/       `gazebias power saccade` and `gazebias recover saccade`
"""
