# Do the eyes follow a belief that was set by design? In half of the trials, mixed among the rest,
# a cue names the likelier category and how likely it is. People are also told the match rate, so
# that misjudging it is no ready explanation of a bias.
title: Saccades after a prior cue
tasks: [saccade]
saccade:
  states_match_probability: true
  conditions_by: trial
  conditions:
    cued: {prior_validity: 0.8}
    uncued: {}
