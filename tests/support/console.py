"""The operator's console as its user meets it: a server of its own, and a page in a browser."""

import base64
import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from support.xvfb import GAZEBIAS

PATIENCE_S = 120
# What is left of a screen of 1366 x 768 below a browser's own bars.
VIEW = {"width": 1366, "height": 650, "deviceScaleFactor": 1, "mobile": False}


class Served(NamedTuple):
    address: str
    process: subprocess.Popen


@contextmanager
def serving(study, env=None):
    command = [*GAZEBIAS, "console", "--no-browser", "--study", str(study)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), address
            yield Served(address, process)
        finally:
            process.kill()


def eventually(look, describe=lambda: ""):
    """The first true value that `look` gives."""
    give_up = time.monotonic() + PATIENCE_S
    while not (seen := look()):
        assert time.monotonic() < give_up, describe()
        time.sleep(0.1)
    return seen


class Operator:
    """Acts only on what the page shows, and clicks with the browser's own pointer."""

    def __init__(self, page):
        self.page = page
        page.send("Emulation.setDeviceMetricsOverride", **VIEW)

    def open(self, address):
        self.page.send("Page.navigate", url=address)

    def value(self, expression):
        """None while the page is loading."""
        reply = self.page.send("Runtime.evaluate", expression=expression, returnByValue=True)
        return reply.get("result", {}).get("value")

    def text(self, selector="body"):
        found = f"document.querySelector({json.dumps(selector)})"
        return self.value(f"{found}?.checkVisibility() ? {found}.innerText : ''") or ""

    def sees(self, words, selector="body"):
        eventually(lambda: words in self.text(selector), lambda: f"no {words!r} in {self.text()}")

    def click(self, words):
        """Click the button, link or label that begins with these words, once it can be."""
        place = f"""(() => {{
          const found = [...document.querySelectorAll("button:enabled, a, label, #note")].find(
            (thing) => thing.checkVisibility()
              && (thing.innerText || thing.ariaLabel).trim().startsWith({json.dumps(words)}));
          found?.scrollIntoView({{block: "nearest"}});
          const box = found?.getBoundingClientRect();
          return box && {{x: box.x + box.width / 2, y: box.y + box.height / 2}};
        }})()"""
        at = eventually(lambda: self.value(place), lambda: f"no {words!r} in {self.text()}")
        for kind in ("mousePressed", "mouseReleased"):
            self.page.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)

    def fill(self, element_id, value):
        field = f"document.getElementById('{element_id}')"
        self.page.value(f"{field}.value = {json.dumps(value)}")
        self.page.value(f"{field}.dispatchEvent(new Event('input'))")

    def picture(self, name):
        """Save a screenshot, if GAZEBIAS_PICTURES names a folder for them."""
        if folder := os.environ.get("GAZEBIAS_PICTURES"):
            data = self.page.send("Page.captureScreenshot")["data"]
            Path(folder, f"{name}.png").write_bytes(base64.b64decode(data))

    def faults(self):
        """Errors in the page's scripts, and requests that went anywhere but its server."""
        addresses = [sent["request"]["url"] for sent in self.page.seen("Network.requestWillBeSent")]
        outside = [url for url in addresses if not url.startswith(("http://127.0.0.1:", "data:"))]
        return self.page.seen("Runtime.exceptionThrown") + outside
