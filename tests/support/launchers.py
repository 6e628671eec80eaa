# SPDX-License-Identifier: MIT
"""Starts headless Chromium and Firefox with an empty profile, and with no way to the network."""
import contextlib
import http.client
import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator

import bidi
import harness

CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                  "--disable-component-update", "--disable-sync",
                  "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI",
                  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                  # Its sandbox can't start as root or in a build's chroot, and it opens only our own pages.
                  "--no-sandbox"]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1", "dom.push.connection.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False, "datareporting.healthreport.uploadEnabled": False,
    "app.normandy.enabled": False, "browser.region.network.url": "", "media.gmp-manager.updateEnabled": False,
    "browser.newtabpage.enabled": False, "dom.w3c_touch_events.enabled": 1,
    # These only save time.
    "fission.autostart": False, "dom.ipc.processPrelaunch.enabled": False, "places.history.enabled": False,
    "browser.newtab.preload": False, "browser.pagethumbnails.capturing_disabled": True,
    "browser.translations.enable": False, "reader.parse-on-load.enabled": False,
}


@contextlib.contextmanager
def announcing(command: list[str], pattern: str, **environment: str) -> Iterator[str]:
    """Runs a program, and gives the part of its output that says where it listens."""
    log = harness.scratch() / "log"
    with log.open("w") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                   env={**os.environ, **environment})
    try:
        deadline = time.monotonic() + bidi.TIMEOUT
        while not (found := re.search(pattern, log.read_text(errors="replace"))):
            if process.poll() is not None or time.monotonic() > deadline:
                raise AssertionError(f"{command[0]} did not start:\n{log.read_text(errors='replace')}")
            time.sleep(0.05)
        yield found[1]
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def chromium(dark: bool = False) -> Iterator[bidi.Connection]:
    harness.need("chromium", "chromedriver")
    flags = [*CHROMIUM_FLAGS, f"--user-data-dir={harness.scratch()}", "--remote-debugging-pipe",
             f"--blink-settings=preferredColorScheme={int(not dark)}"]
    wanted = {"webSocketUrl": True, "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags}}
    with announcing(["chromedriver", "--port=0"], r"successfully on port (\d+)\.") as port:
        def request(method: str, path: str, body: object = None) -> dict:
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", int(port), bidi.TIMEOUT)) as driver:
                driver.request(method, path, body and json.dumps(body))
                return json.load(driver.getresponse())["value"]

        session = request("POST", "/session", {"capabilities": {"alwaysMatch": wanted}})
        if "error" in session:
            raise AssertionError(f"chromium did not start: {session['message']}")
        try:
            with contextlib.closing(bidi.Connection(session["capabilities"]["webSocketUrl"])) as connection:
                yield connection
        finally:
            request("DELETE", f"/session/{session['sessionId']}")


@contextlib.contextmanager
def firefox(dark: bool = False) -> Iterator[bidi.Connection]:
    harness.need("firefox-esr")
    profile = harness.scratch()
    preferences = {**FIREFOX_PREFERENCES, "layout.css.prefers-color-scheme.content-override": int(not dark)}
    (profile / "user.js").write_text("".join(f'user_pref("{name}", {json.dumps(value)});\n'
                                             for name, value in preferences.items()))
    command = ["firefox-esr", "--headless", "--no-remote", "--profile", str(profile), "--remote-debugging-port", "0"]
    # Without the variable, a release build ignores services.settings.server.
    with announcing(command, r"listening on (ws://\S+)\n", MOZ_REMOTE_SETTINGS_DEVTOOLS="1") as url:
        with contextlib.closing(bidi.Connection(f"{url}/session")) as connection:
            connection.call("session.new", capabilities={})
            yield connection
