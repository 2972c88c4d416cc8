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

# An EyeLink 1000 or 1000 Plus, any tracker that streams over LSL, or none.
tracker:
  # What is used when --tracker is not given. `gazebias run --help` lists the names.
  kind: "eyelink"
  # Samples a second. An EyeLink takes 250, 500, 1000 or 2000; a stream must have this rate.
  sample_rate_hz: 1000
  # The eye that the tasks follow.
  eye: "right"
  # Record the other eye as well.
  binocular: false
  # How old a sample is when it is read, as `gazebias check` measures it. Empty: not measured.
  delay_ms:
  # The EyeLink Host PC's address, as its own network settings show it. There is no default.
  address:
  # The EyeLink's noise filter for live samples. Each level adds a sample of delay.
  link_filter_level: 1
  # Its filter for the EDF file.
  file_filter_level: 2
  # Targets in its calibration.
  calibration_points: 9
  # A tracker that streams over LSL, whose kind is lsl.
  stream:
    # The stream's name. There is no default; `gazebias check` lists the streams that it finds.
    name:
    # For the methods paragraph, as in "Tobii Pro Spectrum".
    make_and_model: ""
    # The eye that the tasks follow.
    channels:
      # The channel of horizontal gaze: its label, or its number counting from 1.
      x:
      # The channel of vertical gaze.
      y:
      # The channel of the pupil's size, if there is one.
      pupil:
      # The channel that says whether the eye was seen, if there is one.
      validity:
    # The other eye, if tracker.binocular is true.
    other_eye_channels:
      # The channel of horizontal gaze: its label, or its number counting from 1.
      x:
      # The channel of vertical gaze.
      y:
      # The channel of the pupil's size, if there is one.
      pupil:
      # The channel that says whether the eye was seen, if there is one.
      validity:
    # Whether `channels` hold one position for both eyes, and not that of tracker.eye.
    combines_eyes: false
    # Of gaze: share (the screen's width and height are each 1), px, cm or mm.
    units: "share"
    # Where gaze is 0, 0: top_left (y grows downward), or bottom_left or centre (upward).
    origin: "top_left"
    # What the pupil's channel holds: diameter or area. A diameter is stored as an area.
    pupil_measure: "diameter"
    # The eye was seen if its validity is within these two values.
    valid_range: [0.5, 1.0]
    # The eye was not seen if x and y both equal one of these, or if either is not a number.
    lost_values: [0.0, -1.0]
    # How long after the camera's picture a sample is stamped. It is taken off each stamp.
    latency_ms: 0
    # A stream that is silent for this long pauses the session. Some are silent in a blink.
    stall_ms: 1000

# Markers for an EEG amplifier or another recorder.
markers:
  # none, serial (which most USB trigger boxes are), parallel or lsl.
  kind: "none"
  # Serial: as in COM3 or /dev/ttyUSB0. Parallel: as in 0x378 or /dev/parport0.
  port: ""
  # The serial port's speed, from the trigger box's manual.
  baud_rate: 115200
  # How long a code stays on the port. Allow at least two of the amplifier's samples.
  pulse_ms: 10
  # The least time at 0 between two codes. Allow at least two samples here too.
  gap_ms: 10
  # The serial box ends each pulse by itself, as BioSemi's cable does, and is sent no 0.
  resets_itself: false
  # The name of the LSL stream. Rigs on one network need different names.
  stream_name: "gazebias-markers"
  # A square that turns black or white at each change of the display: none, top_left, top_right,
  # bottom_left or bottom_right.
  photodiode: "none"
  # Width and height of that square.
  photodiode_size_px: 60

# Lab Streaming Layer, if the markers or the tracker use it.
lsl:
  # Seek and announce streams on the local network. When false, only on this computer.
  network: false

# Sound and surroundings.
room:
  # Play the feedback tone. When false, feedback is a word on the screen.
  sound: true
  # For the methods paragraph, as in "dim ceiling light".
  lighting: ""
  # For the methods paragraph, as in "a chin rest".
  head_restraint: ""

# The saccade task refuses a rig that is expected to make fewer of its changes in flight.
min_in_flight_share: 0.5

# Each session is copied here and verified. It must be outside the study's folder.
backup_folder:
