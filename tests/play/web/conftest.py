"""The written pages, and the two browsers that open them.

Playwright drives the system's Chromium. It needs a Firefox of its own making, so the system's is
driven over WebDriver BiDi, which Firefox speaks itself.
"""

import getpass
import json
import os
import re
import shutil
import subprocess
import time
from base64 import b64decode
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path

import pytest

from scc_training.commands.play import main

DRIVER = Path(__file__).with_name("driver.js").read_text("utf-8")
PATIENCE = 120  # seconds, for a machine that is busy
# Playwright adds the flags that turn off background networking and updates.
CHROMIUM_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-features=OptimizationHints,MediaRouter,Translate,"
    "RenderDocument,BackForwardCache,PaintHolding,WebUIOmniboxPopup,InitialWebUI",
]
FIREFOX_PREFERENCES = {
    # It reaches no host, and does not try to.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",  # This value turns it off.
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "nimbus.rollouts.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "dom.push.connection.enabled": False,
    # It does as little beside the page as it can.
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.bfcacheInParent": False,
    "layout.frame_rate": 1,
    "places.history.enabled": False,
    "ui.prefersReducedMotion": 1,
}


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """The page that these settings write."""

    @cache
    def write(**settings):
        path = tmp_path_factory.mktemp("page") / "game.html"
        assert main(["--html", str(path), *(f"--{k}={v}" for k, v in settings.items())]) == 0
        return path

    return write


class Tab:
    """A browser's tab. `faults` lists its script errors, and its requests for other files."""

    def call(self, function, *arguments):
        """Call a function of driver.js, or one that is written out."""
        called = f"await ({function})(...{json.dumps(arguments)})"
        return json.loads(self.evaluate(f"(async () => JSON.stringify(({called}) ?? null))()"))

    def note_request(self, address):
        if not address.startswith("data:") and not address.split("#")[0].endswith("/game.html"):
            self.faults.append(address)


class ChromiumTab(Tab):
    def __init__(self, context):
        self.page, self.faults = context.new_page(), []
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("request", lambda request: self.note_request(request.url))
        self.open, self.reload, self.close = self.page.goto, self.page.reload, self.page.close
        self.evaluate, self.press = self.page.evaluate, self.page.keyboard.press
        self.click = self.page.mouse.click

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def pdf(self):
        return self.page.pdf(format="Letter")  # which is shorter than A4

    def another(self):
        return ChromiumTab(self.page.context)


class FirefoxTab(Tab):
    numbers = count()

    def __init__(self, socket):
        self.socket, self.faults = socket, []

    def send(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(PATIENCE))).get("id") != number:
            event = reply["params"]
            if "request" in event:
                self.note_request(event["request"]["url"])
            elif event["level"] == "error":
                self.faults.append(event["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def another(self):
        tab = FirefoxTab(self.socket)
        tab.context = self.send("browsingContext.create", type="tab")["context"]
        return tab

    def open(self, address):
        self.send("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", context=self.context, wait="complete")

    def close(self):
        self.send("browsingContext.close", context=self.context)

    def evaluate(self, expression):
        target = {"context": self.context}
        reply = self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]["value"]

    def press(self, key):
        value = {"Enter": "\ue007"}.get(key, key)
        self.act("key", {"type": "keyDown", "value": value}, {"type": "keyUp", "value": value})

    def click(self, x, y):
        presses = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self.act("pointer", {"type": "pointerMove", "x": round(x), "y": round(y)}, *presses)

    def act(self, device, *actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])

    def resize(self, width, height):
        viewport = {"width": width, "height": height}
        self.send("browsingContext.setViewport", context=self.context, viewport=viewport)

    def pdf(self):
        return b64decode(self.send("browsingContext.print", context=self.context)["data"])


def installed(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]}")


@contextmanager
def chromium(_):
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    program, is_root = installed("chromium", "chromium-browser"), getpass.getuser() == "root"
    with playwright.sync_playwright() as driver:
        options = {"args": CHROMIUM_FLAGS, "chromium_sandbox": not is_root}  # Root can have none.
        browser = driver.chromium.launch(executable_path=program, **options)
        context = browser.new_context(reduced_motion="reduce")
        context.set_default_timeout(1000 * PATIENCE)
        context.add_init_script(DRIVER)
        yield ChromiumTab(context)
        browser.close()


@contextmanager
def firefox(profile):
    client = pytest.importorskip("websockets.sync.client", reason="websockets is not installed")
    lines = (f'user_pref("{k}", {json.dumps(v)});\n' for k, v in FIREFOX_PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines), "utf-8")
    command = [installed("firefox-esr", "firefox"), "--headless", "--window-size=500,300"]
    command += ["--profile", profile, "--remote-debugging-port", "0"]
    env = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # It may then be told of no server.
    with (
        (profile / "log").open("w") as log,
        subprocess.Popen(command, env=env, stdout=log, stderr=log) as process,
    ):
        try:
            address = listening_at(process, profile / "log")
            options = {"proxy": None, "max_size": None, "ping_interval": None}
            with client.connect(f"{address}/session", open_timeout=PATIENCE, **options) as socket:
                session = FirefoxTab(socket)
                session.send("session.new", capabilities={})
                session.send("script.addPreloadScript", functionDeclaration=f"() => {{{DRIVER}}}")
                tab = session.another()
                events = ["log.entryAdded", "network.beforeRequestSent"]
                session.send("session.subscribe", events=events, contexts=[tab.context])
                yield tab
                session.send("browser.close")
                process.wait(PATIENCE)
        finally:
            process.kill()


def listening_at(process, log):
    for _ in range(10 * PATIENCE):
        if found := re.search(r"listening on (ws://\S+)\n", log.read_text("utf-8")):
            return found[1]
        assert process.poll() is None, log.read_text("utf-8")
        time.sleep(0.1)
    raise TimeoutError("Firefox did not start")


@pytest.fixture(scope="module", params=[chromium, firefox], ids=["chromium", "firefox"])
def tab(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("profile")) as opened:
        opened.resize(360, 640)
        yield opened
