// SPDX-License-Identifier: MIT
"use strict";

const MOST_CROSSED_BOXES = 64;

/**
 * By function: whether it is this one, inlined or not.
 * @param {number} id
 */
function copiesOf(id) {
    const { name, module, kind } = profile.functions[id];
    return profile.functions.map((func) => func.name === name && func.module === module && func.kind === kind);
}

/**
 * One box of a graph: the nodes that one path of functions leads to. A box is split into its
 * children only once it is wide enough to be drawn, so the work follows the pixels.
 *
 * A "callees" tree goes from nodes to their children. The other two go to their parents: "callers"
 * from the calls of one function, and "inverted" from the leaves of all stacks.
 * @typedef {{stacks: ShownStacks, kind: "callees" | "callers" | "inverted"}} Tree
 */
class Box {
    /**
     * @param {Tree} tree
     * @param {Box | null} parent
     * @param {number} func
     */
    constructor(tree, parent, func) {
        this.tree = tree;
        this.stacks = tree.stacks;
        this.parent = parent;
        this.func = func;
        /** @type {number} */
        this.row = parent ? parent.row + 1 : 0;
        /** @type {number[]} */
        this.nodes = [];
        /** For each of `nodes`, the node that gives its weight: where the walk to it began. */
        this.origins = tree.kind === "callees" ? this.nodes : [];
        this.weights = [0, 0];
        /** The parts of `weight` in which repair added this frame, and dropped it. */
        this.added = 0;
        this.dropped = 0;
        /** @type {Box[] | null} */
        this.knownChildren = null;
    }

    /** @param {ShownStacks} stacks */
    static flame(stacks) {
        const root = new Box({ stacks, kind: "callees" }, null, 0);
        root.add(0, 0);
        return root;
    }

    /** @param {ShownStacks} stacks */
    static inverted(stacks) {
        const root = new Box({ stacks, kind: "inverted" }, null, 0);
        const [now, before = now] = stacks.self;
        for (let node = 0; node < now.length; node++) if (now[node] || before[node]) root.add(node, node);
        return root;
    }

    /**
     * All calls of a function, inlined or not. In a recursion only the outermost counts.
     * @param {Tree} tree
     * @param {number} id
     */
    static merged(tree, id) {
        const isIt = copiesOf(id);
        const { func, end, count } = profile.nodes;
        const [now, before = now] = tree.stacks.total;
        const root = new Box(tree, null, id);
        for (let node = 1; node < count; ) {
            const isSampled = now[node] || before[node];
            if (isSampled && isIt[func[node]]) root.add(node, node);
            node = isSampled && !isIt[func[node]] ? node + 1 : end[node];
        }
        return root;
    }

    get weight() {
        return this.weights[this.stacks.shown];
    }

    get name() {
        return profile.functions[this.func].name;
    }

    get key() {
        return keyOf(profile.functions[this.func]);
    }

    /** Those that have a width, by name. */
    get children() {
        return (this.knownChildren ??= this.split());
    }

    /** From the root to this box. */
    get path() {
        const path = [];
        for (let box = /** @type {Box | null} */ (this); box; box = box.parent) path.push(box);
        return path.reverse();
    }

    /** As a View has a zoom. */
    get address() {
        const keys = this.path.map((box) => box.key);
        return keys.slice(1).join(".");
    }

    /** Whether `nodes` are those of its own function. */
    get isFrame() {
        return this.func !== 0;
    }

    /** @returns {Set<Site>} */
    get sites() {
        return new Set(this.isFrame ? this.nodes.map((node) => profile.sites[profile.nodes.site[node]]) : []);
    }

    /** @returns {StackSet} the stacks that pass through it */
    members() {
        const { count, end } = profile.nodes;
        const set = new Uint8Array(count);
        for (const node of this.origins) {
            if (this.tree.kind === "inverted") set[node] = 1;
            else set.fill(1, node, end[node]);
        }
        return set;
    }

    /** @returns {StackSet} those in which it is the running function */
    endingHere() {
        if (this.isFrame && !this.parent) {
            // All calls of a function, of which the inner ones of a recursion have no node here.
            const isIt = copiesOf(this.func);
            return this.members().map((isMember, node) => isMember & +isIt[profile.nodes.func[node]]);
        }
        const set = new Uint8Array(profile.nodes.count);
        if (this.isFrame) this.nodes.forEach((node, i) => (set[node] |= +(node === this.origins[i])));
        return set;
    }

