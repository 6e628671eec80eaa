// SPDX-License-Identifier: MIT
// The lines of text that say what the graph shows.
"use strict";

/** @param {ShownStacks} stacks */
function describeSamples(stacks) {
    const { count, weight } = stacks.measure(null, stacks.shown);
    const amounts = header.weighsSamples ? [] : [stacks.samples.describe(weight)];
    return [counted(count, "sample"), ...amounts, counted(stacks.count, "stack")].join(" · ");
}

/** @param {Picture} picture */
function describeZoom({ all, zoomed, inSight }) {
    if (!inSight) return "";
    // The path from the root comes first, whichever view is shown.
    const inOrder = [...zoomed].sort((a, b) => +(b.tree.kind === "callees") - +(a.tree.kind === "callees"));
    const places = inOrder.map(({ name, tree, path }) => {
        const short = withoutTemplateArguments(name);
        if (tree.kind === "callees") return `in ${short}`;
        const [first, ...callers] = path.filter((box) => box.isFrame);
        const start = `${tree.kind === "inverted" ? "running" : "in"} ${withoutTemplateArguments(first.name)}`;
        return callers.length ? `${start} under ${short}` : start;
    });
    return `${percent(all.measure(inSight, all.shown).weight, all.whole)} ${places.join(", ")}`;
}

/** @param {Picture} picture */
function describeMatches({ all, matches, inSight }) {
    if (!matches) return "";
    const weigh = (/** @type {StackSet} */ set) => all.measure(set, all.shown).weight;
    const overall = `${percent(weigh(matches.stacks), all.whole)} matched`;
    if (!inSight) return overall;
    const both = inSight.map((isSeen, node) => isSeen & matches.stacks[node]);
    return `${overall}, ${percent(weigh(both), weigh(inSight))} here`;
}
