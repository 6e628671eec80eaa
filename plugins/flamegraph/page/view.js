// SPDX-License-Identifier: MIT
// All that the reader has chosen, kept in the address: a reload, Back or a link shows the same.
"use strict";

/** A zoom is the keys of the functions from a pane's root on, with dots between them. */
const FIRST_VIEW = {
    /** flame, inverted or callers */
    view: "flame",
    stacks: "repaired",
    widths: "new",
    compare: "shares",
    /** all, running or waiting */
    state: "all",
    idle: header.hidesIdle ? "hidden" : "shown",
    event: "",
    /** A thread's name, or its group's. */
    thread: "",
    tid: "",
    /** "from-to", in seconds */
    time: "",
    search: "",
    sort: "",
    /** light or dark; by default as the system has it */
    theme: "",
    /** The key of the function whose callers and callees are shown. */
    function: "",
    zoom: "",
    invertedZoom: "",
    calleeZoom: "",
    callerZoom: "",
};

/**
 * @typedef {typeof FIRST_VIEW} View
 * @typedef {[from: number, to: number]} SliceRange `to` is the first slice after it
 */

/** @type {Record<string, string[]>} */
const SWITCH_POSITIONS = {
    view: ["flame", "inverted", "callers"],
    stacks: ["repaired", header.foldsRuntime ? "native" : "recorded"],
    widths: ["new", ...(IS_DIFF ? ["base"] : [])],
    compare: ["shares", "amounts"],
    state: ["all", "running", "waiting"],
    idle: ["shown", "hidden"],
};

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {View} view */
function isDark({ theme }) {
    return theme ? theme === "dark" : prefersDark.matches;
}

/** @returns {View} */
function viewInAddress() {
    const given = [...new URLSearchParams(location.hash.slice(1))].filter(
        ([name, value]) => Object.keys(FIRST_VIEW).includes(name) && (SWITCH_POSITIONS[name]?.includes(value) ?? true),
    );
    return { ...FIRST_VIEW, ...Object.fromEntries(given) };
}

/**
 * @param {View} view
 * @param {boolean} isNewStep for Back; otherwise the view replaces the last one
 */
function putInAddress(view, isNewStep) {
    const changed = Object.entries(view).filter(
        ([name, value]) => value !== FIRST_VIEW[/** @type {keyof View} */ (name)],
    );
    const hash = `${new URLSearchParams(changed)}`;
    if (hash === location.hash.slice(1)) return;
    const address = location.href.split("#")[0] + (hash && `#${hash}`);
    try {
        if (isNewStep) history.pushState(null, "", address);
        else history.replaceState(null, "", address);
    } catch {
        // A sandboxed frame, as in a bug tracker's preview, has no history. The page works without.
    }
}

/**
 * @param {View} view
 * @returns {SliceRange}
 */
function rangeOf({ time }) {
    const [from, to] = time.split("-").map((seconds) => Math.round((+seconds * 1e9) / header.slices.length));
    return from >= 0 && from < to && from < SLICE_COUNT ? [from, Math.min(to, SLICE_COUNT)] : [0, SLICE_COUNT];
}

/** @param {SliceRange} range */
function timeOf(range) {
    if (range[1] - range[0] >= SLICE_COUNT) return "";
    const seconds = (/** @type {number} */ slice) => ((slice * header.slices.length) / 1e9).toFixed(9);
    return range.map((slice) => seconds(slice).replace(/\.?0+$/, "")).join("-");
}
