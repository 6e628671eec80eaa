// SPDX-License-Identifier: MIT
// The mouse, and fingers.
"use strict";

/**
 * A finger can't hover, so its first tap on a box gives the details, and the second zooms.
 * @param {GraphPanes} graph
 * @param {Pane} pane
 */
function listenToPane(graph, pane) {
    const { canvas } = pane;
    let isTouch = false;
    canvas.onpointerdown = ({ pointerType }) => (isTouch = pointerType === "touch");
    canvas.onpointermove = (event) => {
        if (event.pointerType === "touch") return;
        graph.point(pane.boxAt(event), event.clientX);
        canvas.style.cursor = graph.pointed ? "pointer" : "";
    };
    canvas.onpointerleave = ({ pointerType }) => pointerType === "touch" || graph.point(null);
    canvas.onpointercancel = () => graph.point(null);
    canvas.onclick = (event) => {
        const box = pane.boxAt(event);
        if (box && (!isTouch || box === graph.pointed)) graph.zoom(box);
        else graph.point(box, event.clientX, isTouch);
    };
}

/** @param {Page} page */
function listenToPointer(page) {
    const { graph } = page;
    for (const pane of [graph.upper, graph.lower]) listenToPane(graph, pane);
    document.addEventListener("wheel", () => graph.point(null), { passive: true });
    document.addEventListener("pointerdown", ({ target }) => {
        if (!(target instanceof Element && target.closest("#graph, #tooltip"))) graph.point(null);
    });
    byId("reset").onclick = () => page.resetZoom();
    byId("more").onclick = () => page.table.showMore();
    byId("theme").onclick = () => page.flipTheme();
    byId("keys").onclick = () => help.showModal();
    help.onclick = () => help.close();
}
