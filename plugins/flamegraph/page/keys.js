// SPDX-License-Identifier: MIT
// The keyboard. page.html lists the keys for the reader.
"use strict";

const help = /** @type {HTMLDialogElement} */ (byId("help"));

/** @param {Page} page */
function listenToKeys(page) {
    const { graph } = page;
    const zoomTo = (/** @type {Box | null | undefined} */ box) => box && graph.point(graph.zoom(box));
    const focusGraph = () => graph.element.focus(/** @type {FocusOptions} */ ({ focusVisible: true }));
    /** @type {Record<string, () => void>} */
    const anywhere = {
        "?": () => help.showModal(),
        "/": () => searchField.select(),
        "[": () => page.timeline.step(-1),
        "]": () => page.timeline.step(1),
        c: () => (page.view.view === "callers" && !graph.pointed ? page.flip("view") : page.showCallers()),
        i: () => page.flip("view"),
        l: () => page.lanes.element.focus(/** @type {FocusOptions} */ ({ focusVisible: true })),
        g: () => focusGraph(),
        s: () => document.body.classList.contains("states") && page.nextState(),
        h: () => document.body.classList.contains("idle") && page.flip("idle"),
        t: () => page.flipTheme(),
        Escape: () => page.escape(),
        Backspace: () => zoomTo(graph.paneOf(graph.current).focus?.parent),
        ...(profile.tallies.hasRepairs && { r: () => page.flip("stacks") }),
        ...(header.foldsRuntime && { n: () => page.flip("stacks") }),
        ...(IS_DIFF && { b: () => page.flip("widths"), a: () => page.flip("compare") }),
    };
    /** @type {Record<string, () => void>} */
    const inGraph = {
        ArrowLeft: () => graph.move(-1, 0),
        ArrowRight: () => graph.move(1, 0),
        ArrowUp: () => graph.move(0, -1),
        ArrowDown: () => graph.move(0, 1),
        Enter: () => zoomTo(graph.pointed),
        ...anywhere,
    };
    /** @type {Record<string, () => void>} */
    const inSearch = {
        Enter: () => focusGraph(),
        Escape: () => {
            page.change({ search: "" });
            focusGraph();
        },
    };

    // A control keeps the arrows and Enter for a reader who came to it with Tab. One that was
    // clicked has the focus only by the way.
    let usesPointer = false;
    document.addEventListener("pointerdown", () => (usesPointer = true), { capture: true });
    for (const menu of [eventMenu, threadMenu]) menu.addEventListener("change", () => usesPointer && menu.blur());
    document.addEventListener("keydown", (event) => {
        const { target, key } = event;
        if (key === "Tab") usesPointer = false;
        // Many layouts need AltGr for brackets, which Windows reports as Ctrl and Alt.
        const isShortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
        // In a menu, letters choose.
        if (isShortcut || target instanceof HTMLSelectElement) return;
        if (help.open) return key === "?" ? help.close() : undefined;
        const isOnGraph = usesPointer || target === document.body || graph.element.contains(/** @type {Node} */ (target));
        const inLanes = target === page.lanes.element && { ...anywhere, ...page.lanes.actions };
        const action = (inLanes || (target === searchField ? inSearch : isOnGraph ? inGraph : anywhere))[key];
        if (!action) return;
        event.preventDefault();
        action();
    });
}
