// SPDX-License-Identifier: MIT
"use strict";

/**
 * Lists only what the profile has.
 * @param {ShownStacks} stacks
 */
function showLegend({ isRepaired }) {
    const { functions, sites } = profile;
    const kinds = new Set(functions.map(({ kind }) => kind));
    /** @type {HTMLElement[]} */
    const items = [];
    /** @type {(sample: HTMLElement, label: string) => unknown} */
    const add = (sample, label) => items.push(element("li", sample, label));
    /** @type {(...wanted: string[]) => void} */
    const addKinds = (...wanted) => {
        for (const kind of wanted) if (kinds.has(kind)) add(swatch(`var(--${kind})`), KIND_LABELS[kind]);
    };
    /** @type {(dropped: boolean, colour: string, label: string) => void} */
    const addStripes = (dropped, colour, label) => {
        const has = (/** @type {Site} */ { note, func }) =>
            note && header.notes[note].dropped === dropped && !isMarker(functions[func]);
        const stripes = `repeating-linear-gradient(${dropped ? 45 : 135}deg, var(--${colour}) 0 1.7px, #0000 0 4.2px)`;
        if (sites.some(has)) add(swatch(`${stripes}, var(--${IS_DIFF ? "unknown" : "user"})`), label);
    };

    if (IS_DIFF) {
        add(swatch("var(--more)"), "More than in the base");
        add(swatch("var(--same)"), "Same");
        add(swatch("var(--less)"), "Less");
    } else {
        addKinds("language", "user", "kernel", "jit", "bpf", "unknown", "runnable", "disk", "asleep", "waker");
        const inlined = functions.find((func) => func.inlined);
        if (inlined) add(swatchOf(inlined), "Inlined (faint)");
    }
    if (isRepaired) {
        addStripes(false, "hatch", "Inferred from the code");
        addKinds("missing", "truncated");
    } else {
        addStripes(true, "strike", "Dropped by repair");
    }
    addKinds("unsampled");
    byId("legend").replaceChildren(...items);
}
