// SPDX-License-Identifier: MIT
// What threads did with their time, where a recording says so.
"use strict";

/** As ThreadState in graph.h. A key names a colour too. */
const STATES = [
    { key: "activity", label: "Sampled" },
    { key: "running", label: "Running" },
    { key: "runnable", label: "Waiting for a CPU" },
    { key: "disk", label: "Asleep on disk" },
    { key: "asleep", label: "Asleep" },
    { key: "idle", label: "Idle" },
];
const NO_STATE = 0;
const RUNNING = 1;
const IDLE = 5;

/**
 * By state: whether the view shows it.
 * @param {View} view
 */
function shownStates(view) {
    return STATES.map((_, state) => {
        if (state === NO_STATE) return true;
        if (state === IDLE && view.idle === "hidden") return false;
        return view.state === "all" || (view.state === "running") === (state === RUNNING);
    });
}

/**
 * An item for each state that has weight.
 * @param {ArrayLike<number>} weights by state
 * @param {Samples} samples
 */
function listStates(weights, samples) {
    return STATES.flatMap(({ key, label }, state) => {
        if (state === NO_STATE || !weights[state]) return [];
        return [element("li", swatch(`var(--${key})`), `${label} `, element("b", samples.describe(weights[state])))];
    });
}

/**
 * The legend of the lanes, with the time of the chosen threads in the range.
 * @param {Samples} samples
 */
function showStates(samples) {
    const items = STATES.flatMap(({ key, label }, state) => {
        if (state === NO_STATE || !samples.eventStates[state]) return [];
        const time = element("b", samples.describe(samples.byState[state]));
        return [element(samples.isShown[state] ? "li" : "li.left-out", swatch(`var(--${key})`), `${label} `, time)];
    });
    byId("states").replaceChildren(...items);
}
