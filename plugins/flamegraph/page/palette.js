// SPDX-License-Identifier: MIT
// How boxes are filled. The colours are in colours.css.
"use strict";

const INLINED_STRENGTH = 0.4;
const SHADES = [1, 0.92, 0.84, 0.76];

/** @type {Record<string, string>} */
const KIND_LABELS = {
    user: "User",
    kernel: "Kernel",
    jit: "JIT",
    language: "Language",
    bpf: "BPF",
    unknown: "Unmapped",
    runnable: "Waiting for a CPU",
    disk: "Asleep on disk",
    asleep: "Asleep",
    waker: "Woken by",
    unsampled: "Not sampled",
    missing: "Frames missing",
    truncated: "Stack cut off",
};

/**
 * A name keeps its shade from one graph to the next.
 * @param {Func} func
 */
function strengthOf(func) {
    if (isMarker(func) || isWait(func) || func.kind === "thread") return 1;
    let sum = 0;
    for (let i = 0; i < func.name.length; i++) sum += func.name.charCodeAt(i);
    return SHADES[sum % SHADES.length] * (func.inlined ? INLINED_STRENGTH : 1);
}

/** The current theme, for the canvas. */
class Palette {
    constructor() {
        this.style = getComputedStyle(document.documentElement);
        /** @type {Map<string, string>} */
        this.colours = new Map();
        /** @type {number[]} */
        this.strengths = [];
    }

    /** @param {string} name */
    colour(name) {
        const colour = this.colours.get(name) ?? this.style.getPropertyValue(`--${name}`);
        this.colours.set(name, colour);
        return colour;
    }

    /**
     * @param {Box} box
     * @returns {{colour: string, strength: number}}
     */
    fill(box) {
        const func = profile.functions[box.func];
        if (!IS_DIFF || isMarker(func))
            return { colour: func.kind, strength: (this.strengths[box.func] ??= strengthOf(func)) };
        // Full strength for a box that is new or gone; the root makes small changes visible.
        const { stacks, weights } = box;
        const change = stacks.change(weights);
        const larger = Math.max(stacks.change([weights[NEW], 0]), -stacks.change([0, weights[BASE]]));
        return { colour: change > 0 ? "more" : "less", strength: change && Math.abs(change / larger) ** 0.75 };
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {string} colour
     * @param {number} slope 1 rises to the right, -1 falls
     */
    stripes(context, colour, slope) {
        const tile = document.createElement("canvas");
        const size = (tile.width = tile.height = Math.round(6 * devicePixelRatio));
        const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
        pen.strokeStyle = this.colour(colour);
        pen.lineWidth = size / 3.5;
        for (const shift of [-size, 0, size]) {
            pen.moveTo(shift - size, 2 * size);
            pen.lineTo(shift + 2 * size, -size);
        }
        pen.stroke();
        const pattern = /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat"));
        pattern.setTransform(new DOMMatrix().scale(slope / devicePixelRatio, 1 / devicePixelRatio));
        return pattern;
    }
}

let palette = new Palette();

/** @param {Func} func */
function swatchOf({ kind, inlined }) {
    const result = swatch(`var(--${kind})`);
    if (inlined) result.style.opacity = `${INLINED_STRENGTH}`;
    return result;
}

/** @param {boolean} dark */
function setTheme(dark) {
    document.documentElement.classList.toggle("dark", dark);
    palette = new Palette();
}
