// SPDX-License-Identifier: MIT
// The samples of one event, of some threads and states, in a range of time.
"use strict";

class Samples {
    /** @param {View} view */
    constructor(view) {
        const { tallies, threads, cells } = profile;
        const event = (this.event = eventOf(view));
        const range = (this.range = rangeOf(view));
        /** By thread. */
        const hasThread = (this.hasThread = threads.map((thread) => isChosenThread(thread, view)));
        /** By state. */
        const isShown = (this.isShown = shownStates(view));
        /** This and the next two are by tally. */
        const isChosen = (this.isChosen = new Uint8Array(tallies.count));
        const counts = (this.counts = new Float64Array(tallies.count));
        const weights = (this.weights = new Float64Array(tallies.count));
        /** By recording. */
        const totals = (this.totals = new Float64Array(2));
        /** What each thread would have, if it were chosen. This and the next are of the new recording. */
        const byThread = (this.byThread = new Float64Array(threads.length));
        /** What each state would have, if it were shown. */
        const byState = (this.byState = new Float64Array(STATES.length));
        /** By state: whether the event has it at any time. */
        const eventStates = (this.eventStates = new Uint8Array(STATES.length));
        const isAlways = !timeOf(range);
        for (let tally = 0; tally < tallies.count; tally++) {
            if (tallies.event[tally] !== event) continue;
            const thread = tallies.thread[tally];
            const state = tallies.state[tally];
            const weight = isAlways ? cells.allWeight[tally] : weightIn(tally, range);
            eventStates[state] = 1;
            if (tallies.recording[tally] === NEW) {
                if (isShown[state]) byThread[thread] += weight;
                if (hasThread[thread]) byState[state] += weight;
            }
            if (!isShown[state] || !hasThread[thread]) continue;
            isChosen[tally] = 1;
            counts[tally] = isAlways ? cells.allSamples[tally] : countIn(tally, range);
            totals[tallies.recording[tally]] += weights[tally] = weight;
        }
        this.hasStates = eventStates.lastIndexOf(1) > NO_STATE;
        /** Whether the weights are threads' time, which says more than their shares do. */
        this.isWallTime = this.hasStates && !header.weighsSamples && header.events[event].unit === "nanoseconds";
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
