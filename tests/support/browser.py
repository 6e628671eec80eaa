# SPDX-License-Identifier: MIT
"""Uses a page as a person does, with mouse, finger and keys, in a browser from launchers.py."""
import base64
import json
import pathlib
from typing import Any

import bidi

KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c", "ArrowLeft": "\ue012",
        "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015", "End": "\ue010"}
DOWN, UP = {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}
Point = tuple[float, float]


def move_to(x: float, y: float) -> dict[str, Any]:
    return {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0}


class Browser:
    def __init__(self, connection: bidi.Connection) -> None:
        self.connection = connection
        # In the tab that Firefox starts with, the address bar keeps the focus.
        self.context = connection.call("browsingContext.create", type="tab")["context"]
        self.size: tuple[int, int, float] | None = None
        connection.call("session.subscribe", events=["log.entryAdded"])

    def call(self, method: str, **parameters: Any) -> dict[str, Any]:
        return self.connection.call(method, context=self.context, **parameters)

    def errors(self) -> list[str]:
        """The exceptions that the page has thrown since it was opened."""
        self.evaluate("0")
        return [event["params"]["text"] for event in self.connection.events if event["params"]["level"] == "error"]

    def open(self, page: pathlib.Path | str, width: int = 1200, height: int = 900, scale: float = 1) -> None:
        """Afresh, also if only the fragment of the address is new."""
        url = page if isinstance(page, str) else page.as_uri()
        if "#" in url or self.size is None:
            self.call("browsingContext.navigate", url="about:blank", wait="complete")
        self.resize(width, height, scale)
        self.connection.events.clear()
        self.call("browsingContext.navigate", url=url, wait="complete")
        self.wait_for("!document.body.hasAttribute('aria-busy')")

    def reload(self) -> None:
        self.call("browsingContext.reload", wait="complete")
        self.wait_for("!document.body.hasAttribute('aria-busy')")

    def go(self, steps: int) -> None:
        """Back is -1, within one document."""
        self.evaluate(f"new Promise(done => {{ addEventListener('popstate', () => done(0)); history.go({steps}); }})")

    def resize(self, width: int, height: int, scale: float = 1) -> None:
        if self.size != (width, height, scale):
            self.size = width, height, scale
            self.call("browsingContext.setViewport", viewport={"width": width, "height": height}, devicePixelRatio=scale)

    def evaluate(self, expression: str) -> Any:
        reply = self.connection.call("script.evaluate", target={"context": self.context}, awaitPromise=True,
                                     expression=f"(async () => JSON.stringify(await ({expression}) ?? null))()")
        if reply["type"] == "exception":
            raise AssertionError(f"{expression}: {reply['exceptionDetails']['text']}")
        return json.loads(reply["result"]["value"])

    def wait_for(self, condition: str) -> None:
        self.evaluate(f"new Promise(done => (function poll() {{ ({condition}) ? done() : setTimeout(poll, 5); }})())")

    def settle(self) -> None:
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def on(self, selector: str, expression: str) -> Any:
        """The value of an expression in which `it` is an element."""
        return self.evaluate(f"(it => {expression})(document.querySelector({json.dumps(selector)}))")

    def text(self, selector: str) -> str:
        """What the user sees of an element, or "" if it is hidden."""
        return self.on(selector, "it?.checkVisibility() ? it.innerText : ''")

    def place(self, selector: str) -> dict[str, float]:
        return self.on(selector, "it.getBoundingClientRect()")

    def middle(self, selector: str) -> Point:
        place = self.on(selector, "(it.scrollIntoView({block: 'nearest'}), it.getBoundingClientRect())")
        return place["x"] + place["width"] / 2, place["y"] + place["height"] / 2

    def point(self, kind: str, *actions: dict[str, Any]) -> None:
        source = {"type": "pointer", "id": kind, "parameters": {"pointerType": kind}, "actions": actions}
        self.call("input.performActions", actions=[source])

    def move(self, x: float, y: float) -> None:
        """By way of the next pixel, since a mouse that is there already would send no event."""
        self.point("mouse", move_to(x + 1, y), move_to(x, y))

    def click(self, x: float, y: float) -> None:
        self.point("mouse", move_to(x, y), DOWN, UP)

    def click_on(self, selector: str) -> None:
        self.click(*self.middle(selector))

    def drag(self, start: Point, end: Point, kind: str = "mouse") -> None:
        self.point(kind, move_to(*start), DOWN, move_to((start[0] + end[0]) / 2, end[1]), move_to(*end), UP)

    def tap(self, x: float, y: float) -> None:
        """The click that a browser makes of a tap may come later than the tap's end."""
        self.evaluate("void (window.tapped = new Promise(done => "
                      "addEventListener('click', () => setTimeout(done), {capture: true, once: true})))")
        self.point("touch", move_to(x, y), DOWN, UP)
        self.evaluate("tapped")

    def press(self, *keys: str) -> None:
        """Each key is a name of KEYS, or a character."""
        actions = [{"type": kind, "value": KEYS.get(key, key)} for key in keys for kind in ("keyDown", "keyUp")]
        self.call("input.performActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def choose(self, menu: str, label: str) -> None:
        """The option that starts so. The list of an open menu is no part of the page, so it can't be clicked."""
        self.on(menu, f"""{{
            it.dispatchEvent(new PointerEvent("pointerdown", {{bubbles: true}}));
            it.focus();
            [...it.options].find(option => option.text.trim().startsWith({json.dumps(label)})).selected = true;
            for (const name of ["input", "change"]) it.dispatchEvent(new Event(name, {{bubbles: true}}));
        }}""")

    def screenshot(self, path: pathlib.Path) -> None:
        path.write_bytes(base64.b64decode(self.call("browsingContext.captureScreenshot")["data"]))
