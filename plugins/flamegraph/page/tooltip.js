// SPDX-License-Identifier: MIT
"use strict";

const MOST_LINES = 4;
const TOOLTIP_MARGIN = 8;

/** @typedef {[term: string, ...details: (Node | string)[]]} Fact */

/**
 * @param {Box} box
 * @param {number} recording
 * @param {(stack: number) => boolean} [counts]
 * @returns {(Node | string)[]}
 */
function describeWeight(box, recording, counts) {
    const { weights, samples, totals, choice } = box.stacks;
    const weight = box.sum(weights[recording], counts);
    const details = [counted(box.sum(samples[recording], counts), "sample")];
    if (!profile.weighsSamples) details.unshift(amount(weight, profile.events[choice.event].unit));
    return [element("b", percent(weight, totals[recording])), ` · ${details.join(" · ")}`];
}

/**
 * @param {Box} box
 * @returns {Fact[]}
 */
function weightFacts(box) {
    const { stacks } = box;
    if (IS_DIFF)
        return [
            ["Base", ...describeWeight(box, BASE)],
            ["New", ...describeWeight(box, NEW)],
            ["Change", element("b", signedPercent(stacks.change(box.weights), 1)), " of the profile"],
        ];
    const isLeaf = (/** @type {number} */ stack) => stacks.leafRow(stack) === box.row;
    /** @type {Fact[]} */
    const facts = [["Total", ...describeWeight(box, NEW)]];
    if (box.members.some(isLeaf)) facts.push(["Self", ...describeWeight(box, NEW, isLeaf)]);
    return facts;
}

/**
 * @param {Box} box
 * @param {Set<number>} nodes
 * @returns {Fact[]}
 */
function repairFacts(box, nodes) {
    if (!box.added) return [];
    const notes = new Set([...nodes].map((node) => profile.notes[profile.nodes.note[node]]));
    const why = [...notes].filter(Boolean).join("; ");
    if (isMarker(profile.functions[box.func])) return [["Why", why]];
    return [["Inferred", element("b", percent(box.added, box.weight)), ` of this box: ${why}`]];
}

/**
 * @param {string} term
 * @param {[line: number, prefix: string][]} lines
 * @returns {Fact[]}
 */
function lineFacts(term, lines) {
    const rows = lines.slice(0, MOST_LINES).map(([id, prefix]) => {
        const { file, line, text } = profile.lines[id];
        const source = element("span.faint", text && `  ${text}`);
        return element("div.source", `${prefix}${file}:${line}`, source);
    });
    if (lines.length > rows.length)
        rows.push(element("div.faint", `and ${lines.length - rows.length} more`));
    return rows.length ? [[term, ...rows]] : [];
}

/**
 * Where the function itself was running, hottest first.
 * @param {Box} box
 * @returns {[number, string][]}
 */
function hotLines({ stacks, members, row }) {
    const { recording, line, weight } = profile.tallies;
    const ending = members.filter((stack) => stacks.leafRow(stack) === row);
    if (!ending.length) return [];
    const endsHere = new Uint8Array(stacks.count);
    for (const stack of ending) endsHere[stack] = 1;
    /** @type {Map<number, number>} */
    const weights = new Map();
    stacks.ofTally.forEach((stack, i) => {
        if (stack >= 0 && endsHere[stack] && line[i] && recording[i] === stacks.choice.shown)
            weights.set(line[i], (weights.get(line[i]) ?? 0) + weight[i]);
    });
    return [...weights]
        .sort((a, b) => b[1] - a[1])
        .map(([id, sum]) => [id, `${percent(sum, stacks.total).padStart(5)} `]);
}

/**
 * @param {Set<number>} nodes
 * @returns {[number, string][]}
 */
function callingLines(nodes) {
    const lines = new Set([...nodes].flatMap(callsOf));
    return [...lines]
        .sort((a, b) => profile.lines[a].line - profile.lines[b].line)
        .map((id) => [id, ""]);
}

/** @param {Box} box */
function describe(box) {
    const func = profile.functions[box.func];
    const { nodes } = box;
    const about = [func.module, KIND_LABELS[func.kind], func.inlined && "inlined"].filter(Boolean);
    const facts = [
        ...weightFacts(box),
        ...repairFacts(box, nodes),
        ...lineFacts("Hot lines", hotLines(box)),
        ...lineFacts(func.inlined ? "Inlined at" : "Called from", callingLines(nodes)),
    ].flatMap(([term, ...details]) => [element("dt", term), element("dd", ...details)]);
    return [element("h2", func.name), element("p.faint", about.join(" · ")), element("dl", ...facts)];
}

class Tooltip {
    constructor() {
        this.element = byId("tooltip");
        /** @type {Box | null} */
        this.box = null;
    }

    /**
     * Below the box if there is room, else above it.
     * @param {Box} box
     * @param {DOMRect} place
     * @param {number} x
     */
    show(box, place, x) {
        if (box !== this.box) this.element.replaceChildren(...describe(box));
        this.box = box;
        this.element.hidden = false;
        const { offsetWidth: width, offsetHeight: height } = this.element;
        const { clientWidth, clientHeight } = document.documentElement;
        const below = place.bottom + TOOLTIP_MARGIN;
        const top = below + height < clientHeight ? below : place.top - TOOLTIP_MARGIN - height;
        const left = Math.min(x + TOOLTIP_MARGIN, clientWidth - width - TOOLTIP_MARGIN);
        this.element.style.translate = `${Math.round(left)}px ${Math.round(Math.max(top, 0))}px`;
    }

    hide() {
        this.element.hidden = true;
    }
}
