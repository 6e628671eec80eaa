// SPDX-License-Identifier: MIT
"use strict";

const ROW_HEIGHT = 20;
const GAP = 1;
const CORNER = 3;
const LABEL_MARGIN = 5;
const FEWEST_ROWS = 6;
// In pixels: boxes below the first are drawn as one grey strip, and the others lack a detail.
const NARROWEST = { box: 1, rounded: 8, labelled: 30 };
const TRUNK_SHARE = 0.95;
const FADED = 0.4;

/**
 * Older TypeScript doesn't know roundRect().
 * @typedef {CanvasRenderingContext2D & {roundRect: (...sizes: number[]) => void}} Context
 *
 * @typedef {object} Cell
 * @property {Box[]} boxes one, or the neighbours that share a strip
 * @property {boolean} isStrip
 * @property {number} x
 * @property {number} width
 */

/** Lays boxes out, and draws the rows that are scrolled into view. */
class Graph {
    /** @param {Box} focus */
    constructor(focus) {
        this.pane = byId("graph");
        this.extent = byId("extent");
        this.canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
        this.context = /** @type {Context} */ (this.canvas.getContext("2d"));
        this.palette = new Palette();
        /** The box that is as wide as the graph. */
        this.focus = focus;
        /** @type {Matches | null} */
        this.matches = null;
        /** @type {Cell[][]} */
        this.rows = [];
        this.width = 0;
        this.height = 0;
        this.pane.addEventListener("scroll", () => this.draw());
    }

    get growsDown() {
        return this.focus.stacks.choice.inverted;
    }

    /** @param {number} rows as many as any zoom needs, so that the page keeps still */
    reserve(rows) {
        this.pane.style.height = `${Math.max(rows, FEWEST_ROWS) * ROW_HEIGHT}px`;
    }

    /** @param {Box} focus */
    show(focus) {
        const fromRoot = this.growsDown
            ? this.pane.scrollTop
            : this.height - this.pane.clientHeight - this.pane.scrollTop;
        // A search, a switch or a resize leaves the rows where the reader has scrolled them.
        const hasMoved =
            focus.row !== this.focus.row || focus.stacks.choice.inverted !== this.growsDown;
        this.focus = focus;
        this.layOut();
        // A scroll bar may have come or gone.
        if (this.width !== this.pane.clientWidth) this.layOut();
        this.pane.scrollTop = this.growsDown
            ? fromRoot
            : this.height - this.pane.clientHeight - fromRoot;
        if (hasMoved) this.reveal(focus.row);
        this.draw();
    }

    layOut() {
        const width = (this.width = this.pane.clientWidth);
        this.rows = this.focus.path.map((box) => [{ boxes: [box], isStrip: false, x: 0, width }]);
        for (let row = this.rowAfter(this.rows[this.focus.row]); row.length; row = this.rowAfter(row))
            this.rows.push(row);
        this.height = Math.max(this.rows.length * ROW_HEIGHT, this.pane.clientHeight);
        this.extent.style.height = `${this.height}px`;
    }

    /** @param {Cell[]} parents */
    rowAfter(parents) {
        const scale = this.width / this.focus.weight;
        /** @type {Cell[]} */
        const row = [];
        for (let { boxes, isStrip, x } of parents) {
            if (isStrip) continue;
            /** @type {Cell | undefined} */
            let last;
            for (const box of boxes[0].children) {
                const width = box.weight * scale;
                if (width < NARROWEST.box && last?.isStrip) {
                    last.boxes.push(box);
                    last.width += width;
                } else {
                    row.push((last = { boxes: [box], isStrip: width < NARROWEST.box, x, width }));
                }
                x += width;
            }
        }
        return row;
    }

    /** @param {number} row */
    topOf(row) {
        return this.growsDown ? row * ROW_HEIGHT : this.height - (row + 1) * ROW_HEIGHT;
    }

    /** @param {number} row */
    reveal(row) {
        const top = this.topOf(row);
        const least = top + ROW_HEIGHT - this.pane.clientHeight;
        this.pane.scrollTop = Math.min(Math.max(this.pane.scrollTop, least), top);
    }

    /** A long trunk of single callers would push all that is of interest out of view. */
    scrollPastTrunk() {
        /** @type {(least: number) => number} */
        const lastRowWith = (least) =>
            this.rows.filter((cells) => cells.some(({ width }) => width >= least)).length - 1;
        this.reveal(lastRowWith(NARROWEST.rounded));
        this.reveal(Math.max(lastRowWith(this.width * TRUNK_SHARE) - 1, 0));
    }

    /** @param {MouseEvent} event */
    boxAt({ clientX, clientY }) {
        const { left, top } = this.extent.getBoundingClientRect();
        const [x, y] = [clientX - left, clientY - top];
        const row = this.rows[Math.floor((this.growsDown ? y : this.height - y) / ROW_HEIGHT)];
        const cell = row?.find((cell) => cell.x <= x && x < cell.x + cell.width);
        return cell && !cell.isStrip ? cell.boxes[0] : null;
    }

