// SPDX-License-Identifier: MIT
// The weights that some samples give to the nodes of the tree.
"use strict";

/** @typedef {Uint8Array} StackSet by node: 1 if the stack that ends there is a member */

/** @param {Float64Array} weights by node; each gains those of the nodes below it */
function addUpwards(weights) {
    const { parent } = profile.nodes;
    for (let node = weights.length - 1; node > 0; node--) weights[parent[node]] += weights[node];
    return weights;
}

class ShownStacks {
    /**
     * @param {Samples} samples
     * @param {View} view
     * @param {StackSet | null} only
     */
    constructor(samples, view, only) {
        const { tallies, nodes } = profile;
        this.samples = samples;
        this.only = only;
        this.isRepaired = view.stacks !== "recorded";
        /** The recording that gives the widths. */
        this.shown = view.widths === "base" ? BASE : NEW;
        /** Whether a diff scales the base to the new recording's total. */
        this.byShares = view.compare === "shares";
        const leafOf = (this.leafOf = view.stacks === "repaired" ? tallies.repaired : tallies.recorded);

        /** This and `total` are by recording, then by node. */
        const self = (this.self = RECORDINGS.map(() => new Float64Array(nodes.count)));
        for (let tally = 0; tally < tallies.count; tally++)
            if (!only || only[leafOf[tally]])
                self[tallies.recording[tally]][leafOf[tally]] += samples.weights[tally];
        this.total = self.map((weights) => addUpwards(weights.slice()));
    }

    /** The weight of which shares are given, whatever `only` leaves out. */
    get whole() {
        return this.samples.totals[this.shown];
    }

    /** How many distinct stacks there are. */
    get count() {
        const self = this.self[this.shown];
        let count = 0;
        for (let node = 0; node < self.length; node++) if (self[node]) count++;
        return count;
    }

    /**
     * @param {StackSet | null} set
     * @param {number} recording
     */
    measure(set, recording) {
        const { leafOf, only, samples } = this;
        const { tallies } = profile;
        let [count, weight] = [0, 0];
        for (let tally = 0; tally < tallies.count; tally++) {
            const leaf = leafOf[tally];
            if (tallies.recording[tally] !== recording || (set && !set[leaf]) || (only && !only[leaf])) continue;
            if (!isUnsampled(tally)) count += samples.counts[tally];
            weight += samples.weights[tally];
        }
        return { count, weight };
    }

    /**
     * Each function's weight in some of the stacks. A recursive function counts once in a stack.
     * @param {StackSet | null} set
     * @param {number} recording
     */
    weighFunctions(set, recording) {
        const { func, recurs, count } = profile.nodes;
        const selfs = set ? new Float64Array(count) : this.self[recording];
        if (set) for (let node = 0; node < count; node++) if (set[node]) selfs[node] = this.self[recording][node];
        const totals = set ? addUpwards(selfs.slice()) : this.total[recording];
        const [self, total] = [0, 0].map(() => new Float64Array(profile.functions.length));
        for (let node = 0; node < count; node++) {
            self[func[node]] += selfs[node];
            if (!recurs[node]) total[func[node]] += totals[node];
        }
        if (!this.samples.hasStates) return { self, total, spent: [] };
        const spent = this.weighActivities(set, recording);
        self.fill(0);
        spent.forEach((parts, id) => parts.forEach((weight) => (self[id] += weight)));
        return { self, total, spent };
    }

    /**
     * A wait counts for the function that blocked, and all else for the leaf.
     * @param {StackSet | null} set
     * @param {number} recording
     * @returns {Map<number, number>[]} by function: the weight of each activity
     */
    weighActivities(set, recording) {
        const { tallies, activities, nodes, functions } = profile;
        const { leafOf, only, samples } = this;
        const blockers = Int32Array.from(activities, ({ blocker }) => blocker);
        // By activity, and then by function unless the activity has one.
        const weights = activities.map(({ blocker }) => new Float64Array(blocker ? 1 : functions.length));
        for (let tally = 0; tally < tallies.count; tally++) {
            const leaf = leafOf[tally];
            if (tallies.recording[tally] !== recording || (set && !set[leaf]) || (only && !only[leaf])) continue;
            const activity = tallies.activity[tally];
            weights[activity][blockers[activity] ? 0 : nodes.func[leaf]] += samples.weights[tally];
        }
        /** @type {Map<number, number>[]} */
        const spent = [];
        weights.forEach((byFunction, activity) =>
            byFunction.forEach((weight, id) => weight && (spent[blockers[activity] || id] ??= new Map()).set(activity, weight)),
        );
        return spent;
    }

    /**
     * From the base to the new recording, as a share of a whole profile.
     * @param {ArrayLike<number>} weights by recording
     */
    change(weights) {
        const { totals } = this.samples;
        const baseTotal = totals[BASE] || totals[NEW] || 1;
        return weights[NEW] / (this.byShares ? totals[NEW] || 1 : baseTotal) - weights[BASE] / baseTotal;
    }
}
