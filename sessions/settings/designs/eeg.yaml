# The bandit with EEG, for potentials that follow the outcomes and each fixation on one. Intervals
# are jittered, so that no slow wave can anticipate a display. Name the port in rig.yaml's markers.
# To keep eye movements out of the outcomes' potentials, set feedback_gaze: centre.
title: Bandit with EEG
tasks: [bandit]
bandit:
  between_trials_ms: [1000, 1500]
  fixation_hold_ms: [800, 1200]
physiology:
  needs_markers: true
  continuous_recording: true
