"""The bandit on a scanner's clock, where nothing that the participant does moves a later trial.

Each trial has a *slot* of a length that is known beforehand:

    between_trials_ms | response_deadline_ms | fixation_hold_ms | feedback_ms
                      ^ the symbols appear                      ^ the outcomes appear

After a quick choice the circle shows for longer. A run's first slot begins `scanner_rest_ms` after
the volume that started it, and each other begins where the one before was due to end. So a late
flip is not carried on. Every page and every pause ends a run (engine/scanner.py).
"""

from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.gaze_check import check_gaze
from gazebias.experiments.engine.scanner import start_run
from gazebias.experiments.engine.steps import wait_until
from gazebias.sessions.bandit.records import BanditPlan, ScannerTimes
from gazebias.sessions.settings.intervals import length_ms
from gazebias.sessions.storage.records import Pause


class ScannerClock:
    """Gives each main trial its times. In a study without a scanner, it does nothing."""

    def __init__(self, controller: SessionController) -> None:
        self._controller = controller
        self._settings = controller.context.study.bandit
        # When the next slot begins, on the task's clock. None between runs.
        self._next_slot_ms: float | None = None
        self._pauses_before_run = 0

    def times_for(self, plan: BanditPlan) -> ScannerTimes | None:
        """Take the next slot for a trial, after waiting for the scanner if no run is under way."""
        if self._settings.paced_by != "scanner" or plan.practice:
            return None
        if self._next_slot_ms is None or self._has_paused:
            self._next_slot_ms = self._start_run() + self._settings.scanner_rest_ms
        settings = self._controller.context.under(plan.condition).study.bandit
        assert settings.response_deadline_ms, "the settings ask this of a scanner study"

        def interval_ms(name: str) -> float:
            return length_ms(settings, name, plan.intervals_ms)

        symbols_ms = self._next_slot_ms + interval_ms("between_trials_ms")
        outcomes_ms = symbols_ms + settings.response_deadline_ms + interval_ms("fixation_hold_ms")
        self._next_slot_ms = outcomes_ms + interval_ms("feedback_ms")
        return ScannerTimes(symbols_ms=symbols_ms, outcomes_ms=outcomes_ms)

    def end_run(self) -> None:
        """Leave the screen blank while the scanner records the response to the last outcomes."""
        if self._next_slot_ms is None:
            return
        end_ms = self._next_slot_ms + self._settings.scanner_rest_ms
        self._next_slot_ms = None
        self._controller.play_unrecorded(lambda inputs: wait_until(inputs, end_ms))

    @property
    def _has_paused(self) -> bool:
        return len(self._controller.session.all(Pause)) > self._pauses_before_run

    def _start_run(self) -> float:
        """Wait for the scanner once the tracker is ready, as no slot has time for a calibration."""
        controller = self._controller
        while True:
            controller.get_ready()
            if not controller.is_calibration_measured:
                check_gaze(controller, "before")
            volume_ms = start_run(controller)
            # The operator may have calibrated again in a pause of the wait.
            if controller.is_calibration_measured:
                self._pauses_before_run = len(controller.session.all(Pause))
                return volume_ms
