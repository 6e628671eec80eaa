// SPDX-License-Identifier: MIT
// The strip of time: how much was sampled when, and the range that the graph shows.
"use strict";

const AXIS_HEIGHT = 16;
const TICK_DISTANCE = 80;
const GRIP = 6;
const SHORTEST_DRAG = 2;

/**
 * The strip or a lane, as the pointer finds it.
 * @typedef {object} Track
 * @property {() => number} slices in each bar
 * @property {(range: SliceRange) => Node[]} describe
 * @property {() => void} click
 * @property {Partial<View>} [choice] what a new range there chooses besides
 */

/**
 * The strip's weights, by slice. `seen` is a part of `chosen` and is by state first, and `matched` is
 * a part of that. `other` is the recording of a diff that doesn't give the widths.
 * @param {Picture} picture
 */
function weighSlices({ all: { samples, leafOf, shown }, inSight, matches }) {
    const { tallies, cells } = profile;
    const [from, to] = samples.range;
    const list = () => new Float64Array(SLICE_COUNT);
    const [unseen, other, seen, found] = [list(), list(), STATES.map(list), STATES.map(list)];
    let count = 0;
    for (let tally = 0; tally < tallies.count; tally++) {
        if (!samples.isChosen[tally]) continue;
        const leaf = leafOf[tally];
        const isShown = tallies.recording[tally] === shown;
        const byState = matches?.stacks[leaf] ? found : seen;
        addToSlices(tally, !isShown ? other : inSight && !inSight[leaf] ? unseen : byState[tallies.state[tally]]);
        if (isShown) count += cells.allSamples[tally];
    }
    const inRange = (/** @type {Float64Array[]} */ ...lists) => sumOfSlices(lists).fill(0, 0, from).fill(0, to);
    return {
        chosen: sumOfSlices([unseen, ...seen, ...found]),
        seen: seen.map((weights, state) => inRange(weights, found[state])),
        matched: inRange(...found),
        other,
        count,
    };
}

