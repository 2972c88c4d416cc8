# Leave as it is.
format_version: 1

# Heads the report and names an export.
title: "Confirmation bias study"

# Fixes the allocation and every participant's schedule.
seed: 5

# The tasks that each participant does. Their order is counterbalanced.
tasks: ["bandit", "saccade"]

# What `run --group` may be, as in [patient, control]. Each is counterbalanced by itself.
groups: []

# What is entered about each person, as in {age: {kind: number, min: 18, share: true}}. The
# kinds are consent, number, choice (with choices) and text. Only `share: true` is exported.
fields:
  consent:
    kind: "consent"
    label: ""
    choices: []
    min:
    max:
    required: false
    share: false
  age:
    kind: "number"
    label: ""
    choices: []
    min: 18
    max: 99
    required: false
    share: true
  anxiety:
    kind: "number"
    label: ""
    choices: []
    min:
    max:
    required: false
    share: false

# A letter (not c, g, n, p, q), digit, left, right, up, down, space, comma, period or slash.
keys:
  # Chooses the left symbol, answers anticlockwise, or turns a page back.
  left: "left"
  # Chooses the right symbol, or answers clockwise.
  right: "right"
  # Turns a page and ends a break.
  go_on: "space"

payment:
  # The name of the unit in which the two amounts below are given.
  currency: "GBP"
  # Paid for every session, finished or not.
  fee_per_visit: "10.00"
  # Added for each reward in the bandit's main trials (2.08 pence).
  pay_per_reward: "0.0208"
  # Rewards that a bandit session begins with. Losses come out of them, never out of the fee.
  starting_points: 0
  # A session's pay is rounded once, half up, to this many places.
  decimal_places: 2

# The two-armed bandit of Tarantola et al. (2021).
bandit:
  # Unpaid trials with two symbols of their own.
  practice_trials: 0
  # Fixed chances of a reward for the two practice symbols.
  practice_reward_rates: [0.75, 0.25]
  # Paid trials of a visit. With four symbols, every 12 show each pair once on each side.
  main_trials: 4
  # Chances of a reward at the start, one for each main symbol.
  start_reward_rates: [0.2, 0.4, 0.6, 0.8]
  # How far a symbol's chance moves, up or down, after each showing. 0 keeps it fixed.
  walk_step_probability: 0.03
  # How long gaze must rest on the circle before the outcomes show. May be a range.
  fixation_hold_ms: [300.0, 500.0]
  # How long the outcome boxes show. May be a range.
  feedback_ms: 1000
  # Width of an outcome box, which is also its interest area.
  box_width_px: 400
  # Height of an outcome box.
  box_height_px: 329
  # From the screen's centre to a box's centre (not in the paper).
  box_offset_px: 440
  # Thickness of a box's frame, drawn inside its edge (not in the paper).
  box_line_px: 16
  # One outcome colour. Which colour means a reward is counterbalanced.
  orange: "#d55e00"
  # The other outcome colour.
  purple: "#9b4dff"
  # Width and height of a symbol (not in the paper).
  symbol_size_px: 200
  # Image files, relative to the study: each main symbol's, then two for practice. Or none.
  symbol_images: []
  # How near the circle's centre gaze must stay (not in the paper).
  fixation_radius_px: 100
  # How long to wait for that fixation before calling the operator.
  fixation_timeout_ms: 10000
  # Blank screen before each trial (not in the paper). A range, as in [500, 900], jitters it.
  between_trials_ms: [300.0, 600.0]
  # Main trials between breaks (not in the paper).
  break_every_trials: 60
  # Largest mean error of a validation or drift check before a new calibration is offered.
  gaze_error_limit_deg: 1
  # Largest error at any one validation point.
  worst_gaze_error_limit_deg: 1.5
  # Sessions for each participant, each with new symbols. From here on, none is in the paper.
  visits: 1
  # Equal parts of the main trials, each announced by a page.
  blocks: 1
  # Each block has new symbols. If false, the symbols and their chances run on.
  fresh_symbols: true
  # all: every symbol meets every other. fixed: the first meets the second, and so on.
  pairs: "all"
  # After this many trials, the better symbols trade chances with the worse. Empty: never.
  reverse_every_trials:
  # Your own table of main trials, relative to the study, in place of blocks and rates.
  schedule_file: ""
  # Which outcomes show: complete (both), partial (the chosen symbol's) or none.
  feedback: "complete"
  # Share of a block's trials in which no outcome shows. They are paid all the same.
  no_feedback_share: 0
  # Makes trials without feedback brief: no fixation, and grey boxes for this long. Empty: they
  # are timed like any other.
  no_feedback_ms:
  # Share of a block's trials in which a frame marks the symbol that must be taken.
  forced_share: 0
  # Points for the worse outcome and the better, as in [-1, 0]. A point pays as a reward.
  outcomes: [0, 1]
  # When an outcome shows: always, while gaze is on it, or for a time in reveal_ms.
  reveal: "always"
  # timed deals these to the two outcomes at random. timed_by_choice gives the first to the
  # chosen one. The outcomes show one after the other, in a random order.
  reveal_ms: [600.0, 1800.0]
  # centre: the circle stays during the outcomes, and people are told to keep looking at it, as
  # the pupil and the EEG need. There is then no dwell.
  feedback_gaze: "free"
  # Grey boxes appear with the circle, so that an outcome changes only the colour of a box.
  covers_before_outcomes: false
  # The grey of a box whose outcome does not show.
  cover_colour: "#808080"
  # Time to choose. A missed trial shows no outcome, and earns the worse one. Empty: none.
  response_deadline_ms:
  # Steps of a confidence rating after each free choice. Empty: no rating.
  confidence_levels:
  # scanner: after each page, the main trials wait for an MRI scanner's key. They then keep to a
  # fixed clock, and do not wait for fixation.
  paced_by: "participant"
  # With a scanner, the blank screen at the start and at the end of each run.
  scanner_rest_ms: 10000
  # Names, each with the settings that it overrides, as in {a: {}, b: {feedback: partial}}.
  conditions: {}
  # What a condition is given to: a block, a visit or a participant.
  conditions_by: "block"

