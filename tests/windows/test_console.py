import os
import subprocess
import sys
import textwrap
from pathlib import Path

from gazebias.cli.windows_console import is_terminal


def python_in_a_console(script, folder):
    """What the script wrote to the file `log`."""
    preamble = "import ctypes, sys; sys.stderr = log = open('log', 'w', buffering=1)\n"
    command = [sys.executable, "-c", preamble + textwrap.dedent(script)]
    subprocess.run(command, cwd=folder, creationflags=subprocess.CREATE_NEW_CONSOLE, timeout=120)
    return (folder / "log").read_text().splitlines()


def test_nul_is_no_terminal():
    with Path(os.devnull).open() as nul:
        assert nul.isatty()
        assert not is_terminal(nul)


def test_a_click_selects_no_text_during_a_session(tmp_path):
    script = """
        import msvcrt, os
        from gazebias.cli.terminal import operator_console

        sys.stdin = open(os.open("CONIN$", os.O_RDWR))
        console, mode = msvcrt.get_osfhandle(sys.stdin.fileno()), ctypes.c_ulong()

        def log_quick_edit():
            ctypes.windll.kernel32.GetConsoleMode(console, ctypes.byref(mode))
            print(bool(mode.value & 0x40), file=log)

        log_quick_edit()
        with operator_console(listens=False):
            log_quick_edit()
        log_quick_edit()
    """
    assert python_in_a_console(script, tmp_path) == ["True", "False", "True"]


def test_closing_the_console_leaves_time_to_stop_in_order(tmp_path):
    """Windows runs CtrlRoutine on a new thread, and ends the process when that returns."""
    script = """
        import os, threading, time
        from gazebias.cli.terminal import operator_console

        def close_console():
            ctypes.windll.kernelbase.CtrlRoutine(2)
            os._exit(1)

        with operator_console(listens=False) as console:
            threading.Thread(target=close_console).start()
            time.sleep(0.5)
            print(console.request, file=log)
    """
    assert python_in_a_console(script, tmp_path) == ["quit"]
