# Is a person's bias stable? Both tasks are done twice, the bandit with new symbols.
title: Test and retest
bandit:
  visits: 2
saccade:
  visits: 2