# The gaze-contingent task of Chattoraj et al. (2021).
saccade:
  # Sessions for each participant.
  visits: 3
  # Trials that are not analysed, at the first visit only.
  training_trials: 0
  # Blocks in a visit (not in the paper).
  blocks: 1
  # Completed trials that end a block.
  trials_per_block: 4
  # How many aborted trials in a block get a fresh one in their place (not in the paper).
  max_replacements_per_block: 25
  # Saccades in a trial. It shows three patches at first, and two more with each saccade.
  saccades: 2
  # Chance that each patch has the trial's category.
  match_probability: 0.7
  # Tell participants that chance, so that they need not guess it. The paper did not.
  states_match_probability: true
  # Chance that a cue before the trial names its category, which the cue states. Empty: no cue,
  # as in the paper.
  prior_validity:
  # How long that cue shows, or what is said of a trial's own condition. May be a range.
  prior_ms: 1000
  # Steps of a confidence rating between the answer and its feedback. Empty: no rating.
  confidence_levels: 3
  # From the fixated patch to each target, and between the two targets.
  spacing_deg: 2.88
  # Fixation on the cross that starts a trial. May be a range.
  fixation_hold_ms: 200
  # How long a fixated patch stays. After a saccade it counts from the eye's rest. May be a
  # range, from which a trial draws one length for all of its patches.
  viewing_ms: 250
  # A saccade must start this soon after the fixated patch vanishes.
  saccade_deadline_ms: 200
  # The eye must come to rest on its target this soon after the trigger (not in the paper).
  landing_deadline_ms: 100
  # Time to answer.
  answer_deadline_ms: 2000
  # Gaze must hold, and land, this near a patch's centre (not in the paper).
  window_radius_deg: 1
  # How long to wait for the first fixation before calling the operator.
  fixation_timeout_ms: 5000
  # How long the hint shows after an aborted trial.
  hint_ms: 1200
  # Blank screen before each trial (not in the paper). A range, as in [500, 900], jitters it.
  between_trials_ms: 700
  # Pitch of the feedback after a right answer (not in the paper).
  correct_tone_hz: 880
  # Pitch after a wrong one.
  wrong_tone_hz: 220
  # Length of the feedback tone.
  tone_ms: 150
  # Largest mean error of a validation or drift check before a new calibration is offered.
  gaze_error_limit_deg: 0.5
  # Largest error at any one validation point.
  worst_gaze_error_limit_deg: 1
  # Band-pass noise in a soft annulus.
  patch:
    # Diameter of a patch.
    diameter_deg: 2.08
    # Diameter of the annulus's central cut-out, which holds the cross.
    hole_diameter_deg: 0.43
    # Centre of the spatial frequency band (the nu of a Rice density).
    frequency_cycles_per_deg: 6.9
    # Spread of that band (its sigma).
    frequency_spread_cycles_per_deg: 3.45
    # The two categories lean this far clockwise and anticlockwise of vertical.
    tilt_deg: 45
    # Concentration of energy around the tilt. More is easier to see.
    orientation_kappa: 0.8
    # Luminance of the background and a patch's mean, on a linear scale of 0 to 255.
    mean_level: 127
    # A patch's peak deviation from that mean (how we read the paper's 127 +- 22).
    contrast_levels: 22
    # Width of the white cross (not in the paper).
    cross_size_deg: 0.2
  # An optional block that matches the patches to each person's peripheral vision.
  strength_calibration:
    # Set the patches for each person by QUEST+ at their first visit. The paper did not.
    enabled: false
    # What it sets: kappa (patch.orientation_kappa), contrast (patch.contrast_levels) or both.
    varies: "kappa"
    # Completed trials in that block.
    trials: 60
    # Share of single peripheral patches that the person should judge correctly.
    target_accuracy: 0.75
  # A test, before training, that the person can see the patches (not in the paper).
  fovea_test:
    # Single patches that the person judges while looking at them. 0 leaves the test out.
    trials: 0
    # Share that must be right. The paper needs a fixated patch to be unambiguous.
    min_accuracy: 0.9
  # Names, each with the settings that it overrides, as in {a: {}, b: {viewing_ms: 400}}.
  conditions:
    cued:
      prior_validity: 0.8
    uncued: {}
  # What a condition is given to: a trial, a block, a visit or a participant.
  conditions_by: "trial"

