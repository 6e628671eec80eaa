// SPDX-License-Identifier: MIT
"use strict";

const FEWEST_ROWS = 8;

/** The one or two panes of a view, and the box that the reader points at. */
class GraphPanes {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.element = byId("graph");
        this.upper = new Pane(byId("upper"), false);
        this.lower = new Pane(byId("lower"), true);
        /** @type {Box | null} */
        this.pointed = null;
        // As many rows as any view needs, so that the page keeps still.
        this.element.style.setProperty("--rows", `${Math.max(profile.nodes.deepest + 1, FEWEST_ROWS)}`);
    }

    /** The roots are at the bottom, so the graph must end within the first screenful. */
    fitWindow() {
        const openCauses = [...document.querySelectorAll("#health [open] .causes")];
        const top = openCauses.reduce((top, { clientHeight }) => top - clientHeight, this.element.getBoundingClientRect().top);
        this.element.style.setProperty("--above", `${Math.round(top + scrollY)}px`);
    }

    show() {
        const { upper, lower, matches } = this.page.picture;
        this.point(null);
        this.fitWindow();
        this.upper.element.hidden = !upper;
        this.lower.element.hidden = !lower;
        this.element.classList.toggle("merged", Boolean(upper && lower));
        this.upper.show(upper?.focus ?? null, matches);
        this.lower.show(lower?.focus ?? null, matches);
    }

    /** Scrolls to the widest box that the search has found. */
    revealMatch() {
        for (const pane of [this.lower, this.upper]) {
            const box = pane.widestMatch();
            if (box) pane.bringIntoView(box);
        }
    }

    /** @param {Box} box */
    paneOf(box) {
        return box.tree.kind === "callees" ? this.upper : this.lower;
    }

    /** Where the keys start from. */
    get current() {
        const { upper, lower } = this;
        return /** @type {Box} */ (this.pointed ?? (lower.focus?.parent ? lower.focus : upper.focus ?? lower.focus));
    }

    /**
     * @param {Box | null} box
     * @param {number} [x] of the pointer
     * @param {boolean} [byTouch] where there are no keys, and nothing can be hovered over
     */
    point(box, x, byTouch = false) {
        const places = [this.upper, this.lower].map((pane) => pane.outline(box));
        const place = places[0] ?? places[1];
        this.pointed = place && box;
        if (!box || !place) return tooltip.hide();
        const focus = /** @type {Box} */ (this.paneOf(box).focus);
        tooltip.show(box, () => [...describeBox(box, focus), ...this.actions(box, byTouch)], place, x ?? place.left);
    }

    /**
     * @param {Box} box
     * @param {boolean} byTouch
     */
    actions(box, byTouch) {
        const isFunction = profile.functions[box.func].kind !== "thread";
        if (!byTouch) return isFunction ? [element("p.hint", element("kbd", "c"), " callers and callees")] : [];
        const buttons = [linkButton("Zoom", () => this.zoom(box))];
        if (isFunction) buttons.push(linkButton("Callers and callees", () => this.page.showCallers(box.func)));
        return [element("p.actions", ...buttons)];
    }

    /**
     * @param {Box} box
     * @returns {Box} the same box, in the new picture
     */
    zoom(box) {
        const pane = this.paneOf(box);
        const { zoomName } = /** @type {Half} */ (this.page.picture[pane === this.upper ? "upper" : "lower"]);
        this.page.change({ [zoomName]: box.address });
        const focus = /** @type {Box} */ (pane.focus);
        pane.bringIntoView(focus);
        return focus;
    }

    /**
     * @param {number} across -1 is left
     * @param {number} down -1 is up
     */
    move(across, down) {
        const from = this.current;
        const pane = this.paneOf(from);
        let to;
        if (across) {
            const row = pane.boxesOf(from.row);
            to = row[row.indexOf(from) + across];
        } else if (down > 0 === pane.growsDown) {
            const children = pane.boxesOf(from.row + 1).filter((box) => box.parent === from);
            to = children.sort((a, b) => b.weight - a.weight)[0];
        } else {
            to = from.parent ?? (pane === this.upper ? this.lower : this.upper).focus?.path[0];
        }
        to ??= from;
        this.paneOf(to).bringIntoView(to);
        this.point(to);
    }
}
