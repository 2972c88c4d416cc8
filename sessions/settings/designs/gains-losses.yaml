# Is the bias the same in seeking gains and in avoiding losses? Everyone has both kinds of block.
title: Gains and losses
tasks: [bandit]
payment:
  starting_points: 120  # as many as can be lost, so every point counts
bandit:
  blocks: 4
  conditions_by: block
  conditions:
    gains: {outcomes: [0, 1]}
    losses: {outcomes: [-1, 0]}
instructions:
  bandit:
    main: "Now the main task: {trials} trials with new symbols. Every point counts."
    rest: "Take a short break. You have done {done} of {trials} trials, and have {bonus}."
    end: "That was the last trial. Your points: {rewards}. Your pay: {pay}."
synthetic:  # simulated people learn evenly from losses
  bandit:
    shifts: {condition: {gains: {}, losses: {rewarded: 1.3, chosen: 1.3, interaction: -2.55}}}
