"""Headless Chromium, driven through the DevTools protocol on a pair of pipes.

It has no name resolution and no proxy, so neither it nor a page can reach another machine.
"""

import base64
import json
import os
import select
import shutil
import signal
import subprocess
from pathlib import Path

from support import PATIENCE

PROGRAM = shutil.which("chromium-headless-shell")
OPTIONS = ["--no-sandbox", "--disable-gpu", "--remote-debugging-pipe", "--no-proxy-server"]
OPTIONS += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
OPTIONS += ["--hide-scrollbars"]


class Browser:
    """After open(), `requests` has the page's URLs and `errors` its exceptions and warnings."""

    def __init__(self, profile):
        # Chromium reads descriptor 3 and writes 4.
        words = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", PROGRAM, *OPTIONS]
        self._process = subprocess.Popen(
            [*words, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._received, self._calls, self._session, self._events = b"", 0, {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")

    def _receive(self):
        while b"\0" not in self._received:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium hangs"
            more = os.read(self._process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self._received += more
        text, self._received = self._received.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self._events.append(message)
        return message

    def call(self, method, **parameters):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != self._calls:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def _seen(self, *methods):
        return [event["params"] for event in self._events if event["method"] in methods]

    @property
    def requests(self):
        return [event["request"]["url"] for event in self._seen("Network.requestWillBeSent")]

    @property
    def errors(self):
        return self._seen("Runtime.exceptionThrown", "Log.entryAdded")

    def open(self, path, width=1240, scheme="light"):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        colours = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[colours])
        self._events.clear()
        self.call("Page.navigate", url=Path(path).resolve().as_uri())
        while not self._seen("Page.loadEventFired"):
            self._receive()

    def evaluate(self, script):
        result = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def each(self, selector, expression="it.textContent"):
        """The expression's value for each element `it` that matches."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map(it => {expression})")

    def rows(self, card):
        return self.each(f"#{card} tbody tr", "[...it.cells].map(cell => cell.textContent)")

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key)

    def screenshot(self, path, height=None):
        page = self.call("Page.getLayoutMetrics")["cssContentSize"]
        clip = {**page, "height": height or page["height"], "scale": 1}
        picture = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        Path(path).write_bytes(base64.b64decode(picture["data"]))

    def close(self):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