# How a saccade is recognised while the eye is still in flight.
trigger:
  # Speed, above noise, that counts as a saccade. Lower fires on more microsaccades.
  min_speed_deg_s: 50
  # The margin on speed and direction, in multiples of the current fixation's noise.
  noise_multiple: 2
  # How far a movement's direction may be from its target's.
  max_angle_deg: 30
  # How long after a landing or a blink the eye still wobbles, and nothing is decided.
  settle_ms: 50
  # Gaze that stays this near a target counts however slowly it came, as with a mouse.
  arrival_radius_deg: 1

# How samples become fixations, saccades, blinks and dwell.
gaze:
  # Gaze faster than this is a saccade. The threshold rises by itself in a noisy recording.
  saccade_speed_deg_s: 30
  # A smaller movement does not end a fixation.
  min_saccade_deg: 0.2
  # A shorter pause between two movements belongs to the movement.
  min_fixation_ms: 40
  # Gaze that creeps farther than this, as a slowly moved mouse does, starts a new fixation.
  max_drift_deg: 1
  # A shorter run of invalid samples is bridged, and does not end a fixation.
  min_blink_ms: 20
  # A longer run of invalid samples is lost tracking, not a blink.
  max_blink_ms: 700
  # Dwell is missing when more than this share of the period had no valid gaze.
  max_lost_share: 0.3

# For a study that also records EEG or fMRI.
physiology:
  # Refuse to start a real session on a rig that sends no markers.
  needs_markers: false
  # The EyeLink records on between trials, so that its file can be merged with another.
  continuous_recording: true
  # The key that the scanner sends at each volume, if bandit.paced_by is scanner.
  scanner_key: "5"

