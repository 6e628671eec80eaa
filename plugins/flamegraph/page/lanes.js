// SPDX-License-Identifier: MIT
// The list of lanes below the strip. Only the rows that are scrolled into view exist.
"use strict";

/** As most_ungrouped_threads in thread-groups.cpp. */
const MOST_UNGROUPED = 12;

class Lanes {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.element = byId("lanes");
        this.extent = element("div.extent");
        this.element.append(this.extent);
        /**
         * Those that no closed group hides.
         * @type {Lane[]}
         */
        this.listed = [];
        /** @type {Map<Lane, HTMLElement>} */
        this.rows = new Map();
        /**
         * Where the keys start from.
         * @type {Lane | undefined}
         */
        this.cursor = undefined;
        this.slicesInBar = 1;
        this.height = 0;
        this.element.onscroll = () => this.addRows();
        // The reader can drag the list's corner.
        new ResizeObserver(() => this.height === this.element.clientHeight || page.draw()).observe(this.element);
        byId("all-threads").onclick = () => page.change({ thread: "", tid: "" });
    }

    get samples() {
        return this.page.picture.all.samples;
    }

    /** The lanes that are in no group. */
    outermost() {
        const { samples } = this;
        const { tallies, cells } = profile;
        const groups = this.page.model.threadGroups(samples.event);
        const threads = groups.flatMap((group) => (group.members.length ? group.members : [group]));
        // One thread's lane would only repeat the strip.
        if (IS_DIFF || SLICE_COUNT < 2 || (threads.length < 2 && !samples.hasStates)) return [];
        let count = 0;
        for (let tally = 0; tally < tallies.count; tally++) if (tallies.event[tally] === samples.event) count += cells.allSamples[tally];
        this.slicesInBar = slicesInBar(samples, count);
        const lanes = (threads.length > MOST_UNGROUPED ? groups : threads).map((choice) => new Lane(choice, null));
        if (lanes.length === 1) lanes[0].isOpen = true;
        return lanes;
    }

    show() {
        const { samples, page } = this;
        const { model, view } = page;
        const lanes = model.keep("lanes", [samples.event], () => this.outermost());
        const isChosen = (/** @type {Lane} */ lane) => Boolean(view.thread) && lane.isChosen(samples);
        const isListed = (/** @type {Lane} */ lane) => samples.isShown[IDLE] || lane.choice.busy || isChosen(lane);
        /** @type {Lane | undefined} */
        let newlyChosen;
        model.keep("chosen lane", [lanes, view.thread, view.tid], () => {
            newlyChosen = lanes.flatMap((lane) => [lane, ...lane.members]).find(isChosen);
            if (newlyChosen?.group) newlyChosen.group.isOpen = true;
        });
        this.listed = lanes
            .filter((lane) => isListed(lane) || lane.members.some(isChosen))
            .flatMap((lane) => [lane, ...(lane.isOpen ? lane.members.filter(isListed) : [])]);
        this.cursor = newlyChosen ?? this.listed.find((lane) => lane === this.cursor) ?? this.listed[0];

        document.body.classList.toggle("lanes", lanes.length > 0);
        // This is the strip's label too.
        const chosen = [element("span.clipped", printable(threadName(view))), element("span.link", "Show all threads")];
        byId("all-threads").replaceChildren(...(view.thread ? chosen : ["All threads"]));
        byId("all-threads").setAttribute("aria-pressed", `${!view.thread}`);
        const { style } = byId("tracks");
        style.setProperty("--lanes", `${this.listed.length * LANE_HEIGHT}px`);
        style.setProperty("--scroll-bar", `${this.element.offsetWidth - this.element.clientWidth}px`);
        this.height = this.element.clientHeight;
        if (newlyChosen) this.reveal(newlyChosen);
        this.rows.clear();
        this.extent.replaceChildren();
        this.addRows();
    }

    addRows() {
        const { scrollTop, clientHeight } = this.element;
        const first = Math.floor(scrollTop / LANE_HEIGHT);
        const inView = this.listed.slice(first, Math.ceil((scrollTop + clientHeight) / LANE_HEIGHT));
        for (const [lane, row] of this.rows) {
            if (inView.includes(lane)) continue;
            row.remove();
            this.rows.delete(lane);
        }
        const width = byId("strip").clientWidth;
        inView.forEach((lane, index) => {
            let row = this.rows.get(lane);
            if (!row) {
                this.rows.set(lane, (row = this.row(lane, width)));
                row.style.top = `${(first + index) * LANE_HEIGHT}px`;
                this.extent.insertBefore(row, this.extent.children[index] ?? null);
            }
            row.id = lane === this.cursor ? "lane-cursor" : "";
        });
    }

    /**
     * @param {Lane} lane
     * @param {number} width of its track
     */
    row(lane, width) {
        const { samples, page } = this;
        const { choice, members } = lane;
        const weight = weightOfThreads(choice, samples.byThread);
        const whole = samples.byThread.reduce((sum, each) => sum + each);
        const opener = element("span.opener");
        const label = element(
            "div.label",
            opener,
            element("span.clipped", choice.thread),
            element("span.faint", members.length ? ` ×${members.length}` : ` ${choice.tid}`),
            element("span.figure", samples.isWallTime ? samples.describe(weight) : percent(weight, whole)),
        );
        label.title = threadName(choice);
        label.onclick = ({ target }) => (target === opener && members.length ? this.open(lane, !lane.isOpen) : this.choose(lane));
        const canvas = document.createElement("canvas");
        lane.draw(canvas, width, this.slicesInBar, page.picture);
        page.timeline.listen(canvas, {
            slices: () => this.slicesInBar,
            describe: (range) => lane.describe(range, page.picture.all),
            click: () => this.choose(lane),
            choice: { thread: choice.thread, tid: choice.tid },
        });
        const row = element("div.lane", label, canvas);
        row.setAttribute("role", "treeitem");
        row.setAttribute("aria-level", lane.group ? "2" : "1");
        row.setAttribute("aria-selected", `${Boolean(page.view.thread) && lane.isChosen(samples) && !lane.group?.isChosen(samples)}`);
        if (members.length) row.setAttribute("aria-expanded", `${lane.isOpen}`);
        return row;
    }

    /** @param {Lane | undefined} lane the same again shows all threads */
    choose(lane) {
        if (!lane) return;
        const { thread, tid } = lane.choice;
        const { view } = this.page;
        this.cursor = lane;
        this.page.change(view.thread === thread && view.tid === tid ? { thread: "", tid: "" } : { thread, tid });
    }

    /**
     * @param {Lane} lane
     * @param {boolean} isOpen
     */
    open(lane, isOpen) {
        lane.isOpen = isOpen;
        this.cursor = lane;
        this.page.draw();
        this.move(0);
    }

    /** @param {Lane} lane */
    reveal(lane) {
        const top = this.listed.indexOf(lane) * LANE_HEIGHT;
        const least = top + LANE_HEIGHT - this.element.clientHeight;
        this.element.scrollTop = Math.min(Math.max(this.element.scrollTop, least), top);
    }

    /** @param {number} rows -1 is up */
    move(rows) {
        if (!this.cursor) return;
        const index = this.listed.indexOf(this.cursor) + rows;
        this.cursor = this.listed[Math.min(Math.max(index, 0), this.listed.length - 1)];
        this.reveal(this.cursor);
        this.addRows();
    }

    /** @returns {Record<string, () => void>} by key, as in any tree */
    get actions() {
        const { cursor, listed } = this;
        const rowsInView = Math.floor(this.height / LANE_HEIGHT);
        return {
            ArrowUp: () => this.move(-1),
            ArrowDown: () => this.move(1),
            PageUp: () => this.move(-rowsInView),
            PageDown: () => this.move(rowsInView),
            Home: () => this.move(-listed.length),
            End: () => this.move(listed.length),
            ArrowRight: () => cursor && this.open(cursor, true),
            ArrowLeft: () => cursor && this.open(cursor.group ?? cursor, false),
            Enter: () => this.choose(cursor),
            " ": () => this.choose(cursor),
        };
    }
}
