// SPDX-License-Identifier: MIT
// The controls above the graph, and the choice that they make.
"use strict";

const controls = /** @type {HTMLFormElement} */ (byId("controls"));
const eventMenu = /** @type {HTMLSelectElement} */ (byId("event"));
const threadMenu = /** @type {HTMLSelectElement} */ (byId("thread"));
const searchField = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {string} name of a switch with two positions */
function positionsOf(name) {
    return /** @type {RadioNodeList} */ (controls.elements.namedItem(name));
}

/** @param {string} name */
function flip(name) {
    const positions = /** @type {HTMLInputElement[]} */ ([...positionsOf(name)]);
    positions.find(({ checked }) => !checked)?.click();
}

/**
 * The threads that have samples of the chosen event, by name, heaviest first.
 * @returns {{comm: string, weight: number, threads: Map<number, number>}[]}
 */
function weighThreads() {
    const { event, thread, weight } = profile.tallies;
    /** @type {Map<string, ReturnType<typeof weighThreads>[0]>} */
    const groups = new Map();
    const chosen = eventMenu.selectedIndex;
    thread.forEach((id, tally) => {
        if (event[tally] !== chosen) return;
        const { comm } = profile.threads[id];
        const group = groups.get(comm) ?? { comm, weight: 0, threads: new Map() };
        group.weight += weight[tally];
        group.threads.set(id, (group.threads.get(id) ?? 0) + weight[tally]);
        groups.set(comm, group);
    });
    return [...groups.values()].sort((a, b) => b.weight - a.weight);
}

/** A diff offers only names, because thread ids differ from one run to the next. */
function fillThreadMenu() {
    const previous = threadMenu.value;
    const groups = weighThreads();
    const total = groups.reduce((sum, { weight }) => sum + weight, 0);
    /** @type {(label: string, weight: number, value: string) => void} */
    const add = (label, weight, value) => {
        const text = IS_DIFF ? label : `${label} · ${percent(weight, total)}`;
        threadMenu.add(new Option(text, value, false, value === previous));
    };
    threadMenu.replaceChildren(new Option("All threads", ""));
    for (const { comm, weight, threads } of groups) {
        const byName = IS_DIFF || threads.size > 1;
        if (byName) add(IS_DIFF ? comm : `${comm}, ${threads.size} threads`, weight, `comm ${comm}`);
        if (IS_DIFF) continue;
        for (const [id, weight] of [...threads].sort((a, b) => b[1] - a[1]))
            add(`${byName ? "\u2003" : ""}${comm} ${profile.threads[id].tid}`, weight, `id ${id}`);
    }
}

/** @returns {Choice} */
function readChoice() {
    const { value } = threadMenu;
    const hasThread = profile.threads.map(({ comm }, id) =>
        ["", `comm ${comm}`, `id ${id}`].includes(value),
    );
    return {
        event: eventMenu.selectedIndex,
        hasThread,
        repaired: positionsOf("stacks").value === "repaired",
        inverted: positionsOf("direction").value === "inverted",
        byShares: positionsOf("compare").value === "shares",
        shown: positionsOf("widths").value === "base" ? BASE : NEW,
    };
}
