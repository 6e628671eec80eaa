// SPDX-License-Identifier: MIT
// The controls above the graph.
"use strict";

const controls = /** @type {HTMLFormElement} */ (byId("controls"));
const eventMenu = /** @type {HTMLSelectElement} */ (byId("event"));
const threadMenu = /** @type {HTMLSelectElement} */ (byId("thread"));
const nativeSwitch = /** @type {HTMLInputElement} */ (byId("native"));
const searchField = /** @type {HTMLInputElement} */ (byId("search"));

/** @typedef {{label: string, thread: string, tid: string}} ThreadChoice */

/**
 * The threads that have samples of an event, by name and then by id, heaviest first. A diff offers
 * only names, because ids differ from one run to the next.
 * @param {number} event
 * @returns {ThreadChoice[]}
 */
function threadChoices(event) {
    const { tallies, cells, threads } = profile;
    const [weights, isSampled] = [new Float64Array(threads.length), new Uint8Array(threads.length)];
    for (let tally = 0; tally < tallies.count; tally++) {
        if (tallies.event[tally] !== event) continue;
        isSampled[tallies.thread[tally]] = 1;
        for (let cell = cells.start[tally]; cell < cells.start[tally + 1]; cell++)
            weights[tallies.thread[tally]] += cells.weight[cell];
    }
    /** @type {Map<string, {weight: number, tids: Map<number, number>}>} */
    const groups = new Map();
    threads.forEach(({ comm, tid }, id) => {
        if (!isSampled[id]) return;
        const group = groups.get(comm) ?? { weight: 0, tids: new Map() };
        group.weight += weights[id];
        group.tids.set(tid, (group.tids.get(tid) ?? 0) + weights[id]);
        groups.set(comm, group);
    });

    const total = weights.reduce((sum, weight) => sum + weight);
    const choices = [{ label: "All threads", thread: "", tid: "" }];
    for (const [thread, { weight, tids }] of [...groups].sort((a, b) => b[1].weight - a[1].weight)) {
        /** @type {(label: string, weight: number, tid: string) => unknown} */
        const add = (label, weight, tid) => choices.push({ label: `${label} · ${percent(weight, total)}`, thread, tid });
        if (IS_DIFF) {
            choices.push({ label: thread, thread, tid: "" });
            continue;
        }
        if (tids.size > 1) add(`${thread}, ${tids.size} threads`, weight, "");
        for (const [tid, weight] of [...tids].sort((a, b) => b[1] - a[1]))
            add(`${tids.size > 1 ? "\u2003" : ""}${thread} ${tid}`, weight, `${tid}`);
    }
    return choices;
}

class Menus {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        /** @type {ThreadChoice[]} */
        this.threads = [];
        eventMenu.append(...header.events.map(({ name }) => new Option(printable(name))));
        eventMenu.onchange = () => page.change({ event: header.events[eventMenu.selectedIndex].name });
        threadMenu.onchange = () => {
            const { thread, tid } = this.threads[threadMenu.selectedIndex];
            page.change({ thread, tid });
        };
        searchField.oninput = () => page.change({ search: searchField.value }, "typing");
        nativeSwitch.onchange = () => page.flip("stacks");
        controls.onsubmit = (event) => event.preventDefault();
        for (const input of controls.querySelectorAll("input[type=radio]")) {
            const { name, value } = /** @type {HTMLInputElement} */ (input);
            input.addEventListener("change", () =>
                value === "callers" ? page.showCallers() : page.change({ [name]: value }),
            );
        }
    }

    /** @param {View} view */
    show(view) {
        for (const name of /** @type {(keyof View)[]} */ (Object.keys(SWITCH_POSITIONS)))
            /** @type {RadioNodeList} */ (controls.elements.namedItem(name)).value = view[name];
        nativeSwitch.checked = view.stacks === "native";
        if (searchField.value !== view.search) searchField.value = view.search;
        const event = (eventMenu.selectedIndex = eventOf(view));
        this.page.model.keep("threads", [event], () => {
            this.threads = threadChoices(event);
            threadMenu.replaceChildren();
            for (const { label } of this.threads) threadMenu.add(new Option(label));
        });
        // A name that has one thread in this event has no line of its own.
        const chosen = this.threads.findIndex(({ thread, tid }) => thread === view.thread && (!view.tid || tid === view.tid));
        threadMenu.selectedIndex = Math.max(chosen, 0);
    }
}
