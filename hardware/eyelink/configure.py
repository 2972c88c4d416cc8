"""Identify the EyeLink's own computer, the *host*, open a file on it, and give it its settings.

`EyeLinkTracker.connect` calls these in turn. A host keeps whatever the last experiment set, so
every setting that the data depend on is sent each time. The names are those of SR Research's
commands.
"""

import re
from typing import Any

from gazebias.hardware.eyelink.link import HostLink
from gazebias.hardware.eyelink.messages import identity, paced, send
from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.settings.rig import Rig

# getTrackerVersion() is the same for the whole family; the host's software tells them apart.
FAMILY_VERSION = 3
MODELS = {3: "EyeLink 1000", 4: "EyeLink 1000", 5: "EyeLink 1000 Plus", 6: "EyeLink Portable Duo"}
FIRST_SOFTWARE_WITH_HEAD_TARGET = 4
HOST_NAME = re.compile(r"[A-Z0-9_]{1,8}")
EVENTS = "LEFT,RIGHT,FIXATION,SACCADE,BLINK,MESSAGE,BUTTON,INPUT"
# How the host finds saccades: SR Research's values for cognitive research, in degrees and seconds.
# pylink's own commands round the third down to 0.
PARSER = {
    "saccade_velocity_threshold": 30,
    "saccade_acceleration_threshold": 8000,
    "saccade_motion_threshold": 0.15,
    "saccade_pursuit_fixup": 60,
}
# The host's own defaults, which the last experiment may have changed.
TARGETS = {
    "generate_default_targets": "YES",
    "calibration_area_proportion": "0.88 0.83",
    "validation_area_proportion": "0.88 0.83",
    "enable_automatic_calibration": "YES",
    "automatic_calibration_pacing": 1000,
}
# A host that refuses one of these still records good data. The refusal is logged.
OPTIONAL = ("binocular_enabled", "active_eye", *TARGETS)
# This command says what the host sends outside a recording. Without arguments, that is nothing.
STICKY_MODE = "sticky_mode_data_enable"
REPLY_POLL_MS, REPLY_POLLS = 10, 50


def identify(link: HostLink) -> dict[str, Any]:
    """Return the tracker's model and versions for the journal. Refuse any before the 1000."""
    link.require_live()
    version = str(link.call("getTrackerVersionString")).strip()
    software = re.search(r"(\d+)\.\d+\Z", version)
    if link.call("getTrackerVersion") < FAMILY_VERSION or not software:
        raise TrackerError(
            f"The tracker calls itself {version!r}. Connect an EyeLink 1000 or 1000 Plus."
        )
    return {
        "model": MODELS.get(int(software[1]), "EyeLink"),
        "host_software": software[0],
        "pylink_version": link.pylink.__version__,
    }


def open_file(link: HostLink, host_name: str, session_id: str) -> None:
    """Open a new EDF file on the host, and write into it which session it belongs to."""
    if not HOST_NAME.fullmatch(host_name):
        raise TrackerError(f"{host_name!r} cannot name a file on the host: use 1 to 8 of A-Z, 0-9.")
    link.require("openDataFile", f"{host_name}.EDF")
    # In the header and as a message: either is enough to recognise the file.
    link.refusal("sendCommand", f"add_file_preamble_text '{identity(session_id, host_name)}'")
    send(link, identity(session_id, host_name))


def configure(link: HostLink, rig: Rig, host_software: str) -> dict[str, Any]:
    """Send the settings, and return them for the journal with the names of any that were refused.

    Each is also written into the open file as a message. `host_software` is a version such as 5.50.
    """
    _refuse_simulated_gaze(link)
    settings = _settings(rig, float(host_software))
    refused: list[str] = []
    for name, value in paced(link, settings.items()):
        if not (refusal := link.refusal("sendCommand", f"{name} = {value}")):
            send(link, f"SETTING {name} {value}")
        elif name in OPTIONAL:
            refused.append(name)
        else:
            raise TrackerError(
                f"The EyeLink refused `{name} = {value}` ({refusal}). Check that this tracker "
                "and its mount offer what rig.yaml asks for."
            )
    # The last experiment may have left it on. This also shows whether the host knows the command.
    if link.refusal("sendCommand", STICKY_MODE):
        refused.append(STICKY_MODE)
    send(link, f"DISPLAY_COORDS {settings['screen_pixel_coords']}")
    return rig.tracker.model_dump(exclude={"kind", "address", "delay_ms", "stream"}) | {
        "host_settings": {name: settings[name] for name in settings if name not in refused},
        "refused_settings": refused,
    }


def _settings(rig: Rig, software: float) -> dict[str, object]:
    """Return each command's name with its value, in the order in which they must be sent.

    The host lays out its targets when it is given `calibration_type`, from the settings before it.
    """
    screen, tracker = rig.screen, rig.tracker
    # The screen's edges are measured from its centre.
    right_mm, top_mm = screen.width_cm * 10 / 2, screen.height_cm * 10 / 2
    which_eye = {} if tracker.binocular else {"active_eye": tracker.eye.upper()}
    head_target = ",HTARGET" if software >= FIRST_SOFTWARE_WITH_HEAD_TARGET else ""
    sample_data = f"LEFT,RIGHT,GAZE,GAZERES,AREA,STATUS,INPUT{head_target}"
    return {
        "screen_pixel_coords": f"0 0 {screen.width_px - 1} {screen.height_px - 1}",
        # The host's errors and speeds in degrees rest on these two.
        "screen_phys_coords": f"{-right_mm:.1f} {top_mm:.1f} {right_mm:.1f} {-top_mm:.1f}",
        "screen_distance": round(screen.distance_cm * 10),
        **TARGETS,
        "calibration_type": f"HV{tracker.calibration_points}",
        "binocular_enabled": "YES" if tracker.binocular else "NO",
        **which_eye,
        "sample_rate": tracker.sample_rate_hz,
        "heuristic_filter": f"{tracker.link_filter_level} {tracker.file_filter_level}",
        "pupil_size_diameter": "NO",
        "recording_parse_type": "GAZE",
        **PARSER,
        "file_sample_data": f"{sample_data},HREF,PUPIL,BUTTON",
        "link_sample_data": sample_data,
        "file_event_filter": EVENTS,
        # The host reports each calibration as a message, which this lets through to the link.
        "link_event_filter": EVENTS,
    }


def _refuse_simulated_gaze(link: HostLink) -> None:
    """Raise TrackerError if the host takes its own mouse for the eye. Old hosts do not reply."""
    link.require("readRequest", "aux_mouse_simulation")
    for _ in range(REPLY_POLLS):
        link.wait(REPLY_POLL_MS)
        if reply := link.call("readReply"):
            break
    if reply == "1":
        raise TrackerError(
            "The Host PC is simulating gaze with its mouse. Turn Mouse Simulation off in its "
            "options; for a dry run, use --tracker mouse."
        )