# What participants read, in any language. A name in braces is filled in.
instructions:
  # An installed font. Letters that it lacks are taken from the computer's other fonts.
  font: "Arial"
  # Shrinks the participant's letters, for a language whose pages would not fit.
  letter_scale: 1
  # With ltr, a paragraph runs as its first letter does. With rtl (or arabic, which is the
  # same), it runs from the right if any of its letters does.
  direction: "ltr"
  # What pages call the keys. Once go_on is translated, a name left in English becomes a sign.
  key_names:
    left: "←"
    right: "→"
    up: "UP"
    down: "DOWN"
    space: "SPACE"
    comma: "COMMA"
    period: "PERIOD"
    slash: "SLASH"
  go_on: "Press {continue_key} to go on."
  go_back: "Press {left_key} to go back."
  # A rounded amount of money, as in {reward_pay}.
  about: "about {amount}"
  not_quite: "Not quite."
  look_at_dot: "Look at the centre of each dot until it moves or disappears."
  paused: "Paused. Please wait for the experimenter."
  resuming: "We will now go on from where you stopped."
  bandit:
    # Shown first. A picture may be none, outcomes, reward_box or no_reward_box.
    pages:
      - text: >-
          On each trial you will see two symbols. Choose one with the {left_key} or the
          {right_key} key.


          Each symbol has its own chance of giving a reward. These chances change slowly over
          time. Try to win as many rewards as you can: each adds {reward_pay} to your pay.
        picture: "none"
      - text: >-
          After you choose, look at the circle in the middle until it disappears. A box then
          appears around each symbol, and you may look wherever you like.


          You win only what your chosen symbol gives. The other box shows what you would have
          won.
        picture: "outcomes"
    # The comprehension check. After a wrong answer the pages are shown again.
    questions:
      - text: "What does this box mean?"
        picture: "reward_box"
        left: "A reward"
        right: "No reward"
        answer: "left"
        explanation: "A box of this colour means a reward."
      - text: >-
          The symbol that you did not choose gets this box. Would it have given a reward?
        picture: "no_reward_box"
        left: "Yes"
        right: "No"
        answer: "right"
        explanation: "A box of this colour means no reward, whichever symbol it surrounds."
      - text: "Can a symbol's chance of a reward change during the main task?"
        picture: "none"
        left: "Yes"
        right: "No"
        answer: "left"
        explanation: "The chances change slowly, so the best symbol may not stay the best."
    reward_label: "Reward"
    no_reward_label: "No reward"
    practice: "First, {trials} practice trials. They do not count towards your pay."
    main: >-
      Now the main task: {trials} trials with new symbols. Every reward counts.
    rest: >-
      Take a short break. You have done {done} of {trials} trials and won {bonus}.
    end: "That was the last trial. Rewards won: {rewards}. Your pay: {pay}."
    # Shown in place of pages where the design is not the paper's, unless you have changed pages
    # and not these. The rules follow.
    general_pages:
      - text: >-
          On each trial you will see two symbols. Choose one with the {left_key} or the
          {right_key} key.


          Each symbol has its own chance of giving the better of two outcomes. Try to get the
          better one as often as you can.
        picture: "none"
      - text: >-
          After you choose, look at the circle in the middle until it disappears. A box then
          appears around each symbol, and you may look wherever you like.


          The colour of a box tells what its symbol gave.
        picture: "outcomes"
    # Shown in place of general_pages where gaze must stay at the centre, on the same terms.
    centre_pages:
      - text: >-
          On each trial you will see two symbols. Choose one with the {left_key} or the
          {right_key} key.


          Each symbol has its own chance of giving the better of two outcomes. Try to get the
          better one as often as you can.
        picture: "none"
      - text: >-
          After you choose, look at the circle in the middle. A coloured box then shows around
          each symbol. Keep looking at the circle, and try to blink only once it has gone.


          The colour of a box tells what its symbol gave.
        picture: "outcomes"
    # Asked in place of questions there, unless you have changed questions and not these.
    general_questions:
      - text: "Which outcome does a box of this colour mean?"
        picture: "reward_box"
        left: "The better one"
        right: "The worse one"
        answer: "left"
        explanation: "A box of this colour means the better outcome."
      - text: "Which outcome counts towards your pay?"
        picture: "none"
        left: "The better of the two symbols'"
        right: "My chosen symbol's"
        answer: "right"
        explanation: "Only your chosen symbol counts, whether or not you see what it gave."
    # This and the next two stand for main, rest and end where points are counted, unless you
    # have changed the other text and not this one.
    points_main: "Now the main task: {trials} trials with new symbols."
    points_rest: >-
      Take a short break. You have done {done} of {trials} trials, and have {bonus}.
    points_end: "That was the last trial. Your points: {rewards}. Your pay: {pay}."
    # Those that apply are shown: before each block if conditions differ in them, else at first.
    rules:
      drifting_rates: "The chances change slowly over time."
      jumping_rates: "The chances can change quickly."
      fixed_rates: "A symbol's chance always stays the same."
      reversing_rates: "At some moments, the better and the worse symbols trade chances."
      complete: "You see what both symbols gave, but only your chosen one counts."
      partial: "You see only what your chosen symbol gave. The other box stays grey."
      none: >-
        You do not see what the symbols gave, but your chosen one still counts.
      mixed_feedback: "On some trials a box stays grey. Your chosen symbol still counts."
      even_pace: "The circle appears after every choice."
      brief_trials: >-
        When neither outcome is going to show, there is no circle, and two grey boxes appear
        only briefly. These choices count as much as any other, so make each one with care.
      free: "Every choice is your own."
      forced: >-
        When a black frame surrounds a symbol, you must take it. It counts as usual.
      rewards: "Each reward adds {reward_pay} to your pay."
      points: >-
        A symbol gives either {better} or {worse} points. A point is worth {reward_pay}.
      starting_points: "You start with {starting_points} points."
      no_debt: >-
        If you end with fewer than 0 points, they count as 0. Your fee is safe.
      always: "Outcomes show whether or not you look at them."
      gaze: "An outcome shows only while you look at its box."
      timed: "Each outcome shows for a short time only. Look at it as it appears."
      no_deadline: "Take the time that you need to choose."
      deadline: "Choose within {seconds} seconds, or you get the worse outcome."
      no_rating: "You do not rate your choices."
      rating: "After a choice of your own, you say how sure you are of it."
      # Where a schedule file mixes conditions within a block, this frames a rule that differs.
      on_some_trials: "On some trials: {rule}"
    # By a condition's name, your own text before its blocks, in place of the rules that differ.
    conditions: {}
    block: "Block {block} of {blocks}."
    new_symbols: "The symbols are new."
    better_label: "Better outcome"
    worse_label: "Worse outcome"
    scanner_wait: "The scan is about to start. Please lie still."
    too_slow: "Too slow."
    confidence: "How sure are you that you chose the better symbol?"
    rating_keys: "Move with {left_key} and {right_key}, then press {continue_key}."
    unsure_label: "Guessing"
    sure_label: "Certain"
  saccade:
    # Shown first. A picture may be none, tilts or clockwise_patch. {saccades} is their number.
    pages:
      - text: >-
          You will see faint patches that lean to the left or to the right. On each trial,
          decide which way most of them lean.


          Below, an exaggerated example of each kind stands beside a real one.
        picture: "tilts"
      - text: >-
          Look at the white cross. Three patches appear. When the one that you are looking at
          disappears, look straight away at the cross in either of the other two. You will make
          three such moves.


          At the question mark, press {left_key} if most patches leaned left, or {right_key} if
          most leaned right. A high tone means that you were right, a low tone that you were
          wrong.
        picture: "none"
    # The comprehension check. After a wrong answer the pages are shown again.
    questions:
      - text: "Which way does this patch lean?"
        picture: "clockwise_patch"
        left: "Left"
        right: "Right"
        answer: "right"
        explanation: "The tops of its streaks point to the right, like this: /"
      - text: "When should you move your eyes?"
        picture: "none"
        left: "When my patch disappears"
        right: "When new patches appear"
        answer: "left"
        explanation: "Stay on your patch until it disappears, then move at once."
    # Shown after the pages, unless you have changed those and not this.
    chance: >-
      Each trial has a true direction, which the patches tend to follow. Now and then most of
      them lean the other way by chance, so even a careful answer can count as wrong.
    # Where there is no sound, this replaces the English pages' sentence about tones.
    without_tones: "A word then tells you whether you were right."
    # With 2, 4 or 5 saccades, this replaces their sentence about three.
    moves: "Each trial has {saccades} such moves."
    one_move: "Each trial has just one such move."
    # With a prior cue, this and the next replace their sentences about most of the patches.
    goal_with_prior: "Each trial has a true direction, left or right, for you to find."
    answer_with_prior: >-
      At the question mark, press {left_key} if you think that the true direction is to the
      left, or {right_key} if it is to the right.
    # A further page with states_match_probability, if a visit has only one such chance.
    match_rate: >-
      Each patch leans in the trial's true direction {percent}% of the time, and otherwise the
      other way.


      That is decided afresh for every patch, whichever ones you look at.
    # A further page, in a visit with prior cues. {cue} is prior_anticlockwise.
    prior: >-
      Before a trial you may get a clue, such as "{cue}". Of 100 trials with that clue, about
      {percent} have left as their true direction. You can trust these numbers.


      Use both the clue and the patches to find the true direction.
    # These then join the comprehension check.
    prior_questions:
      - text: "Can the true direction differ from the clue?"
        picture: "none"
        left: "No, never"
        right: "Yes, sometimes"
        answer: "right"
        explanation: "A clue says how often it is true. In the other trials it is false."
    # The two prior cues. Each must state its validity, as {percent}.
    prior_anticlockwise: "Leans left: {percent}%"
    prior_clockwise: "Leans right: {percent}%"
    # In the cue's place, where trials without one are mixed among the others.
    no_prior: "No clue"
    # A further page, if any of a visit's trials have a rating. Its scale has the next four.
    rating: >-
      After an answer you may be asked how sure you are. There is no hurry for that.
    confidence: "How sure are you of your answer?"
    rating_keys: "Move with {left_key} and {right_key}, then press {continue_key}."
    unsure_label: "Guessing"
    sure_label: "Certain"
    anticlockwise_label: "Leans left  \\"
    clockwise_label: "Leans right  /"
    # Shown instead of the tone where there is no sound.
    correct: "Correct"
    wrong: "Wrong"
    strength: >-
      In this part, keep your eyes on the cross all the time. One patch appears beside it. Press
      {left_key} if it leaned left, or {right_key} if it leaned right. Guess if unsure.
    fovea_test: >-
      First, a short test of how well you see the patches. Look at the cross. One patch appears
      around it. At the question mark, press {left_key} if it leaned left, or {right_key} if it
      leaned right.
    training: "First, {trials} training trials."
    block: "Block {block} of {blocks}. Rest your eyes for as long as you like."
    # Shown before each block with states_match_probability, or if conditions differ in that
    # chance. If it changes from trial to trial, it is shown before each trial.
    matching: "Here, a patch leans the trial's way {percent}% of the time."
    # By a condition's name, your own text before its blocks or trials. It takes the place of
    # that sentence, except with states_match_probability.
    conditions: {}
    end: "That was the last trial of this visit. Thank you."
    # What a participant reads after each kind of aborted trial.
    hints:
      blink: "Try not to blink until you have answered."
      early_saccade: "Too early. Wait until the patch that you are looking at disappears."
      broke_fixation: "Keep your eyes on the cross until its patch disappears."
      late_saccade: "Too slow. Move your eyes as soon as the patch disappears."
      missed_landing: "Look straight at the cross in one of the two patches."
      contradicted_trigger: "Move to one patch, in a single movement."
      no_answer: "Too slow. Answer as soon as the question mark appears."

