// SPDX-License-Identifier: MIT
// One row of the lanes: what a thread, or all threads of one name, did when.
"use strict";

const LANE_HEIGHT = 20;
const TRACK_HEIGHT = 16;
const UNLIT = 0.22;

/** @type {ReturnType<typeof linkTalliesOfThreads> | undefined} */
let talliesOfThreads;

/** A thread's first tally, and each tally's next in its thread. -1 is none. */
function linkTalliesOfThreads() {
    const { count, thread } = profile.tallies;
    const [first, next] = [new Int32Array(profile.threads.length).fill(-1), new Int32Array(count)];
    for (let tally = count - 1; tally >= 0; tally--) {
        next[tally] = first[thread[tally]];
        first[thread[tally]] = tally;
    }
    return { first, next };
}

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

    /**
     * @param {number} event
     * @param {(tally: number) => void} visit
     */
    eachTally(event, visit) {
        const { tallies, threads } = profile;
        const { ids } = this.choice;
        if (ids.length < threads.length / 10) {
            const { first, next } = (talliesOfThreads ??= linkTalliesOfThreads());
            for (const id of ids)
                for (let tally = first[id]; tally >= 0; tally = next[tally]) if (tallies.event[tally] === event) visit(tally);
            return;
        }
        // For a large part of all tallies, reading them in their order is several times as fast.
        const isOwn = new Uint8Array(threads.length);
        for (const id of ids) isOwn[id] = 1;
        for (let tally = 0; tally < tallies.count; tally++)
            if (isOwn[tallies.thread[tally]] && tallies.event[tally] === event) visit(tally);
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
        this.eachTally(samples.event, (tally) => {
            const state = profile.tallies.state[tally];
            const leaf = leafOf[tally];
            const isLit = samples.isShown[state] && (!inSight || inSight[leaf]) && (!matches || matches.stacks[leaf]);
            addToSlices(tally, (isLit ? lit : unlit)[state].weights);
        });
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
        /** @type {Map<number, number>} by function and activity */
        const places = new Map();
        this.eachTally(samples.event, (tally) => {
            const weight = weightIn(tally, range);
            if (!weight) return;
            const activity = tallies.activity[tally];
            const place = (activities[activity].blocker || nodes.func[leafOf[tally]]) * activities.length + activity;
            byState[tallies.state[tally]] += weight;
            places.set(place, (places.get(place) ?? 0) + weight);
        });
        const [heaviest] = [...places].sort((a, b) => b[1] - a[1]);
        const describePlace = (/** @type {number} */ place) => {
            const { wait } = activities[place % activities.length];
            return `${shortestName(functions[Math.floor(place / activities.length)].name)} ${wait ? functions[wait].name : ""}`;
        };
        const sampled = byState[NO_STATE] ? ` · ${samples.describe(byState[NO_STATE])}` : "";
        return [
            element("h2", this.members.length ? `${this.choice.thread}, ${this.members.length} threads` : threadName(this.choice)),
            element("p.faint", Timeline.describe(range) + sampled),
            element("ul", ...listStates(byState, samples)),
            element("p.clipped", heaviest ? `Most of all in ${describePlace(heaviest[0])}` : "No samples"),
        ];
    }
}
