# Does the bias remain when an outcome cannot draw the eye before it is seen? In half of the blocks
# an outcome shows only while it is looked at. To test if looking causes learning, take timed-reveal.
title: Look to reveal
tasks: [bandit]
bandit:
  blocks: 4
  conditions_by: block
  conditions:
    open: {reveal: always}
    reveal: {reveal: gaze}
synthetic:  # simulated people learn evenly from outcomes that they uncover
  bandit:
    shifts: {condition: {open: {}, reveal: {rewarded: 1.3, chosen: 1.3, interaction: -2.55}}}