# Dry runs with the mouse as gaze.
mouse:
  # Add what an operator must practise: a stand-in for calibration, gaze checks and a break.
  rehearsal: false
  # Outline the places where gaze must be.
  show_gaze_windows: false
  # Show the saccade task's patches far stronger than a real session does, to suit a laptop.
  clear_patches: true
  # Settings that differ with the mouse: a short protocol, and deadlines that a hand can meet.
  changes:
    bandit.practice_trials: "2"
    bandit.main_trials: "12"
    bandit.fixation_timeout_ms: "30000"
    saccade.training_trials: "2"
    saccade.blocks: "1"
    saccade.trials_per_block: "6"
    saccade.viewing_ms: "800"
    saccade.saccade_deadline_ms: "2500"
    saccade.landing_deadline_ms: "2000"
    saccade.answer_deadline_ms: "5000"
    saccade.fixation_timeout_ms: "30000"
    saccade.strength_calibration.trials: "10"
    saccade.fovea_test.trials: "4"

# Synthetic participants.
synthetic:
  # The population from which synthetic learners are drawn.
  bandit:
    # The model that they follow. At a stickiness of 0, m6p is the paper's own.
    model: "m6p"
    # Group means by parameter, as in {interaction: 0}. Unless named here, built-in models have
    # those of the paper's people: intercept -1.8, rewarded -1.45, chosen -1.35, interaction
    # 2.55, fixation 1.86, log_tau 2.09 and stickiness 0. Any other is at the centre of its
    # prior.
    mean: {}
    # Standard deviations between people, by parameter. Unless named here each is 0.4, but in
    # built-in models 0.3 for log_tau and 0 for stickiness.
    scale: {}
    # What is added at a column's levels, as in {group: {patient: {interaction: -1}, control:
    # {}}}. For a score, the one level is per_sd.
    shifts: {}
    # Standard deviation of a person's own departure from each of those shifts.
    shift_scale: 0.2
    # Where only one of two open outcomes confirms the choice, the share of first looks that go
    # to it, minus 0.5. It changes the order of looks, and neither dwell nor choices.
    first_look_bias: 0
  # The population from which synthetic observers are drawn.
  saccade:
    # Median SD of a peripheral reading. The two orientations lie at -1 and +1.
    sigma_periphery: 0.7
    # Spread between people, as the SD of its logarithm.
    sigma_periphery_log_sd: 0.3
    # Samples behind the sensory term, for everybody.
    n_sensory: 100
    # Median samples behind the cognitive term. Fewer than n_sensory give a confirmation bias.
    n_cognitive: 1
    # Spread between people, as the SD of its logarithm before rounding.
    n_cognitive_log_sd: 0.45
    # Mean chance that a saccade or an answer is made at random.
    lapse: 0.06
    # People's lapses spread evenly this far to either side, or as far as 0 and 1 allow.
    lapse_half_range: 0.04
    # Chance of a saccade straight to the target most like the belief (least, if negative).
    confirming: 0
    # What is added at a column's levels, as in {group: {patient: {confirming: 0.2}, control:
    # {}}}. For a score, the one level is per_sd.
    shifts: {}
    # Standard deviation of a person's own departure in confirming, at each of those levels.
    shift_scale: 0.05
  # Their pupil, and the camera that measures it.
  pupil:
    # The response to the bandit's outcomes, whatever they are.
    outcome_percent: 2
    # What is added when the chosen symbol is seen to give the better outcome.
    reward_percent: 0
    # What is added when the other symbol is.
    unchosen_reward_percent: 0
    # What is added for each unit of the chosen outcome's unsigned prediction error.
    surprise_percent: 0
    # How far the diameter would shrink if the whole display became twice as bright.
    light_reflex_percent: 15
    # Where the camera is from the eye: to the right, below, and towards the screen.
    camera_cm: [9.0, 31.0, 50.0]
  # Standard deviation of the simulated tracker's noise.
  gaze_noise_deg: 0.02
  # Chance that a saccade trial holds a blink, a mistimed or stray saccade, or no answer.
  mistake_probability: 0.12
  # Chance that gaze is lost during a bandit trial's feedback.
  gaze_loss_probability: 0.01

