# Leave as it is.
format_version: 1

# The defaults are the screen of Chattoraj et al. Replace them with your own.
screen:
  # Horizontal resolution.
  width_px: 1920
  # Vertical resolution.
  height_px: 1080
  # Width of the picture, without the frame. Measure it.
  width_cm: 61
  # Height of the picture. Measure it.
  height_cm: 34.3
  # From the eye to the screen's centre. Measure it.
  distance_cm: 105
  # Refresh rate. A real run checks it.
  refresh_hz: 120
  # The screen's measured gamma, which gazebias undoes. 1 if the system already does.
  gamma: 2.2
  # From a flip to light at the top of the screen, by photodiode. Empty: not measured.
  lag_ms:
  # Which screen the participant sees, counting from 0.
  number: 0

# An EyeLink 1000 or 1000 Plus.
tracker:
  # What is used when --tracker is not given. `gazebias run --help` lists the names.
  kind: "eyelink"
  # The EyeLink Host PC's address, as its own network settings show it. There is no default.
  address:
  # Samples a second.
  sample_rate_hz: 1000
  # The eye that the tasks follow.
  eye: "right"
  # Record the other eye as well.
  binocular: false
  # The host's noise filter for live samples. Each level adds a sample of delay.
  link_filter_level: 1
  # Its filter for the EDF file.
  file_filter_level: 2
  # Targets in a calibration.
  calibration_points: 9

# Sound and surroundings.
room:
  # Play the feedback tone. When false, feedback is a word on the screen.
  sound: true
  # For the methods paragraph, as in "dim ceiling light".
  lighting: ""
  # For the methods paragraph, as in "a chin rest".
  head_restraint: ""

# Each session is copied here and verified. It must be outside the study's folder.
backup_folder:
