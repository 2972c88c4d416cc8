"""The bandit's verdict: whether people learn more from outcomes that confirm their choices.

judgement.py fits the model and decides, measures.py turns the fitted parameters into learning
rates, and twins.py corrects those by a parametric bootstrap. docs/bandit-models.md has the
reasoning and a worked example.
"""
