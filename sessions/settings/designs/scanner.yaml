# The bandit in an MRI scanner: four runs of 40 trials, each of about eight minutes. Long jittered
# intervals separate the responses to the choice and to the outcomes. Set keys to those of your
# button box, and physiology.scanner_key to the key that your scanner sends.
title: Bandit in the scanner
tasks: [bandit]
bandit:
  paced_by: scanner
  practice_trials: 8
  main_trials: 160
  break_every_trials: 40
  response_deadline_ms: 2500
  between_trials_ms: [2000, 6000]
  fixation_hold_ms: [1000, 4000]
  feedback_ms: 2500
physiology:
  continuous_recording: true
