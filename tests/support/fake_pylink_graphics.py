"""The fake pylink's calibration graphics, and the rule for calling them."""

from support.fake_pylink_host import Misuse


class KeyInput:
    def __init__(self, key, mod=0, state=0):
        self.__key__ = key


class EyeLinkCustomDisplay:
    pass


def call_back(callback, *arguments):
    try:
        return callback(*arguments)
    except Misuse:
        raise
    except BaseException as error:
        raise Misuse(f"{error!r} in a callback would crash Python") from error


class EyeLinkCoreGraphicsPsychoPy(EyeLinkCustomDisplay):
    """The vendor's graphics, for a display that draws nothing."""

    def __init__(self, tracker, win, disableAudio=False):
        if not disableAudio:
            raise Misuse("its beeps block, and can crash the process")
        self._win = win
        # It creates PsychoPy's one keyboard anew, with the defaults.
        win.hears_other_windows = False

    def get_input_key(self):
        return []

    def draw_cal_target(self, x, y):
        self._win.flip()


def _draw_nothing(self, *arguments):
    pass


for _name in (
    *("alert_printf", "clear_cal_display", "draw_image_line", "draw_line", "draw_lozenge"),
    *("erase_cal_target", "exit_cal_display", "exit_image_display", "get_mouse_state"),
    *("image_title", "play_beep", "record_abort_hide", "set_image_palette", "setup_cal_display"),
    *("setup_image_display", "setCalibrationColors", "setTargetSize"),
):
    setattr(EyeLinkCoreGraphicsPsychoPy, _name, _draw_nothing)