class Timeline {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.element = byId("strip");
        this.canvas = /** @type {HTMLCanvasElement} */ (this.element.querySelector("canvas"));
        /**
         * The edge that stays while the other is dragged, and where the drag began.
         * @type {{anchor: number, x: number, isNew: boolean} | null}
         */
        this.drag = null;
        byId("timeline").hidden = SLICE_COUNT < 2;
        this.listen(this.element, {
            slices: () => this.slicesInBar,
            describe: (range) => {
                const weight = this.layers.chosen.subarray(...range).reduce((sum, each) => sum + each);
                return [element("p", element("b", Timeline.describe(range)), ` · ${page.picture.all.samples.describe(weight)}`)];
            },
            click: () => page.change({ time: "" }),
        });
        byId("all-time").onclick = () => page.change({ time: "" });
    }

    /**
     * @param {HTMLElement} target as wide as the strip
     * @param {Track} track
     */
    listen(target, track) {
        target.onpointerdown = (event) => this.startDrag(event, target);
        target.onpointermove = (event) => this.move(event, target, track);
        target.onpointerup = (event) => this.endDrag(event, track);
        target.onpointercancel = () => this.show();
        target.onpointerleave = () => tooltip.hide();
    }

    get range() {
        return this.page.picture.all.samples.range;
    }

    get layers() {
        const { picture, model } = this.page;
        return model.keep("slices", [picture.all, picture.inSight, picture.matches], () => weighSlices(picture));
    }

    get slicesInBar() {
        return slicesInBar(this.page.picture.all.samples, this.layers.count);
    }

    /** @param {SliceRange} range */
    static describe(range) {
        return range.map((slice) => instant(slice * header.slices.length, header.slices.duration)).join(" – ");
    }

    show() {
        this.drag = null;
        if (SLICE_COUNT < 2) return;
        this.showRange(this.range);
        const { clientWidth: width, clientHeight } = this.element;
        const context = blankContext(this.canvas, width, clientHeight);
        this.drawBars(context, width, clientHeight - AXIS_HEIGHT);
        this.drawAxis(context, width, clientHeight - AXIS_HEIGHT);
    }

    /** @param {SliceRange} range */
    showRange(range) {
        const isAll = !timeOf(range);
        const { style } = byId("range");
        byId("range").hidden = byId("all-time").hidden = isAll;
        style.left = `${(100 * range[0]) / SLICE_COUNT}%`;
        style.width = `${(100 * (range[1] - range[0])) / SLICE_COUNT}%`;
        const hint = this.page.lanes.listed.length ? "Click a lane, or drag to choose a time" : "Drag to choose a time";
        byId("time").textContent = isAll ? hint : Timeline.describe(range);
        byId("time").classList.toggle("faint", isAll);
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {number} width
     * @param {number} height
     */
    drawBars(context, width, height) {
        const { chosen, seen, matched, other } = this.layers;
        const bars = new Bars(context, width, height, this.slicesInBar);
        const noticeable = this.page.picture.all.samples.isWallTime ? header.slices.length / 4 : 0;
        bars.fit(chosen);
        bars.fit(other);
        bars.stack([{ weights: chosen, colour: "narrow" }]);
        bars.stack(seen.map((weights, state) => ({ weights, colour: STATES[state].key })), noticeable);
        bars.stack([{ weights: matched, colour: "match" }]);
        if (IS_DIFF) bars.outline({ weights: other, colour: "faint" });
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {number} width
     * @param {number} top
     */
    drawAxis(context, width, top) {
        const { length, duration } = header.slices;
        const pixels = width / (SLICE_COUNT * length);
        const power = 10 ** Math.floor(Math.log10(TICK_DISTANCE / pixels));
        const step = power * ([1, 2, 5].find((factor) => factor * power * pixels >= TICK_DISTANCE) ?? 10);
        context.font = context.font.replace("12px", "10px");
        context.fillStyle = palette.colour("faint");
        for (let tick = 0; tick * step * pixels < width - TICK_DISTANCE / 2; tick++) {
            const x = Math.round(tick * step * pixels);
            context.fillRect(x, top, 1, 5);
            context.fillText(instant(tick * step, duration), x + 4, top + AXIS_HEIGHT / 2 + 1);
        }
    }

    /**
     * In slices, with a fraction.
     * @param {number} clientX
     */
    placeOf(clientX) {
        const { left, width } = this.element.getBoundingClientRect();
        return Math.min(Math.max((clientX - left) / width, 0), 1) * SLICE_COUNT;
    }

    /**
     * The range's other edge, if the pointer is on one.
     * @param {number} clientX
     */
    anchorAt(clientX) {
        if (!timeOf(this.range)) return null;
        const { left, right } = byId("range").getBoundingClientRect();
        if (Math.abs(clientX - right) <= GRIP) return this.range[0];
        return Math.abs(clientX - left) <= GRIP ? this.range[1] : null;
    }

    /**
     * @param {number} anchor
     * @param {number} clientX
     * @returns {SliceRange}
     */
    dragged(anchor, clientX) {
        const edges = [anchor, Math.round(this.placeOf(clientX))];
        const from = Math.min(...edges, SLICE_COUNT - 1);
        return [from, Math.max(...edges, from + 1)];
    }

    /**
     * @param {PointerEvent} event
     * @param {HTMLElement} target
     */
    startDrag({ button, clientX, pointerId }, target) {
        if (button !== 0) return;
        const anchor = this.anchorAt(clientX);
        this.drag = { anchor: anchor ?? Math.round(this.placeOf(clientX)), x: clientX, isNew: anchor === null };
        target.setPointerCapture(pointerId);
        tooltip.hide();
    }

    /**
     * @param {PointerEvent} event
     * @param {HTMLElement} target
     * @param {Track} track
     */
    move({ clientX }, target, track) {
        if (this.drag) return this.showRange(this.dragged(this.drag.anchor, clientX));
        target.style.cursor = this.anchorAt(clientX) === null ? "" : "ew-resize";
        const slices = track.slices();
        const from = Math.floor(Math.min(this.placeOf(clientX), SLICE_COUNT - 1) / slices) * slices;
        const describe = () => track.describe([from, Math.min(from + slices, SLICE_COUNT)]);
        const place = target.getBoundingClientRect();
        tooltip.show(`${from} ${place.top}`, describe, place, clientX);
    }

    /**
     * @param {PointerEvent} event
     * @param {Track} track
     */
    endDrag({ clientX }, track) {
        if (!this.drag) return;
        const { anchor, x, isNew } = this.drag;
        if (Math.abs(clientX - x) < SHORTEST_DRAG) track.click();
        else this.page.change({ time: timeOf(this.dragged(anchor, clientX)), ...(isNew && track.choice) });
    }

    /**
     * For the keys: the first tenth, and from there on one range after another.
     * @param {number} direction -1 is earlier
     */
    step(direction) {
        const [from, to] = this.range;
        const isAll = !timeOf(this.range);
        const length = isAll ? Math.ceil(SLICE_COUNT / 10) : to - from;
        const wanted = isAll ? -direction * SLICE_COUNT : from + direction * length;
        const start = Math.min(Math.max(wanted, 0), SLICE_COUNT - length);
        this.page.change({ time: timeOf([start, start + length]) });
    }
}
