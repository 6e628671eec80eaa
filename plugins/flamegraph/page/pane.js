// SPDX-License-Identifier: MIT
"use strict";

const TRUNK_SHARE = 0.95;

/**
 * @typedef {object} Cell
 * @property {Box[]} boxes one, or the neighbours that share a strip
 * @property {boolean} isStrip
 * @property {number} x
 * @property {number} width
 */

/** Lays one tree of boxes out, and draws the rows that are scrolled into view. */
class Pane {
    /**
     * @param {HTMLElement} scroller
     * @param {boolean} growsDown
     */
    constructor(scroller, growsDown) {
        this.element = scroller;
        this.growsDown = growsDown;
        this.canvas = document.createElement("canvas");
        this.outliner = element("div.outline");
        this.outliner.hidden = true;
        this.extent = element("div.extent", this.canvas, this.outliner);
        this.element.append(this.extent);
        /**
         * The box that is as wide as the pane.
         * @type {Box | null}
         */
        this.focus = null;
        /** @type {Matches | null} */
        this.matches = null;
        /** @type {Cell[][]} */
        this.rows = [];
        this.width = 0;
        this.height = 0;
        /** How far the reader has scrolled from the root, which a resize must not change. */
        this.fromRoot = 0;
        this.drawnAt = 0;
        this.element.addEventListener("scroll", () => {
            if (this.element.scrollTop !== this.drawnAt) this.draw();
        });
    }

    /**
     * @param {Box | null} focus
     * @param {Matches | null} matches
     */
    show(focus, matches) {
        // A search, a switch or a resize leaves the rows where the reader has scrolled them.
        const hasMoved = focus?.address !== this.focus?.address || focus?.path[0].func !== this.focus?.path[0].func;
        [this.focus, this.matches] = [focus, matches];
        this.outliner.hidden = true;
        if (!focus) return;
        this.layOut(focus);
        // A scroll bar may have come or gone.
        if (this.width !== this.element.clientWidth) this.layOut(focus);
        this.element.scrollTop = this.flipped(this.fromRoot);
        if (hasMoved) this.scrollPastTrunk(focus);
        this.draw();
    }

    /** @param {number} offset from the top to one from the root, or back */
    flipped(offset) {
        return this.growsDown ? offset : this.height - this.element.clientHeight - offset;
    }

    /** @param {Box} focus */
    layOut(focus) {
        const width = (this.width = this.element.clientWidth);
        this.rows = focus.path.map((box) => [{ boxes: [box], isStrip: false, x: 0, width }]);
        const scale = width / focus.weight;
        for (let row = this.rows[focus.row]; (row = Pane.rowAfter(row, scale)).length; ) this.rows.push(row);
        this.height = Math.max(this.rows.length * ROW_HEIGHT, this.element.clientHeight);
        this.extent.style.height = `${this.height}px`;
        this.canvas.style.height = `${this.element.clientHeight}px`;
    }

    /**
     * @param {Cell[]} parents
     * @param {number} scale in pixels for each unit of weight
     */
    static rowAfter(parents, scale) {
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
        const least = top + ROW_HEIGHT - this.element.clientHeight;
        this.element.scrollTop = Math.min(Math.max(this.element.scrollTop, least), top);
    }

    /**
     * Shows as much as fits of what stands on the focus. In a whole graph, a long trunk of single
     * callers would push all that is of interest out of view.
     * @param {Box} focus
     */
    scrollPastTrunk(focus) {
        /** @type {(least: number) => number} */
        const lastRowWith = (least) =>
            this.rows.filter((cells) => cells.some(({ width }) => width >= least)).length - 1;
        this.element.scrollTop = this.flipped(0);
        this.reveal(lastRowWith(NARROWEST.rounded));
        this.reveal(Math.max((focus.isFrame ? focus.row : lastRowWith(this.width * TRUNK_SHARE)) - 1, 0));
    }

    /** @param {MouseEvent} event */
    boxAt({ clientX, clientY }) {
        const { left, top } = this.extent.getBoundingClientRect();
        const [x, y] = [clientX - left, clientY - top];
        const row = this.rows[Math.floor((this.growsDown ? y : this.height - y) / ROW_HEIGHT)];
        const cell = row?.find((cell) => cell.x <= x && x < cell.x + cell.width);
        return cell && !cell.isStrip && this.focus?.weight ? cell.boxes[0] : null;
    }

    /**
     * The boxes of a row that are wide enough to be drawn, from left to right.
     * @param {number} row
     */
    boxesOf(row) {
        return (this.rows[row] ?? []).flatMap((cell) => (cell.isStrip ? [] : cell.boxes));
    }

    /** Or else the first of a strip that hides one. */
    widestMatch() {
        const { matches } = this;
        if (!matches || !this.focus) return null;
        const isLit = (/** @type {Cell} */ { boxes, isStrip }) =>
            isStrip ? boxes.some((box) => matches.isBeyond(box)) : matches.functions[boxes[0].func];
        const lit = this.rows.flat().filter(isLit);
        return lit.sort((a, b) => +a.isStrip - +b.isStrip || b.width - a.width)[0]?.boxes[0] ?? null;
    }

    /**
     * @param {Box | null} box
     * @returns {DOMRect | null} where it is in the window
     */
    outline(box) {
        const cell = box && this.rows[box.row]?.find(({ boxes }) => boxes[0] === box);
        this.outliner.hidden = !cell;
        if (!cell) return null;
        const { style } = this.outliner;
        style.left = `${cell.x}px`;
        style.top = `${this.topOf(box.row)}px`;
        style.width = `${cell.width - GAP}px`;
        style.height = `${ROW_HEIGHT - GAP}px`;
        return this.outliner.getBoundingClientRect();
    }

    /**
     * Scrolls the pane to a box, and the page too if the pane is partly out of the window.
     * @param {Box} box
     */
    bringIntoView(box) {
        this.reveal(box.row);
        this.draw();
        if (this.outline(box)) this.outliner.scrollIntoView({ block: "nearest" });
        this.outline(null);
    }

    draw() {
        if (!this.focus) return;
        const { scrollTop, clientHeight } = this.element;
        this.drawnAt = scrollTop;
        this.fromRoot = this.flipped(scrollTop);
        const painter = new Painter(blankContext(this.canvas, this.width, clientHeight), this.focus, this.matches);
        if (!this.focus.weight) return;
        this.rows.forEach((cells, row) => {
            const y = Math.round(this.topOf(row) - scrollTop);
            if (y <= -ROW_HEIGHT || y >= clientHeight) return;
            for (const cell of cells) {
                if (cell.isStrip) painter.strip(cell, y);
                else painter.box(cell, y);
            }
        });
    }
}
