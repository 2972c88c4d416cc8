"""From a model and a table of trials to a posterior. Start with `fit_model` in fit.py.

What is estimated:  design.py (which numbers), hierarchy.py (their priors) and posterior.py (both,
                    joined to the model and compiled).
Whether it is safe: soundness.py (the checks) and faults.py (the line of the model that fails).
How it is sampled:  rounds.py (when to go on or stop), sampler.py (one run of NUTS),
                    reparameterisation.py (what a run teaches the next), draws.py, diagnostics.py.
What is reported:   fit.py, with loo.py, comparison.py, trialwise.py and inference_data.py.
"""

from gazebias.analysis.modelling.fitting.fit import Fit, fit_model

__all__ = ["Fit", "fit_model"]
