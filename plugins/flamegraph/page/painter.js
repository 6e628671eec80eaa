// SPDX-License-Identifier: MIT
// Draws boxes on a canvas.
"use strict";

const ROW_HEIGHT = 20;
const GAP = 1;
const CORNER = 3;
const LABEL_MARGIN = 5;
// In pixels: boxes below the first are drawn as one grey strip, and the others lack a detail.
const NARROWEST = { box: 1, rounded: 8, labelled: 30 };
const FADED = 0.4;

/**
 * Sizes and clears a canvas, whose context then counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function blankContext(canvas, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
    context.textBaseline = "middle";
    return context;
}

class Painter {
    /**
     * @param {CanvasRenderingContext2D} context
     * @param {Box} focus
     * @param {Matches | null} matches
     */
    constructor(context, focus, matches) {
        this.context = context;
        this.focus = focus;
        this.matches = matches;
        this.inferred = palette.stripes(context, "hatch", 1);
        this.dropped = palette.stripes(context, "strike", -1);
    }

    /**
     * A strip lights up if it hides a match.
     * @param {Cell} cell
     * @param {number} y
     */
    strip({ boxes, x, width }, y) {
        const lit = boxes.some((box) => this.matches?.isBeyond(box));
        this.fill(palette.colour(lit ? "match" : "narrow"), lit ? 0.6 : 1, x, y, width);
    }

    /**
     * @param {Cell} cell
     * @param {number} y
     */
    box({ boxes: [box], x, width }, y) {
        const func = profile.functions[box.func];
        const matched = this.matches?.functions[box.func];
        const fade = !matched && (this.matches || box.row < this.focus.row) ? FADED : 1;
        const { colour, strength } = matched ? { colour: "match", strength: 1 } : palette.fill(box);
        // A wait is no code, which its shape says even where its colour can't.
        const corner = isWait(func) ? ROW_HEIGHT / 2 : CORNER;
        if (IS_DIFF) this.fill(palette.colour("same"), fade, x, y, width, corner);
        this.fill(palette.colour(colour), strength * fade, x, y, width, corner);
        /** @type {(pattern: CanvasPattern, weight: number) => void} */
        const mark = (pattern, weight) => {
            const marked = Math.max((width * weight) / box.weight, NARROWEST.box);
            this.fill(pattern, fade, x + width - marked, y, marked);
        };
        if (box.added && !isMarker(func)) mark(this.inferred, box.added);
        if (box.dropped) mark(this.dropped, box.dropped);
        if (width < NARROWEST.labelled) return;

        const hasOwnInk = !matched && fade === 1;
        const ink = hasOwnInk && isMarker(func) ? "marker-ink" : hasOwnInk && isWait(func) && !IS_DIFF ? `${func.kind}-ink` : "ink";
        this.context.fillStyle = palette.colour(ink);
        this.context.globalAlpha = fade === 1 ? 1 : 0.7;
        const isMergedRoot = !box.parent && box.isFrame;
        const prefix = !isMergedRoot ? "" : box.tree.kind === "callees" ? "↑ Callees of " : "↓ Callers of ";
        const room = width - 2 * LABEL_MARGIN - (prefix ? this.context.measureText(prefix).width : 0);
        this.context.fillText(prefix + this.shorten(func.name, room), x + LABEL_MARGIN, y + ROW_HEIGHT / 2);
    }

    /**
     * @param {string | CanvasPattern} style
     * @param {number} strength
     * @param {number} x
     * @param {number} y
     * @param {number} width
     */
    fill(style, strength, x, y, width, corner = CORNER) {
        const { context } = this;
        context.fillStyle = style;
        context.globalAlpha = strength;
        if (width < NARROWEST.rounded) {
            context.fillRect(x, y, Math.max(width - GAP, width * 0.75), ROW_HEIGHT - GAP);
        } else {
            const left = Math.round(x);
            context.beginPath();
            context.roundRect(left, y, Math.round(x + width) - left - GAP, ROW_HEIGHT - GAP, corner);
            context.fill();
        }
    }

    /**
     * A name that doesn't fit loses its template arguments, its scopes or both, and then its end.
     * @param {string} fullName
     * @param {number} room
     */
    shorten(fullName, room) {
        // No letter is narrower than two pixels, and measuring takes time.
        const most = Math.floor(room / 2);
        const forms = shorterNames(fullName);
        const fitting = forms.find((form) => form.length <= most && this.context.measureText(form).width <= room);
        if (fitting) return fitting;
        const name = forms[forms.length - 1];
        for (let length = Math.min(name.length - 1, most); length > 0; ) {
            const label = `${name.slice(0, length).replace(/<…?$/, "")}…`;
            const { width } = this.context.measureText(label);
            if (width <= room) return label;
            length = Math.min(length - 1, Math.floor((length * room) / width));
        }
        return "";
    }
}
