// SPDX-License-Identifier: MIT
// The data that html.cpp writes into the page, and the part of it that the controls select.
"use strict";

/**
 * @typedef {object} Profile
 * @property {string} title
 * @property {Health[]} health by recording: the second is the base of a diff
 * @property {boolean} weighsSamples
 * @property {{name: string, unit: string}[]} events
 * @property {{comm: string, tid: number}[]} threads
 * @property {Func[]} functions
 * @property {SourceLine[]} lines the first stands for no line
 * @property {string[]} notes why repair added a frame; the first stands for a recorded frame
 * @property {{parentDistance: number[], func: number[], note: number[]}} nodes
 *     a tree of all stacks, whose root is node 0; a stack is named by its leaf
 * @property {{node: number[], line: number[]}} calls sorted by node
 * @property {Record<"recording" | "event" | "thread" | "repaired" | "recorded" | "line" |
 *     "samples" | "weight", number[]>} tallies
 *
 * @typedef {{name: string, module: string, kind: string, inlined: boolean}} Func
 * @typedef {{file: string, line: number, text: string}} SourceLine
 * @typedef {{samples: number, trusted: number, verdicts: Verdict[], causes: Cause[]}} Health
 * @typedef {{key: string, label: string, meaning: string, samples: number}} Verdict
 * @typedef {{verdict: string, samples: number, module: string, why: string, functions: string[]}} Cause
 *
 * @typedef {object} Choice
 * @property {number} event
 * @property {boolean[]} hasThread
 * @property {boolean} repaired
 * @property {boolean} inverted
 * @property {boolean} byShares whether a diff scales the base to the new recording's total
 * @property {number} shown the recording that gives the widths
 */

/** @type {Profile} */
const profile = JSON.parse(byId("profile").textContent ?? "");
// These come as differences from the value before.
for (const column of [profile.calls.node, profile.tallies.repaired, profile.tallies.recorded])
    for (let i = 1; i < column.length; i++) column[i] += column[i - 1];

const NEW = 0;
const BASE = 1;
const IS_DIFF = profile.health.length > BASE;

/** @param {Func} func */
function isMarker(func) {
    return func.kind === "missing" || func.kind === "truncated";
}

/**
 * The lines from which a node was called.
 * @param {number} node
 */
function callsOf(node) {
    const { node: sorted, line } = profile.calls;
    let start = 0;
    for (let step = 2 ** 30; step >= 1; step /= 2)
        if (start + step <= sorted.length && sorted[start + step - 1] < node) start += step;
    let end = start;
    while (sorted[end] === node) end++;
    return line.slice(start, end);
}

/** The distinct stacks of a choice, numbered from 0, with their nodes in the order of drawing. */
class Stacks {
    /** @param {Choice} choice */
    constructor(choice) {
        this.choice = choice;
        /** For each tally its stack, or -1 if it isn't chosen. */
        this.ofTally = new Int32Array(profile.tallies.event.length).fill(-1);
        const leaves = this.numberStacks();
        this.count = leaves.length;

        /** By recording, then by stack. */
        this.weights = [NEW, BASE].map(() => new Float64Array(this.count));
        this.samples = [NEW, BASE].map(() => new Float64Array(this.count));
        this.totals = [0, 0];
        this.addWeights();

        /** Stack i is nodes[starts[i]] up to nodes[starts[i + 1]]. */
        this.starts = new Int32Array(this.count + 1);
        this.deepest = 0;
        this.nodes = this.flatten(leaves);
    }

    /** @returns {number[]} the leaf node of each */
    numberStacks() {
        const { event, thread, repaired, recorded } = profile.tallies;
        const leafOf = this.choice.repaired ? repaired : recorded;
        const stackOf = new Int32Array(profile.nodes.func.length).fill(-1);
        /** @type {number[]} */
        const leaves = [];
        leafOf.forEach((leaf, tally) => {
            if (event[tally] !== this.choice.event || !this.choice.hasThread[thread[tally]]) return;
            if (stackOf[leaf] < 0) stackOf[leaf] = leaves.push(leaf) - 1;
            this.ofTally[tally] = stackOf[leaf];
        });
        return leaves;
    }

    addWeights() {
        const { recording, weight, samples } = profile.tallies;
        this.ofTally.forEach((stack, tally) => {
            if (stack < 0) return;
            this.weights[recording[tally]][stack] += weight[tally];
            this.samples[recording[tally]][stack] += samples[tally];
            this.totals[recording[tally]] += weight[tally];
        });
    }

    /** @param {number[]} leaves */
    flatten(leaves) {
        const { parentDistance } = profile.nodes;
        const depths = new Int32Array(parentDistance.length);
        for (let node = 1; node < depths.length; node++)
            depths[node] = depths[node - parentDistance[node]] + 1;
        leaves.forEach((leaf, stack) => {
            this.starts[stack + 1] = this.starts[stack] + depths[leaf];
            this.deepest = Math.max(this.deepest, depths[leaf]);
        });

        const nodes = new Int32Array(this.starts[this.count]);
        const step = this.choice.inverted ? 1 : -1;
        leaves.forEach((leaf, stack) => {
            let at = this.choice.inverted ? this.starts[stack] : this.starts[stack + 1] - 1;
            for (let node = leaf; node > 0; node -= parentDistance[node], at += step)
                nodes[at] = node;
        });
        return nodes;
    }

    get total() {
        return this.totals[this.choice.shown];
    }

    /** @param {number} stack */
    depthOf(stack) {
        return this.starts[stack + 1] - this.starts[stack];
    }

    /**
     * @param {number} stack
     * @param {number} row from 1: row 0 is the box that holds all stacks
     */
    nodeAt(stack, row) {
        return this.nodes[this.starts[stack] + row - 1];
    }

    /**
     * The row of the function that was running.
     * @param {number} stack
     */
    leafRow(stack) {
        return this.choice.inverted ? 1 : this.depthOf(stack);
    }

    /**
     * From the base to the new recording, as a share of a whole profile.
     * @param {ArrayLike<number>} weights by recording
     */
    change(weights) {
        const [newTotal, baseTotal] = this.totals.map((total) => total || 1);
        const newShare = weights[NEW] / (this.choice.byShares ? newTotal : baseTotal);
        return newShare - weights[BASE] / baseTotal;
    }

    /**
     * @param {Uint8Array} wanted by function
     * @returns {Uint8Array} by stack: whether it has such a function
     */
    containing(wanted) {
        const { func } = profile.nodes;
        const found = new Uint8Array(this.count);
        for (let stack = 0; stack < this.count; stack++)
            for (let at = this.starts[stack]; at < this.starts[stack + 1] && !found[stack]; at++)
                found[stack] = wanted[func[this.nodes[at]]];
        return found;
    }
}

/** What a search finds. */
class Matches {
    /**
     * @param {string} query a regex, or else plain text; letter case counts if it has a capital
     * @param {Stacks} stacks
     */
    constructor(query, stacks) {
        const flags = /[A-Z]/.test(query.replace(/\\./g, "")) ? "" : "i";
        let pattern = new RegExp(Matches.quote(query), flags);
        this.isPlainText = false;
        try {
            pattern = new RegExp(query, flags);
        } catch {
            this.isPlainText = true;
        }
        this.functions = Uint8Array.from(profile.functions, ({ name }) => +pattern.test(name));
        this.functions[profile.nodes.func[0]] = 0;
        this.stacks = stacks.containing(this.functions);
    }

    /** @param {string} text */
    static quote(text) {
        return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    }
}
