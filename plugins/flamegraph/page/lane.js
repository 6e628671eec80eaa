// SPDX-License-Identifier: MIT
// One row of the lanes: what a thread, or all threads of one name, did when.
"use strict";

const LANE_HEIGHT = 20;
const TRACK_HEIGHT = 16;
const UNLIT = 0.22;

class Lane {
    /**
     * @param {ThreadChoice} choice
     * @param {Lane | null} group
     */
    constructor(choice, group) {
        this.choice = choice;
        this.group = group;
        this.isOpen = false;
        /** @type {Lane[]} */
        this.members = choice.members.map((member) => new Lane(member, this));
    }

    /** @param {Samples} samples */
    isChosen({ hasThread }) {
        return this.choice.ids.every((id) => hasThread[id]);
    }

    /** @param {number} event */
    tallies(event) {
        const { tallies, threads } = profile;
        const isOwn = new Uint8Array(threads.length);
        for (const id of this.choice.ids) isOwn[id] = 1;
        const own = [];
        for (let tally = 0; tally < tallies.count; tally++)
            if (isOwn[tallies.thread[tally]] && tallies.event[tally] === event) own.push(tally);
        return own;
    }

    /**
     * What the switches, the zoom and the search leave out is faint.
     * @param {Picture} picture
     * @returns {Layer[]}
     */
    layers({ all: { samples, leafOf }, inSight, matches }) {
        const [lit, unlit] = [1, UNLIT].map((strength) =>
            STATES.map(({ key }) => ({ weights: new Float64Array(SLICE_COUNT), colour: key, strength })),
        );
        for (const tally of this.tallies(samples.event)) {
            const state = profile.tallies.state[tally];
            const leaf = leafOf[tally];
            const isLit = samples.isShown[state] && (!inSight || inSight[leaf]) && (!matches || matches.stacks[leaf]);
            addToSlices(tally, (isLit ? lit : unlit)[state].weights);
        }
        return [...lit, ...unlit].filter(({ weights }) => weights.some(Boolean));
    }

    /**
     * A bar of the full height is all the time that the lane's threads have, or for a profile of
     * the CPU all that one has.
     * @param {HTMLCanvasElement} canvas
     * @param {number} width
     * @param {number} slices in each bar
     * @param {Picture} picture
     */
    draw(canvas, width, slices, picture) {
        const { event, isWallTime } = picture.all.samples;
        const layers = this.layers(picture);
        const bars = new Bars(blankContext(canvas, width, TRACK_HEIGHT), width, TRACK_HEIGHT, slices);
        if (!header.weighsSamples && header.events[event].unit === "nanoseconds") bars.full = slices * header.slices.length;
        bars.fit(sumOfSlices(layers.map(({ weights }) => weights)));
        bars.stack(layers, isWallTime ? header.slices.length / 4 : 0);
    }

    /**
     * For the tooltip.
     * @param {SliceRange} range
     * @param {ShownStacks} stacks
     */
    describe(range, { samples, leafOf }) {
        const { tallies, activities, functions, nodes } = profile;
        const byState = new Float64Array(STATES.length);
        /** @type {Map<string, number>} */
        const places = new Map();
        for (const tally of this.tallies(samples.event)) {
            const weight = weightIn(tally, range);
            if (!weight) continue;
            const { blocker, wait } = activities[tallies.activity[tally]];
            const place = `${shortestName(functions[blocker || nodes.func[leafOf[tally]]].name)} ${wait ? functions[wait].name : ""}`;
            byState[tallies.state[tally]] += weight;
            places.set(place, (places.get(place) ?? 0) + weight);
        }
        const [heaviest] = [...places].sort((a, b) => b[1] - a[1]);
        const sampled = byState[NO_STATE] ? ` · ${samples.describe(byState[NO_STATE])}` : "";
        return [
            element("h2", this.members.length ? `${this.choice.thread}, ${this.members.length} threads` : threadName(this.choice)),
            element("p.faint", Timeline.describe(range) + sampled),
            element("ul", ...listStates(byState, samples)),
            element("p.clipped", heaviest ? `Most of all in ${heaviest[0]}` : "No samples"),
        ];
    }
}
