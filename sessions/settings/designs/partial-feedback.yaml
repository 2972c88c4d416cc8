# Is the bias the same when the unchosen outcome stays hidden? Everyone has both kinds of block.
title: Complete and partial feedback
tasks: [bandit]
bandit:
  blocks: 4
  conditions_by: block
  conditions:
    complete: {feedback: complete}
    partial: {feedback: partial}
synthetic:  # simulated people favour good news less under partial feedback
  bandit:
    shifts: {condition: {complete: {}, partial: {rewarded: -1.2}}}
