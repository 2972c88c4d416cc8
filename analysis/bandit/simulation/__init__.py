"""Learning models that make their own choices in the bandit task.

play.py runs learners through given trials. population.py draws synthetic people's parameters, and
viewing.py their looks at the outcomes. cohort.py makes a whole synthetic study of those, and
predictive.py plays a real study again by its fitted models.
"""
