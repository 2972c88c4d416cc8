# Leave as it is.
format_version: 1

# Heads the report and names an export.
title: "Confirmation bias study"

# Fixes the allocation and every participant's schedule.
seed: 1

# The tasks that each participant does. Their order is counterbalanced.
tasks: ["bandit", "saccade"]

# A letter (not c, g, n, p, q), digit, left, right, up, down, space, comma, period or slash.
keys:
  # Chooses the left symbol, or answers anticlockwise.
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
  # A session's pay is rounded once, half up, to this many places.
  decimal_places: 2

# The two-armed bandit of Tarantola et al. (2021).
bandit:
  # Unpaid trials with two symbols of their own.
  practice_trials: 2
  # Fixed chances of a reward for the two practice symbols.
  practice_reward_rates: [0.75, 0.25]
  # Paid trials. Each block of 12 shows every pair of four symbols once on each side.
  main_trials: 6
  # Chances of a reward at the start, one for each main symbol.
  start_reward_rates: [0.2, 0.4, 0.6, 0.8]
  # How far a symbol's chance moves, up or down, after each showing.
  walk_step_probability: 0.03
  # How long gaze must rest on the circle before the outcomes show.
  fixation_hold_ms: 1000
  # How long the outcome boxes show.
  feedback_ms: 3000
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
  # Six image files (four main, then two practice), relative to the study. Empty: built-in.
  symbol_images: []
  # How near the circle's centre gaze must stay (not in the paper).
  fixation_radius_px: 100
  # How long to wait for that fixation before calling the operator.
  fixation_timeout_ms: 10000
  # Blank screen before each trial (not in the paper).
  between_trials_ms: 500
  # Main trials between breaks (not in the paper).
  break_every_trials: 4
  # Largest mean error of a validation or drift check before a new calibration is offered.
  gaze_error_limit_deg: 1
  # Largest error at any one validation point.
  worst_gaze_error_limit_deg: 1.5

# The gaze-contingent task of Chattoraj et al. (2021).
saccade:
  # Sessions for each participant.
  visits: 3
  # Trials that are not analysed, at the first visit only.
  training_trials: 2
  # Blocks in a visit (not in the paper).
  blocks: 2
  # Completed trials that end a block.
  trials_per_block: 3
  # How many aborted trials in a block get a fresh one in their place (not in the paper).
  max_replacements_per_block: 25
  # Chance that each of the nine patches has the trial's category.
  match_probability: 0.7
  # From the fixated patch to each target, and between the two targets.
  spacing_deg: 2.88
  # Fixation on the cross that starts a trial.
  fixation_hold_ms: 200
  # How long a fixated patch stays. After a saccade it counts from the landing.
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
  # Blank screen before each trial (not in the paper).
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
    # Set each person's orientation_kappa by QUEST+ at their first visit. The paper did not.
    enabled: false
    # Completed trials in that block.
    trials: 60
    # Share of single peripheral patches that the person should judge correctly.
    target_accuracy: 0.75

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

# What participants read, in any language. A name in braces is filled in.
instructions:
  # An installed font that has your language's letters.
  font: "Arial"
  # Writing direction; arabic also joins the letters.
  direction: "ltr"
  go_on: "Press {continue_key} to go on."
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
  saccade:
    # Shown first. A picture may be none, tilts or clockwise_patch.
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
    anticlockwise_label: "Leans left  \\"
    clockwise_label: "Leans right  /"
    # Shown instead of the tone where there is no sound.
    correct: "Correct"
    wrong: "Wrong"
    strength: >-
      In this part, keep your eyes on the cross all the time. One patch appears beside it. Press
      {left_key} if it leaned left, or {right_key} if it leaned right. Guess if unsure.
    training: "First, {trials} training trials."
    block: "Block {block} of {blocks}. Rest your eyes for as long as you like."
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
  # Outline the places where gaze must be.
  show_gaze_windows: false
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

# Synthetic participants.
synthetic:
  # The population from which synthetic learners are drawn.
  bandit:
    # Group mean of each term among synthetic participants.
    mean:
      # Logit of the learning rate for an unchosen, unrewarded symbol.
      intercept: -1.8
      # What a reward adds to that logit.
      rewarded: -1.45
      # What being chosen adds.
      chosen: -1.35
      # What being both chosen and rewarded adds on top. Above 0 is confirmation bias.
      interaction: 2.55
      # What a look lasting the whole feedback period adds.
      fixation: 1.86
      # Natural log of the inverse temperature, which is 8.07 in the paper.
      log_tau: 2.09
      # Weight of the choice trace in a choice. At 0 there is no perseveration.
      stickiness: 0
      # Logit of the rate at which the choice trace follows choices.
      trace_rate: -1
    # Standard deviation of each term between them (not in the paper).
    scale:
      # In logits of the learning rate.
      intercept: 0.4
      # In logits of the learning rate.
      rewarded: 0.4
      # In logits of the learning rate.
      chosen: 0.4
      # In logits of the learning rate.
      interaction: 0.4
      # In logits of the learning rate.
      fixation: 0.4
      # In natural log units.
      log_tau: 0.3
      # In logits of the choice.
      stickiness: 0
      # In logits of the trace's rate.
      trace_rate: 0.4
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
  # Standard deviation of the simulated tracker's noise.
  gaze_noise_deg: 0.02
  # Chance that a saccade trial holds a blink, a mistimed or stray saccade, or no answer.
  mistake_probability: 0.12
  # Chance that gaze is lost during a bandit trial's feedback.
  gaze_loss_probability: 0.01

# What `gazebias analyze` assumes.
analysis:
  bandit:
    # A symbol's value before its first showing. The paper uses 0; many other labs use 0.5.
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
    # Priors of the learning models (not in the paper).
    priors:
      # Centre of the normal prior on each term's group mean.
      mean:
        # Logit of the learning rate for an unchosen, unrewarded symbol.
        intercept: -2
        # What a reward adds to that logit.
        rewarded: 0
        # What being chosen adds.
        chosen: 0
        # What being both chosen and rewarded adds on top. Above 0 is confirmation bias.
        interaction: 0
        # What a look lasting the whole feedback period adds.
        fixation: 0
        # Natural log of the inverse temperature.
        log_tau: 1.5
        # Weight of the choice trace in a choice.
        stickiness: 0
        # Logit of the rate at which the choice trace follows choices.
        trace_rate: -1
      # Standard deviation of that prior.
      sd:
        # In logits of the learning rate.
        intercept: 1.5
        # In logits of the learning rate.
        rewarded: 2
        # In logits of the learning rate.
        chosen: 2
        # In logits of the learning rate.
        interaction: 2
        # In logits of the learning rate.
        fixation: 2
        # In natural log units.
        log_tau: 1
        # In logits of the choice.
        stickiness: 2
        # In logits of the trace's rate.
        trace_rate: 1.5
      # Width of the half-normal prior on how much people differ in a term.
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