    /**
     * @param {number} node
     * @param {number} origin
     */
    add(node, origin) {
        const { stacks } = this;
        const weights = this.tree.kind === "inverted" ? stacks.self : stacks.total;
        this.nodes.push(node);
        if (this.origins !== this.nodes) this.origins.push(origin);
        this.weights[NEW] += weights[NEW][origin];
        if (IS_DIFF) this.weights[BASE] += weights[BASE][origin];
        const { note } = profile.sites[profile.nodes.site[node]];
        if (!note || !this.isFrame) return;
        if (header.notes[note].dropped) this.dropped += weights[stacks.shown][origin];
        else this.added += weights[stacks.shown][origin];
    }

    /** @returns {Box[]} */
    split() {
        const { func, parent, end } = profile.nodes;
        const { nodes, origins, tree } = this;
        /** @type {Map<number, Box>} */
        const children = new Map();
        /** @type {Box | undefined} */
        let child;
        /** @type {(node: number, origin: number) => void} */
        const reach = (node, origin) => {
            // Neighbouring nodes mostly agree.
            if (child?.func !== func[node]) child = children.get(func[node]);
            if (!child) children.set(func[node], (child = new Box(tree, this, func[node])));
            child.add(node, origin);
        };
        if (tree.kind === "callees") {
            const [now, before = now] = this.stacks.total;
            for (const node of nodes)
                for (let callee = node + 1; callee < end[node]; callee = end[callee])
                    if (now[callee] || before[callee]) reach(callee, callee);
        } else {
            const { isFrame } = this;
            for (let i = 0; i < nodes.length; i++) {
                const next = isFrame ? parent[nodes[i]] : nodes[i];
                if (next) reach(next, origins[i]);
            }
        }
        return [...children.values()]
            .filter((box) => box.weight > 0)
            .sort((a, b) => (a.name === b.name ? a.func - b.func : a.name < b.name ? -1 : 1));
    }

    /**
     * The box at the end of a path from this root. The path of a function may be in another thread.
     * @param {string[]} keys
     * @returns {Box | undefined}
     */
    exactly(keys) {
        /** @type {(from: Box, keys: string[]) => Box | undefined} */
        const along = (from, keys) =>
            keys.reduce((box, key) => box?.children.find((child) => child.key === key), /** @type {Box | undefined} */ (from));
        const found = along(this, keys);
        if (found || keys.length < 2 || IS_DIFF || this.isFrame || this.tree.kind !== "callees") return found;
        const others = this.children.flatMap((thread) => along(thread, keys.slice(1)) ?? []);
        return others.sort((a, b) => b.weight - a.weight)[0];
    }

    /**
     * The box below this root that best stands for a path of another event or kind of stack.
     * Functions that aren't here are passed over, except the last.
     * @param {string[]} keys
     */
    closest(keys) {
        /** @type {Box} */
        let box = this;
        for (const key of keys) box = box.nearest(key) ?? box;
        const last = keys[keys.length - 1];
        return box.key === last ? box : this.heaviest(last);
    }

    /**
     * The function's widest box in a flame graph, whatever calls it.
     * @param {string} key
     */
    heaviest(key) {
        if (this.tree.kind !== "callees" || this.isFrame) return null;
        const { func, parent, count } = profile.nodes;
        const id = profile.functions.findIndex((each) => keyOf(each) === key);
        const totals = this.stacks.total[this.stacks.shown];
        let widest = 0;
        for (let node = 1; node < count; node++)
            if (func[node] === id && totals[node] > (widest && totals[widest])) widest = node;
        /** @type {(node: number) => Box | undefined} */
        const boxOf = (node) => (node ? boxOf(parent[node])?.children.find((child) => child.func === func[node]) : this);
        return widest ? boxOf(widest) : null;
    }

    /**
     * A child, or one beyond boxes that the address may lack: threads, a runtime's, and what repair changed.
     * @param {string} key
     */
    nearest(key) {
        /** @type {Box[]} */
        const open = [this];
        for (let crossed = 0; open.length && crossed < MOST_CROSSED_BOXES; crossed++) {
            const { children } = /** @type {Box} */ (open.pop());
            const found = children.find((child) => child.key === key);
            if (found) return found;
            for (const child of children) {
                const { kind } = profile.functions[child.func];
                const mayBeFolded = header.foldsRuntime && kind !== "language";
                if (child.added || child.dropped || kind === "thread" || mayBeFolded) open.push(child);
            }
            open.sort((a, b) => a.weight - b.weight);
        }
        return null;
    }
}
