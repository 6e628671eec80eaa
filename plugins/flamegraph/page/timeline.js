// SPDX-License-Identifier: MIT
// The strip of time: how much was sampled when, and the range that the graph shows.
"use strict";

const AXIS_HEIGHT = 16;
const FEWEST_BARS = 40;
const SAMPLES_IN_A_BAR = 4;
const TICK_DISTANCE = 80;
const GRIP = 6;

/**
 * The layers of the strip, by slice; each is a part of the one before. `other` is the recording of
 * a diff that doesn't give the widths.
 * @param {Picture} picture
 */
function weighSlices({ all: { samples, leafOf, shown }, inSight, matches }) {
    const { tallies, cells } = profile;
    const [from, to] = samples.range;
    const [chosen, seen, matched, other] = [0, 0, 0, 0].map(() => new Float64Array(SLICE_COUNT));
    let count = 0;
    for (let tally = 0; tally < tallies.count; tally++) {
        if (!samples.isChosen[tally]) continue;
        const isShown = tallies.recording[tally] === shown;
        const isSeen = isShown && (!inSight || inSight[leafOf[tally]]);
        const isMatched = isSeen && matches?.stacks[leafOf[tally]];
        for (let cell = cells.start[tally]; cell < cells.start[tally + 1]; cell++) {
            const slice = cells.slice[cell];
            (isShown ? chosen : other)[slice] += cells.weight[cell];
            if (isShown) count += cells.samples[cell];
            if (!isSeen || slice < from || slice >= to) continue;
            seen[slice] += cells.weight[cell];
            if (isMatched) matched[slice] += cells.weight[cell];
        }
    }
    return { chosen, seen, matched, other, count };
}

class Timeline {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.element = byId("strip");
        this.canvas = /** @type {HTMLCanvasElement} */ (this.element.querySelector("canvas"));
        /**
         * The edge that stays while the other is dragged, and where the drag began.
         * @type {{anchor: number, x: number} | null}
         */
        this.drag = null;
        byId("timeline").hidden = SLICE_COUNT < 2;
        this.element.onpointerdown = (event) => this.startDrag(event);
        this.element.onpointermove = (event) => this.move(event);
        this.element.onpointerup = (event) => this.endDrag(event);
        this.element.onpointercancel = () => this.show();
        this.element.onpointerleave = () => tooltip.hide();
        byId("all-time").onclick = () => page.change({ time: "" });
    }

    get range() {
        return this.page.picture.all.samples.range;
    }

    get layers() {
        const { picture, model } = this.page;
        return model.keep("slices", [picture.all, picture.inSight, picture.matches], () => weighSlices(picture));
    }

    /** With few samples, bars of one slice would be a comb. */
    get slicesInBar() {
        const wanted = Math.ceil((SAMPLES_IN_A_BAR * SLICE_COUNT) / Math.max(this.layers.count, 1));
        return Math.min(wanted, Math.ceil(SLICE_COUNT / FEWEST_BARS));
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
        byId("time").textContent = isAll ? "Drag to choose a time" : Timeline.describe(range);
        byId("time").classList.toggle("faint", isAll);
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {number} width
     * @param {number} height
     */
    drawBars(context, width, height) {
        const { layers, slicesInBar } = this;
        /** @type {(weights: Float64Array) => number[]} */
        const bars = (weights) =>
            Array.from({ length: Math.ceil(SLICE_COUNT / slicesInBar) }, (_, bar) =>
                weights.subarray(bar * slicesInBar, (bar + 1) * slicesInBar).reduce((sum, weight) => sum + weight),
            );
        const scale = (height - 2) / (Math.max(...bars(layers.chosen), ...bars(layers.other)) || 1);
        const left = (/** @type {number} */ bar) => Math.round((bar * slicesInBar * width) / SLICE_COUNT);
        const trace = (/** @type {Float64Array} */ weights) => {
            context.beginPath();
            context.moveTo(0, height);
            bars(weights).forEach((weight, bar) => {
                const y = height - (weight && Math.max(weight * scale, 1));
                context.lineTo(left(bar), y);
                context.lineTo(left(bar + 1), y);
            });
            context.lineTo(width, height);
        };
        for (const [weights, colour] of /** @type {const} */ ([
            [layers.chosen, "narrow"],
            [layers.seen, "activity"],
            [layers.matched, "match"],
        ])) {
            trace(weights);
            context.fillStyle = palette.colour(colour);
            context.fill();
        }
        if (!IS_DIFF) return;
        trace(layers.other);
        context.strokeStyle = palette.colour("faint");
        context.stroke();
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

    /** @param {PointerEvent} event */
    startDrag({ button, clientX, pointerId }) {
        if (button !== 0) return;
        this.drag = { anchor: this.anchorAt(clientX) ?? Math.round(this.placeOf(clientX)), x: clientX };
        this.element.setPointerCapture(pointerId);
        tooltip.hide();
    }

    /** @param {PointerEvent} event */
    move({ clientX }) {
        if (this.drag) return this.showRange(this.dragged(this.drag.anchor, clientX));
        this.element.style.cursor = this.anchorAt(clientX) === null ? "" : "ew-resize";
        const { slicesInBar, layers } = this;
        const from = Math.floor(Math.min(this.placeOf(clientX), SLICE_COUNT - 1) / slicesInBar) * slicesInBar;
        const to = Math.min(from + slicesInBar, SLICE_COUNT);
        const describe = () => {
            const weight = layers.chosen.subarray(from, to).reduce((sum, each) => sum + each);
            return [element("b", Timeline.describe([from, to])), ` · ${this.page.picture.all.samples.describe(weight)}`];
        };
        tooltip.show(from, () => [element("p", ...describe())], this.element.getBoundingClientRect(), clientX);
    }

    /**
     * A click that drags nothing shows all the time again.
     * @param {PointerEvent} event
     */
    endDrag({ clientX }) {
        if (!this.drag) return;
        const { anchor, x } = this.drag;
        this.page.change({ time: Math.abs(clientX - x) < 2 ? "" : timeOf(this.dragged(anchor, clientX)) });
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
