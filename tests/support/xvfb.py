"""A virtual X screen, with a real pointer, a real keyboard and screenshots."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

GAZEBIAS = [sys.executable, "-m", "gazebias.cli"]


@dataclass
class XScreen:
    name: str
    home: str

    @property
    def env(self):
        # PsychoPy writes its preferences to the home folder.
        return {**os.environ, "DISPLAY": self.name, "HOME": self.home}

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.check_output(command, env=self.env, text=True, timeout=30).strip()

    def tap(self, key):
        """Press and release with no time in between."""
        self.xdotool("key", "--delay", 0, key)

    def move(self, x_px, y_px):
        self.xdotool("mousemove", round(x_px), round(y_px))

    def task_window(self):
        return self.xdotool("search", "--name", "^PsychoPy$")

    @contextmanager
    def window_manager(self):
        if not shutil.which("openbox"):
            pytest.skip("needs a window manager: apt-get install openbox")
        ready = Path(self.home) / "openbox-is-ready"
        with self.running(["openbox", "--startup", f"touch {ready}"]) as manager:
            while not ready.exists():
                assert manager.poll() is None, manager.stdout.read()
                time.sleep(0.02)
            yield

    def screenshot(self):
        """Rows, columns, RGB."""
        return np.asarray(ImageGrab.grab(xdisplay=self.name))

    @contextmanager
    def running(self, command, **options):
        process = subprocess.Popen(
            list(map(str, command)),
            env=self.env,
            text=True,
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            | options,
        )
        with process:
            try:
                yield process
            finally:
                process.kill()


@contextmanager
def x_screen(home, width_px=1920, height_px=1080):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip(
            "needs Xvfb and xdotool: apt-get install xvfb xdotool libgl1-mesa-dri libglu1-mesa"
        )
    size = f"{width_px}x{height_px}x24"
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", size]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield XScreen(":" + server.stdout.readline().decode().strip(), str(home))
        finally:
            server.terminate()
