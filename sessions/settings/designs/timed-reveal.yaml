# Does a longer look cause more learning? The two outcomes show one after the other, one briefly and
# one for long. Chance decides which, so attention and liking cannot explain a difference.
title: Timed reveal
tasks: [bandit]
bandit:
  reveal: timed
  reveal_ms: [600, 2400]  # together they fill the paper's feedback period
