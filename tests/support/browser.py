"""Chromium, headless or on a virtual X screen, driven through its debugging pipe."""

import base64
import gzip
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = (
    *("--no-first-run", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--disable-backgrounding-occluded-windows", "--password-store=basic", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
IN_A_CORNER = ("--window-size=500,200", "--window-position=0,0", "about:blank")
KEY_CODES = {"Tab": 9, "Enter": 13, "End": 35, "Home": 36, "ArrowDown": 40}


def unpacked(session):
    """A session of the trial viewer, as its script reads it."""
    return json.loads(gzip.decompress(base64.b64decode(session.data)))


class Page:
    def __init__(self, process):
        self._process, self._ids, self._unread, self._session = process, count(1), b"", {}
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network"):
            self.send(f"{domain}.enable")

    def open(self, path, width_px=1200, media=""):
        size = {"width": width_px, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        self.send("Emulation.setEmulatedMedia", media=media)
        self.send("Page.navigate", url="about:blank")
        self.value("0")
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        self.await_load(path)

    def await_load(self, path):
        """Until that file is the page, and its viewer, if any, has unpacked its session."""
        is_ready = (
            f"location.href.split('#')[0] == {json.dumps(path.as_uri())}"
            " && document.readyState == 'complete' && !document.querySelector('[aria-busy=true]')"
        )
        while not self.send("Runtime.evaluate", expression=is_ready).get("result", {}).get("value"):
            time.sleep(0.02)

    def await_event(self, method, words):
        """The first event of that kind in which the words occur."""
        while not (found := [each for each in self.seen(method) if words in str(each)]):
            self.events.append(self._receive())
        return found[0]

    def click(self, selector):
        self.value(f"document.querySelector({json.dumps(selector)}).click()")

    def go_back(self):
        history = self.send("Page.getNavigationHistory")
        earlier = history["entries"][history["currentIndex"] - 1]
        self.send("Page.navigateToHistoryEntry", entryId=earlier["id"])

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def value(self, expression):
        options = {"returnByValue": True, "awaitPromise": True}
        reply = self.send("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def press(self, *keys):
        for key in keys:
            details = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key]}
            text = "\r" if key == "Enter" else ""
            self.send("Input.dispatchKeyEvent", type="keyDown", text=text, **details)
            self.send("Input.dispatchKeyEvent", type="keyUp", **details)

    def send(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != request["id"]:
            self.events.append(message)
        # A page that is being left answers with an error.
        return message.get("result", message)

    def _receive(self):
        while b"\0" not in self._unread:
            piece = self._process.stdout.read(1 << 20)
            assert piece, "the browser has gone"
            self._unread += piece
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)


@contextmanager
def browser(profile_folder, screen=None):
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if program is None or os.name != "posix":
        pytest.skip("needs Chromium or Chrome, and a POSIX shell")
    # The browser reads commands from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *FLAGS]
    command += IN_A_CORNER if screen else ["--headless"]
    pipes = {
        "env": screen and screen.env,
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "bufsize": 0,
    }
    with subprocess.Popen([*command, f"--user-data-dir={profile_folder}"], **pipes) as process:
        try:
            yield Page(process)
        finally:
            process.terminate()