    /**
     * The boxes of a row that are wide enough to be drawn, from left to right.
     * @param {number} row
     */
    boxesOf(row) {
        return (this.rows[row] ?? []).flatMap((cell) => (cell.isStrip ? [] : cell.boxes));
    }

    /**
     * @param {Box | null} box
     * @returns {DOMRect | null} where it is in the window
     */
    outline(box) {
        const outline = byId("outline");
        const cell = box && this.rows[box.row]?.find(({ boxes }) => boxes[0] === box);
        outline.hidden = !cell;
        if (!cell) return null;
        outline.style.left = `${cell.x}px`;
        outline.style.top = `${this.topOf(box.row)}px`;
        outline.style.width = `${cell.width - GAP}px`;
        outline.style.height = `${ROW_HEIGHT - GAP}px`;
        return outline.getBoundingClientRect();
    }

    draw() {
        const { canvas, context, pane } = this;
        canvas.style.height = `${pane.clientHeight}px`;
        canvas.width = Math.round(this.width * devicePixelRatio);
        canvas.height = Math.round(pane.clientHeight * devicePixelRatio);
        context.scale(devicePixelRatio, devicePixelRatio);
        context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
        context.textBaseline = "middle";
        const hatch = this.palette.hatch(context);
        const [scrolled, visible] = [pane.scrollTop, pane.clientHeight];
        this.rows.forEach((cells, row) => {
            const y = Math.round(this.topOf(row) - scrolled);
            if (y <= -ROW_HEIGHT || y >= visible) return;
            for (const cell of cells) {
                if (cell.isStrip) this.drawStrip(cell, y);
                else this.drawBox(cell, y, hatch);
            }
        });
    }

    /**
     * A strip lights up if it hides a match.
     * @param {Cell} cell
     * @param {number} y
     */
    drawStrip({ boxes, x, width }, y) {
        const found = this.matches?.stacks;
        const lit = found && boxes.some((box) => box.members.some((stack) => found[stack]));
        this.fill(this.palette.colour(lit ? "match" : "narrow"), lit ? 0.6 : 1, x, y, width);
    }

    /**
     * @param {Cell} cell
     * @param {number} y
     * @param {CanvasPattern} hatch
     */
    drawBox({ boxes: [box], x, width }, y, hatch) {
        const func = profile.functions[box.func];
        const matched = this.matches?.functions[box.func];
        const fade = !matched && (this.matches || box.row < this.focus.row) ? FADED : 1;
        const { colour, strength } = matched ? { colour: "match", strength: 1 } : this.palette.fill(box);
        if (IS_DIFF) this.fill(this.palette.colour("same"), fade, x, y, width);
        this.fill(this.palette.colour(colour), strength * fade, x, y, width);
        if (box.added && !isMarker(func)) {
            const hatched = Math.max((width * box.added) / box.weight, NARROWEST.box);
            this.fill(hatch, fade, x + width - hatched, y, hatched);
        }
        if (width < NARROWEST.labelled) return;
        const ink = isMarker(func) && !matched && fade === 1 ? "marker-ink" : "ink";
        this.context.fillStyle = this.palette.colour(ink);
        this.context.globalAlpha = fade === 1 ? 1 : 0.7;
        const label = this.shorten(func.name, width - 2 * LABEL_MARGIN);
        this.context.fillText(label, x + LABEL_MARGIN, y + ROW_HEIGHT / 2);
    }

    /**
     * @param {string | CanvasPattern} style
     * @param {number} strength
     * @param {number} x
     * @param {number} y
     * @param {number} width
     */
    fill(style, strength, x, y, width) {
        const { context } = this;
        context.fillStyle = style;
        context.globalAlpha = strength;
        if (width < NARROWEST.rounded) {
            context.fillRect(x, y, Math.max(width - GAP, width * 0.75), ROW_HEIGHT - GAP);
        } else {
            const left = Math.round(x);
            context.beginPath();
            context.roundRect(left, y, Math.round(x + width) - left - GAP, ROW_HEIGHT - GAP, CORNER);
            context.fill();
        }
    }

    /**
     * A name that doesn't fit first loses its scopes, and then its end.
     * @param {string} fullName
     * @param {number} room
     */
    shorten(fullName, room) {
        // No letter is narrower than two pixels, and some names run to thousands of them.
        const most = Math.floor(room / 2);
        if (fullName.length <= most && this.context.measureText(fullName).width <= room)
            return fullName;
        const name = withoutScopes(fullName);
        let length = Math.min(name.length, most);
        while (length > 0) {
            const label = length < name.length ? `${name.slice(0, length)}…` : name;
            const { width } = this.context.measureText(label);
            if (width <= room) return label;
            length = Math.min(length - 1, Math.floor((length * room) / width));
        }
        return "";
    }
}
