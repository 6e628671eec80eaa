// SPDX-License-Identifier: MIT
// The controls above the graph.
"use strict";

const controls = /** @type {HTMLFormElement} */ (byId("controls"));
const eventMenu = /** @type {HTMLSelectElement} */ (byId("event"));
const threadMenu = /** @type {HTMLSelectElement} */ (byId("thread"));
const nativeSwitch = /** @type {HTMLInputElement} */ (byId("native"));
const idleSwitch = /** @type {HTMLInputElement} */ (byId("idle"));
const searchField = /** @type {HTMLInputElement} */ (byId("search"));

/**
 * The lines of the menu of threads, heaviest first, with their shares of the range.
 * @param {ThreadChoice[]} groups
 * @param {Samples} samples
 */
function threadLines(groups, { byThread }) {
    const whole = byThread.reduce((sum, weight) => sum + weight);
    /** @type {(choices: ThreadChoice[], indent: string) => {label: string, thread: string, tid: string}[]} */
    const lines = (choices, indent) =>
        choices
            .map((choice) => ({ ...choice, weight: weightOfThreads(choice, byThread) }))
            .sort((a, b) => b.weight - a.weight)
            .flatMap(({ thread, tid, members, weight }) => {
                const name = members.length ? `${thread}, ${members.length} threads` : threadName({ thread, tid });
                const label = IS_DIFF ? name : `${indent}${name} · ${percent(weight, whole)}`;
                return [{ label, thread, tid }, ...lines(members, "\u2003")];
            });
    return [{ label: "All threads", thread: "", tid: "" }, ...lines(groups, "")];
}

class Menus {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        /** @type {ReturnType<typeof threadLines>} */
        this.threads = [];
        eventMenu.append(...header.events.map(({ name }) => new Option(printable(name))));
        eventMenu.onchange = () => page.change({ event: header.events[eventMenu.selectedIndex].name });
        threadMenu.onchange = () => {
            const { thread, tid } = this.threads[threadMenu.selectedIndex];
            page.change({ thread, tid });
        };
        searchField.oninput = () => page.change({ search: searchField.value }, "typing");
        nativeSwitch.onchange = () => page.flip("stacks");
        idleSwitch.onchange = () => page.flip("idle");
        controls.onsubmit = (event) => event.preventDefault();
        for (const input of controls.querySelectorAll("input[type=radio]")) {
            const { name, value } = /** @type {HTMLInputElement} */ (input);
            input.addEventListener("change", () =>
                value === "callers" ? page.showCallers() : page.change({ [name]: value }),
            );
        }
    }

    /**
     * @param {View} view
     * @param {Samples} samples
     */
    show(view, samples) {
        for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (controls.querySelectorAll("[type=radio]")))
            input.checked = view[/** @type {keyof View} */ (input.name)] === input.value;
        nativeSwitch.checked = view.stacks === "native";
        idleSwitch.checked = view.idle === "hidden";
        document.body.classList.toggle("states", Boolean(samples.eventStates[RUNNING]) || (samples.hasStates && view.state !== "all"));
        document.body.classList.toggle("idle", Boolean(samples.eventStates[IDLE]));
        if (searchField.value !== view.search) searchField.value = view.search;
        eventMenu.selectedIndex = samples.event;
        this.page.model.keep("thread menu", [samples], () => this.showThreads(view, samples));
    }

    /**
     * @param {View} view
     * @param {Samples} samples
     */
    showThreads({ thread, tid }, samples) {
        this.threads = threadLines(this.page.model.threadGroups(samples.event), samples);
        // A name that has one thread in this event has no line of its own.
        let chosen = this.threads.findIndex((line) => line.thread === thread && (!thread || !tid || line.tid === tid));
        if (chosen < 0) chosen = this.threads.push({ label: printable(threadName({ thread, tid })), thread, tid }) - 1;
        threadMenu.replaceChildren();
        for (const { label } of this.threads) threadMenu.add(new Option(label));
        threadMenu.selectedIndex = chosen;
    }
}
