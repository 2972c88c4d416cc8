# Does the pupil respond to outcomes and to surprise? Gaze stays on the circle, with the boxes near
# enough to be seen without a look. The two colours are as bright as each other, and as the grey
# boxes that they replace. Intervals are long, so that the pupil settles, and jittered. The colours
# are matched for a standard screen: check them with a photometer (docs/pupil.md).
title: Pupil responses to outcomes
tasks: [bandit]
bandit:
  main_trials: 180
  practice_trials: 12
  break_every_trials: 45
  feedback_gaze: centre
  covers_before_outcomes: true
  orange: "#d35e00"
  purple: "#a556ff"
  box_offset_px: 200
  box_width_px: 200
  box_height_px: 200
  box_line_px: 24
  symbol_size_px: 110
  fixation_hold_ms: [2000, 3000]
  fixation_timeout_ms: 15000
  between_trials_ms: [1500, 2500]
synthetic:  # simulated people have an invented response to surprise
  pupil: {surprise_percent: 3}