# What `gazebias analyze` assumes.
analysis:
  # Columns to compare by, as with --by, beside group, condition and visit.
  by: []
  bandit:
    # A symbol's first value in the paper's models. The paper uses 0; many other labs use 0.5.
    initial_value: 0
    # Leave out people whose choices do not follow the true reward rates, as the paper does.
    exclude_non_learners: true
    # Significance level of that inclusion test.
    inclusion_alpha: 0.05
    # Resamples of participants behind each bootstrapped standard error.
    bootstrap_draws: 2000
    # Effective sample size that every group mean and scale must reach.
    min_ess: 400
    # Highest R-hat that a group mean or scale may have.
    max_rhat: 1.01
    # A photometer showed the two outcome colours to be equally bright. The analysis of the
    # pupil then takes that for true, in place of the luminances that it works out.
    colours_were_matched: false
    # Changes to the built-in models' priors, other than the verdict's. The paper gives none.
    priors:
      # Centres of the normal priors on group means, by parameter, as in {log_tau: 1}.
      mean: {}
      # Standard deviations of those priors. A parameter that is not named keeps its model's.
      sd: {}
      # Multiplies the width of the half-normal priors on how much people differ.
      scale_sd: 1
  saccade:
    # Leave out trials in which the display changed after the eye had landed.
    exclude_late_changes: false
    # The significance level of each person's tests.
    alpha: 0.05
    # Prior SD of a choice weight, in log odds. It keeps weights finite when choices separate.
    weight_prior_sd: 2.5
    # Sensory samples of the observer that is fitted to each person, as fixed in the paper.
    n_sensory: 100
