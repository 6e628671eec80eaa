// SPDX-License-Identifier: MIT
"use strict";

/**
 * One box of the graph: the stacks that have the same functions up to its row. A box is split into
 * its children only once it is wide enough to be drawn, so the work follows the pixels.
 */
class Box {
    /**
     * @param {Stacks} stacks
     * @param {Box | null} parent
     * @param {number} func
     */
    constructor(stacks, parent, func) {
        this.stacks = stacks;
        this.parent = parent;
        this.func = func;
        /** @type {number} */
        this.row = parent ? parent.row + 1 : 0;
        /** @type {number[]} */
        this.members = [];
        this.weights = [0, 0];
        /** The part of `weight` in which repair added this frame. */
        this.added = 0;
        /** @type {Box[] | null} */
        this.knownChildren = null;
    }

    /** @param {Stacks} stacks */
    static root(stacks) {
        const root = new Box(stacks, null, profile.nodes.func[0]);
        for (let stack = 0; stack < stacks.count; stack++) root.add(stack, 0);
        return root;
    }

    get weight() {
        return this.weights[this.stacks.choice.shown];
    }

    get name() {
        return profile.functions[this.func].name;
    }

    /** Those that have a width, by name. */
    get children() {
        return (this.knownChildren ??= this.split());
    }

    /** Those of the profile's tree that this box stands for. */
    get nodes() {
        /** @type {Set<number>} */
        const nodes = new Set();
        let last = 0;
        for (const stack of this.parent ? this.members : []) {
            const node = this.stacks.nodeAt(stack, this.row);
            if (node !== last) nodes.add((last = node));
        }
        return nodes;
    }

    /** From the root to this box. */
    get path() {
        const path = [];
        for (let box = /** @type {Box | null} */ (this); box; box = box.parent) path.push(box);
        return path.reverse();
    }

    /**
     * @param {number} stack
     * @param {number} node
     */
    add(stack, node) {
        const { weights, choice } = this.stacks;
        this.members.push(stack);
        this.weights[NEW] += weights[NEW][stack];
        this.weights[BASE] += weights[BASE][stack];
        if (profile.nodes.note[node]) this.added += weights[choice.shown][stack];
    }

    /** @returns {Box[]} */
    split() {
        /** @type {Map<number, Box>} */
        const children = new Map();
        /** @type {Box | undefined} */
        let child;
        for (const stack of this.members) {
            if (this.stacks.depthOf(stack) === this.row) continue;
            const node = this.stacks.nodeAt(stack, this.row + 1);
            const func = profile.nodes.func[node];
            // Neighbouring stacks mostly agree.
            if (child?.func !== func) child = children.get(func);
            if (!child) children.set(func, (child = new Box(this.stacks, this, func)));
            child.add(stack, node);
        }
        return [...children.values()]
            .filter((child) => child.weight > 0)
            .sort((a, b) => (a.name === b.name ? a.func - b.func : a.name < b.name ? -1 : 1));
    }

    /**
     * @param {Float64Array} values by stack
     * @param {(stack: number) => unknown} [counts]
     */
    sum(values, counts = () => true) {
        let sum = 0;
        for (const stack of this.members) if (counts(stack)) sum += values[stack];
        return sum;
    }

    /**
     * The box below this root that best stands for one of another choice. Functions that only the
     * other has, such as inferred ones, are passed over, and one that only this has is crossed.
     * @param {Box} other
     */
    counterpart(other) {
        /** @type {Box} */
        let box = this;
        for (const { func } of other.path.slice(1)) {
            const isIt = (/** @type {Box} */ child) => child.func === func;
            const heaviestFirst = [...box.children].sort((a, b) => b.weight - a.weight);
            box =
                box.children.find(isIt) ??
                heaviestFirst.flatMap((child) => child.children).find(isIt) ??
                box;
        }
        return box;
    }
}
