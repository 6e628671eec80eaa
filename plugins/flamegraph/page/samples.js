// SPDX-License-Identifier: MIT
// The samples of one event, of some threads, in a range of time.
"use strict";

class Samples {
    /**
     * @param {number} event
     * @param {boolean[]} hasThread
     * @param {SliceRange} range
     */
    constructor(event, hasThread, range) {
        const { tallies, cells } = profile;
        const [from, to] = range;
        this.event = event;
        this.range = range;
        this.isOfThread = false;
        /** This and the next two are by tally. */
        const isChosen = (this.isChosen = new Uint8Array(tallies.count));
        const counts = (this.counts = new Float64Array(tallies.count));
        const weights = (this.weights = new Float64Array(tallies.count));
        /** By recording. */
        const totals = (this.totals = new Float64Array(2));
        for (let tally = 0; tally < tallies.count; tally++) {
            if (tallies.event[tally] !== event || !hasThread[tallies.thread[tally]]) continue;
            isChosen[tally] = 1;
            for (let cell = cells.start[tally]; cell < cells.start[tally + 1]; cell++) {
                if (cells.slice[cell] < from || cells.slice[cell] >= to) continue;
                counts[tally] += cells.samples[cell];
                weights[tally] += cells.weight[cell];
            }
            totals[tallies.recording[tally]] += weights[tally];
        }
    }

    /**
     * A thread that has no samples of the event stands for all threads.
     * @param {View} view
     */
    static of(view) {
        const event = eventOf(view);
        const wanted = profile.threads.map(
            ({ comm, tid }) => comm === view.thread && (!view.tid || `${tid}` === view.tid),
        );
        const { tallies } = profile;
        const exists =
            wanted.includes(true) &&
            tallies.thread.some((thread, tally) => wanted[thread] && tallies.event[tally] === event);
        const samples = new Samples(event, exists ? wanted : wanted.map(() => true), rangeOf(view));
        samples.isOfThread = exists;
        return samples;
    }

    /**
     * How many samples of equal weight would be as precise as these, as `perfplug report` has it.
     * @param {number} recording
     */
    effectiveCount(recording) {
        let squares = 0;
        this.weights.forEach((weight, tally) => {
            if (weight && profile.tallies.recording[tally] === recording) squares += weight ** 2 / this.counts[tally];
        });
        return squares && this.totals[recording] ** 2 / squares;
    }

    /** @param {number} weight */
    describe(weight) {
        return header.weighsSamples ? counted(weight, "sample") : amount(weight, header.events[this.event].unit);
    }
}

/** @param {View} view */
function eventOf(view) {
    return Math.max(
        header.events.findIndex(({ name }) => name === view.event),
        0,
    );
}
