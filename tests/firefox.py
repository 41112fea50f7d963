"""Debian's Firefox, with the few methods of a Playwright page that the report's tests use.

Playwright needs a newer Firefox than Debian has, so this speaks WebDriver BiDi to it directly.
"""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

import pytest

KEYS = {"Shift": "\ue008", "Control": "\ue009", "Enter": "\ue006", "Escape": "\ue00c", "Tab": "\ue004"}
KEYS |= {"Backspace": "\ue003"}
KEYS |= {"ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}


class FirefoxTab:
    def __init__(self, socket):
        self._socket, self._numbers, self.faults, self.requests = socket, count(), [], []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"])
        self._context = self._send("browsingContext.getTree")["contexts"][0]["context"]
        self.mouse = SimpleNamespace(
            move=lambda x, y: self._act("pointer", {"type": "pointerMove", "x": round(x), "y": round(y)}),
            down=lambda: self._act("pointer", {"type": "pointerDown", "button": 0}),
            up=lambda: self._act("pointer", {"type": "pointerUp", "button": 0}),
        )
        self.keyboard = SimpleNamespace(
            down=lambda key: self._keys([key], "keyDown"),
            up=lambda key: self._keys([key], "keyUp"),
            press=lambda key: self._keys([key], "keyDown", "keyUp"),
            type=lambda text: self._keys(text, "keyDown", "keyUp"),
        )

    def _send(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            if message["method"] == "log.entryAdded":
                self.faults.append(message["params"]["text"])
            else:
                self.requests.append(message["params"]["request"]["url"])
        assert message["type"] == "success", message
        return message["result"]

    def _act(self, kind, *actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def _keys(self, keys, *steps):
        self._act("key", *({"type": step, "value": KEYS.get(key, key)} for key in keys for step in steps))

    def set_viewport_size(self, size):
        self._send("browsingContext.setViewport", context=self._context, viewport=size)

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, function, argument=None):
        call = f"(async () => JSON.stringify((await ({function})({json.dumps(argument)})) ?? null))()"
        answer = self._send(
            "script.evaluate", expression=call, target={"context": self._context}, awaitPromise=True
        )
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])


@contextmanager
def firefox_tab(program, profile, downloads):
    websocket = pytest.importorskip("websocket")
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "browser.download.viewableInternally.enabledTypes": "",
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    # The browser listens on 127.0.0.1, at a port of its own choice.
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0", "about:blank"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(
                filter(None, (re.search(r"ws://127\.0\.0\.1:\d+", line) for line in process.stderr))
            )
            socket = websocket.create_connection(
                f"{address[0]}/session", 60, suppress_origin=True, http_no_proxy=["*"]
            )
            yield FirefoxTab(socket)
        finally:
            process.terminate()


# For the tests in which browsers could differ: pointing, keys, layout, drawing and downloads.
in_both_browsers = pytest.mark.parametrize("tab", ["chromium", "firefox"], indirect=True)
