# Does the bias need a choice of one's own? Half of the trials are forced, mixed among the free.
title: Free and forced choices
tasks: [bandit]
bandit:
  forced_share: 0.5
analysis:
  by: [forced]
synthetic:  # simulated people learn evenly after a forced choice
  bandit:
    shifts: {forced: {0: {}, 1: {rewarded: 1.3, chosen: 1.3, interaction: -2.55}}}
