// SPDX-License-Identifier: MIT
// Works out what a view shows, and keeps what the last one had in common with it.
"use strict";

/**
 * @typedef {"zoom" | "invertedZoom" | "calleeZoom" | "callerZoom"} ZoomName
 * @typedef {{focus: Box, zoomName: ZoomName}} Half what a pane shows
 *
 * @typedef {object} Picture
 * @property {ShownStacks} all the stacks of the chosen samples
 * @property {Half | null} upper grows upwards, to the callees
 * @property {Half | null} lower grows downwards, to the callers
 * @property {Box[]} zoomed the boxes whose stacks are the only ones in sight
 * @property {StackSet | null} inSight those stacks, or null for all
 * @property {Matches | null} matches
 * @property {string} searchState why a search has none
 */

class Model {
    /** @param {() => void} onFound is called when a slow search has ended */
    constructor(onFound) {
        this.finder = new Finder(onFound);
        /** @type {Map<string, {inputs: unknown[], value: any}>} */
        this.kept = new Map();
    }

    /**
     * @template T
     * @param {string} name
     * @param {unknown[]} inputs
     * @param {() => T} make is called only if the inputs aren't those of the last time
     * @returns {T}
     */
    keep(name, inputs, make) {
        const last = this.kept.get(name);
        if (last?.inputs.length === inputs.length && last.inputs.every((input, i) => input === inputs[i]))
            return last.value;
        const value = make();
        this.kept.set(name, { inputs, value });
        return value;
    }

    /** @param {number} event */
    threadGroups(event) {
        return this.keep("groups", [event], () => threadGroups(event));
    }

    /**
     * @param {View} view
     * @returns {Picture}
     */
    picture(view) {
        const choices = [view.event, view.thread, view.tid, view.time, view.state, view.idle];
        const samples = this.keep("samples", choices, () => new Samples(view));
        const all = this.keep("all", [samples, view.stacks, view.widths, view.compare], () => {
            return new ShownStacks(samples, view, null);
        });
        const found = this.finder.find(view.search.trim());
        const matches = this.keep("matches", [found], () => (found instanceof Uint8Array ? new Matches(found) : null));
        const halves = view.view === "callers" ? this.merged(view, all) : this.oneWay(view, all);
        const inSight = this.keep("inSight", halves.zoomed, () => {
            const [first = null, ...others] = halves.zoomed.map((box) => box.members());
            for (const other of others) first?.forEach((_, node) => (first[node] &= other[node]));
            return first;
        });
        return { all, matches, searchState: typeof found === "string" ? found : "", inSight, ...halves };
    }

    /**
     * The box of a zoom, which is empty if the view leaves out all its samples. Another event or kind
     * of stack may reach its function by another path, but another time, thread or state must not.
     * @param {View} view
     * @param {ZoomName} name
     * @param {Box} root
     * @param {(stacks: ShownStacks) => Box} plant makes such a root
     */
    follow(view, name, root, plant) {
        return this.keep(`box of ${name} ${root.stacks.only ? "in part" : ""}`, [root, view[name]], () => {
            const keys = view[name] ? view[name].split(".") : [];
            const exact = root.exactly(keys);
            if (exact) return exact;
            const func = profile.functions.findIndex((each) => keyOf(each) === keys.at(-1));
            if (func <= 0) return root;
            const everything = this.keep("everything", [view.event, view.stacks, view.widths], () => {
                return new ShownStacks(new Samples({ ...FIRST_VIEW, event: view.event, idle: "shown" }), view, null);
            });
            const meant = plant(everything).closest(keys);
            const found = meant && root.exactly(meant.path.slice(1).map((box) => box.key));
            return found ?? new Box(root.tree, root, func);
        });
    }

    /**
     * The flame and the inverted view show the same stacks: the zoom of one narrows the other.
     * @param {View} view
     * @param {ShownStacks} all
     */
    oneWay(view, all) {
        /** @type {(name: "zoom" | "invertedZoom", stacks: ShownStacks) => Box} */
        const focusOf = (name, stacks) => {
            const plant = name === "zoom" ? Box.flame : Box.inverted;
            return this.follow(view, name, this.keep(name, [stacks], () => plant(stacks)), plant);
        };
        const isFlame = view.view === "flame";
        const [own, other] = /** @type {("zoom" | "invertedZoom")[]} */ (
            isFlame ? ["zoom", "invertedZoom"] : ["invertedZoom", "zoom"]
        );
        const filter = view[other] ? focusOf(other, all) : null;
        const stacks = filter?.parent
            ? this.keep("narrowed", [filter], () => new ShownStacks(all.samples, view, filter.members()))
            : all;
        const half = { focus: focusOf(own, stacks), zoomName: own };
        const zoomed = [half.focus, ...(filter ? [filter] : [])].filter((box) => box.parent);
        return { upper: isFlame ? half : null, lower: isFlame ? null : half, zoomed };
    }

    /**
     * @param {View} view
     * @param {ShownStacks} stacks
     */
    merged(view, stacks) {
        const id = this.keep("function", [view.function, stacks], () => {
            const named = profile.functions.findIndex((func) => keyOf(func) === view.function);
            return named > 0 ? named : hottestFunction(stacks, null, null);
        });
        /** @type {(kind: "callees" | "callers", zoomName: ZoomName, within: ShownStacks) => Half} */
        const half = (kind, zoomName, within) => {
            const name = within === stacks ? kind : `narrowed ${kind}`;
            const plant = (/** @type {ShownStacks} */ stacks) => Box.merged({ stacks, kind }, id);
            return { focus: this.follow(view, zoomName, this.keep(name, [within, id], () => plant(within)), plant), zoomName };
        };
        // The zoom of each half narrows the other.
        const narrowedBy = (/** @type {Half} */ { focus, zoomName }) =>
            focus.parent
                ? this.keep(`within ${zoomName}`, [focus], () => new ShownStacks(stacks.samples, view, focus.members()))
                : stacks;
        const upper = half("callees", "calleeZoom", narrowedBy(half("callers", "callerZoom", stacks)));
        const lower = half("callers", "callerZoom", narrowedBy(half("callees", "calleeZoom", stacks)));
        const zoomed = [upper.focus, lower.focus].filter((box) => box.parent);
        return { upper, lower, zoomed: zoomed.length ? zoomed : [upper.focus] };
    }
}

/**
 * @param {ShownStacks} stacks
 * @param {StackSet | null} set
 * @param {Matches | null} matches
 */
function hottestFunction(stacks, set, matches) {
    const weights = stacks.weighFunctions(set, stacks.shown)[matches ? "total" : "self"];
    let hottest = 0;
    for (let id = 1; id < weights.length; id++) {
        if (matches && !matches.functions[id]) continue;
        if (!hottest || weights[id] > weights[hottest]) hottest = id;
    }
    return hottest;
}
