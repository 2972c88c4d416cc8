"""Small ASC texts in the converter's layout."""

from gazebias.hardware.recordings.read import read_recording

HEADER = "** CONVERTED FROM test.edf\n** TYPE: EDF_FILE BINARY EVENT SAMPLE TAGGED\n**\n\n"


def sample(time_ms, *values, status="..."):
    fields = ["   ." if value is None else f"{value:7.1f}" for value in values]
    return "\t".join([str(time_ms), *fields, *([status] if status else [])]) + "\n"


def still(start_ms, stop_ms, x=500, y=400):
    return "".join(sample(ms, x, y, 900) for ms in range(start_ms, stop_ms))


def fixation(start_ms, stop_ms, x, y, eye="L"):
    times = f"{start_ms}\t{stop_ms - 1}\t{stop_ms - start_ms}"
    return f"EFIX {eye}   {times}\t{x:7.1f}\t{y:7.1f}\t    900\n"


def look(start_ms, stop_ms, x, y):
    return still(start_ms, stop_ms, x, y) + fixation(start_ms, stop_ms, x, y)


def block(start_ms, body, end_ms=None, *, eyes="LEFT", unit="GAZE", extra="", rate_hz=1000):
    rate = f"RATE\t{rate_hz:7.2f}\tTRACKING\tCR\tFILTER\t2"
    opening = (
        f"START\t{start_ms} \t{eyes}\tSAMPLES\tEVENTS\nPRESCALER\t1\nVPRESCALER\t1\nPUPIL\tAREA\n"
        f"EVENTS\tGAZE\t{eyes}\t{rate}\nSAMPLES\t{unit}\t{eyes}\t{extra}\t{rate}\n"
    )
    closing = f"END\t{end_ms} \tSAMPLES\tEVENTS\tRES\t  40.00\t  50.00\n"
    return opening + body + (closing if end_ms else "")


def read_text(folder, text, name="test.asc", encoding="utf-8"):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_recording(path, encoding)
