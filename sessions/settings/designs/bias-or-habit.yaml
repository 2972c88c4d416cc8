# Is it a bias or a habit? Four choices in five get no feedback. Such a choice can feed a habit, but
# has no outcome to confirm it. These trials are short, so the session is as long as the paper's.
title: Bias or habit
tasks: [bandit]
bandit:
  main_trials: 480
  break_every_trials: 120
  no_feedback_share: 0.8
  no_feedback_ms: 500
  # Half of the pairs are equal, where a bias shows best. The other half tell who is learning.
  start_reward_rates: [0.25, 0.6, 0.6, 0.6]
  walk_step_probability: 0
payment:
  pay_per_reward: 0.012  # with twice the trials, about the paper's bonus
