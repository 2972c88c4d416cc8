"""The test at the fovea: can this person tell the tilt of a patch that they look straight at?

The paper chose its patches to be unambiguous at the fovea, and its observer model assumes that. So
a first visit begins with a *round* of single patches. If too few are answered rightly, the operator
is called and may repeat it. Each round's score is saved in the journal as a `FoveaTest`.
"""

from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.pages import show_page
from gazebias.experiments.saccade.scenes import PatchStrength
from gazebias.experiments.saccade.single_patch import FoveaTrial, was_correct
from gazebias.sessions.commands import suggest
from gazebias.sessions.saccade.records import FoveaTest
from gazebias.sessions.session import Session

# With more, a person who half sees the patches would pass by luck in the end.
MAX_ROUNDS = 2
# Aborted trials are replaced, until a round has this many times its usual number.
MAX_ATTEMPTS_PER_TRIAL = 2
BEFORE_REPEAT = (
    "Check the participant's glasses, the viewing distance, the room's light and that they know "
    "the keys. Going on repeats the test."
)
AFTER_LAST_ROUND = "Stop here, or go on with the session marked as doubtful."


def run_fovea_test(controller: SessionController, strength: PatchStrength) -> None:
    """Play rounds until one is passed or the last has failed, going on from the journal."""
    while True:
        rounds = controller.session.all(FoveaTest)
        if rounds and rounds[-1].passed:
            controller.console.tell(f"The test at the fovea was passed: {_score(rounds[-1])}.")
            return
        if len(rounds) >= MAX_ROUNDS:
            # The participant can read a pause's cause on their screen, but not the terminal.
            controller.console.tell(_advice(controller.session))
            controller.pause(f"{_failure(controller, rounds[-1])} {AFTER_LAST_ROUND}")
            return
        if rounds:
            controller.pause(f"{_failure(controller, rounds[-1])} {BEFORE_REPEAT}")
        controller.save(_run_round(controller, len(rounds) + 1, strength))


def _run_round(controller: SessionController, number: int, strength: PatchStrength) -> FoveaTest:
    """Play the round with this number, going on from any of its trials that are stored."""
    context = controller.context
    test = context.study.saccade.fovea_test
    # For each trial, True if it was right, False if it was wrong, and None if it was aborted.
    marks = [
        was_correct(episode)
        for episode in controller.session.episodes("fovea_test")
        if episode.plan["round"] == number and episode.result is not None
    ]
    show_page(controller, context.study.instructions.saccade.fovea_test)
    while (answered := len(marks) - marks.count(None)) < test.trials:
        if len(marks) >= MAX_ATTEMPTS_PER_TRIAL * test.trials:
            break
        episode = controller.record(FoveaTrial.draw(context, number, len(marks), strength))
        if episode.result is not None:
            marks.append(was_correct(episode))
    correct = marks.count(True)
    passed = correct / test.trials >= test.min_accuracy
    return FoveaTest(correct=correct, answered=answered, passed=passed)


def _failure(controller: SessionController, failed: FoveaTest) -> str:
    test = controller.context.study.saccade.fovea_test
    text = f"The test at the fovea gave {_score(failed)}; it needs {test.min_accuracy:.0%}."
    if failed.answered < test.trials:
        text += f" Most trials were aborted before {test.trials} were done: check the calibration."
    return text


def _advice(session: Session) -> str:
    study_folder = session.folder.parents[3]  # above data/<source>/sub-<ID>
    words = ("exclude", "--participant", session.info.participant, "--reason", "REASON")
    return (
        "The task needs patches that are plain at the fovea, so stop and use "
        f"{suggest(*words, study=study_folder)}. If several people fail, check "
        "screen.gamma, then raise saccade.patch.contrast_levels."
    )


def _score(test: FoveaTest) -> str:
    return f"{test.correct} of {test.answered} right"
