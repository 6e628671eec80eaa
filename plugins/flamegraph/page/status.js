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
function describeMatches({ all, matches, searchState, inSight }) {
    if (!matches) return searchState;
    const weigh = (/** @type {StackSet} */ set) => all.measure(set, all.shown).weight;
    const overall = `${percent(weigh(matches.stacks), all.whole)} matched`;
    if (!inSight) return overall;
    const both = inSight.map((isSeen, node) => isSeen & matches.stacks[node]);
    return `${overall}, ${percent(weigh(both), weigh(inSight))} here`;
}

/**
 * What a view asks for and the page can't show, as after a link from another page.
 * @param {View} view
 * @param {Picture} picture
 */
function describeLacks(view, { all: { samples }, upper, lower }) {
    const lacks = [];
    const event = printable(header.events[samples.event].name);
    if (view.event && view.event !== header.events[samples.event].name)
        lacks.push(`There is no event ${printable(view.event)}, so this is ${event}.`);
    if (!samples.hasThread.includes(true)) lacks.push(`There is no thread ${printable(threadName(view))}.`);
    if (view.time && !timeOf(samples.range) && !view.time.startsWith("0-"))
        lacks.push(`There is no time ${printable(view.time)} s, so this is all of it.`);
    for (const half of [upper, lower]) {
        const key = half && view[half.zoomName].split(".").at(-1);
        if (key && key !== half.focus.key) lacks.push("The zoom is to a function that this page lacks, so nothing is zoomed.");
    }
    return lacks.join(" ");
}

/**
 * Why the graph is empty, if it is, and the ways out.
 * @param {Page} page
 * @returns {(Node | string)[]}
 */
function describeEmptiness(page) {
    const { all, upper, lower, zoomed } = page.picture;
    if ((upper ?? lower)?.focus.weight) return [];
    const { view } = page;
    const { samples } = all;
    const time = timeOf(samples.range);
    const state = samples.hasStates && view.state !== "all";
    const idle = !samples.isShown[IDLE] && samples.byState[IDLE] && view.state !== "running";
    const thread = view.thread && `thread ${printable(threadName(view))}`;
    const zoom = all.whole && (zoomed.find((box) => !box.weight) ?? zoomed[0]);
    const scope = [
        zoom ? `The zoom to ${shortestName(zoom.name)} has no samples` : thread ? `The ${thread} has no samples` : "No samples",
        header.events.length > 1 && `of ${printable(header.events[samples.event].name)}`,
        zoom && thread && `in the ${thread}`,
        time && `in ${Timeline.describe(samples.range)}`,
        state && `while ${view.state}`,
        idle && "that are not idle",
    ];
    const ways = [
        zoom && page.isZoomed && linkButton("Reset zoom", () => page.resetZoom()),
        thread && linkButton("All threads", () => page.change({ thread: "", tid: "" })),
        time && linkButton("All the time", () => page.change({ time: "" })),
        state && linkButton("Running and waiting", () => page.change({ state: "all" })),
        idle && linkButton("Show idle", () => page.change({ idle: "shown" })),
    ];
    return [element("p", `${scope.filter(Boolean).join(" ")}.`), ...ways.flatMap((way) => way || [])];
}

/**
 * The next callers' shares, side by side. Boxes may be too narrow for their names.
 * @param {Picture} picture
 * @param {(box: Box) => void} onPick
 */
function listCallers({ all, upper, lower }, onPick) {
    const MOST_CALLERS = 12;
    if (!upper || !lower?.focus.children.length) return [];
    const callers = [...lower.focus.children].sort((a, b) => b.weight - a.weight);
    const items = callers.slice(0, MOST_CALLERS).map((box) => {
        const name = linkButton(shortestName(box.name), () => onPick(box));
        return element("span", element("b", percent(box.weight, all.whole)), " ", name);
    });
    if (callers.length > items.length) items.push(element("span.faint", `and ${callers.length - items.length} more`));
    return [element("span.faint", `Callers of ${shortestName(lower.focus.name)}`), ...items];
}
