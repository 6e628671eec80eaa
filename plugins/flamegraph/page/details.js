// SPDX-License-Identifier: MIT
// What the tooltip says of a box.
"use strict";

const MOST_LINES = 4;
const LONG_NAME = 300;

/** @typedef {[term: string, ...details: (Node | string)[]]} Fact */

/**
 * @param {ShownStacks} stacks
 * @param {StackSet} set
 * @param {number} recording
 * @param {Box} focus of the box's pane
 * @returns {(Node | string)[]}
 */
function describeWeight(stacks, set, recording, focus) {
    const { samples } = stacks;
    const { count, weight } = stacks.measure(set, recording);
    const amounts = [samples.describe(weight), ...(header.weighsSamples ? [] : [counted(count, "sample")])];
    const facts = [element("b", percent(weight, samples.totals[recording])), ` · ${amounts.join(" · ")}`];
    const zoomed = focus.weights[recording];
    if (!zoomed || zoomed === samples.totals[recording] || weight > zoomed) return facts;
    const whole = focus.isFrame ? shortestName(focus.name) : "the zoomed stacks";
    return [...facts, element("div.clipped", element("b", percent(weight, zoomed)), ` of ${whole}`)];
}

/**
 * @param {Box} box
 * @param {StackSet} endingHere
 * @param {Box} focus
 * @returns {Fact[]}
 */
function weightFacts(box, endingHere, focus) {
    const { stacks, weights } = box;
    const members = box.members();
    if (IS_DIFF) {
        const status = !weights[BASE] ? ", all new" : !weights[NEW] ? ", all gone" : "";
        return [
            ["Base", ...describeWeight(stacks, members, BASE, focus)],
            ["New", ...describeWeight(stacks, members, NEW, focus)],
            ["Change", element("b", signedPercent(stacks.change(weights), 1)), ` of the profile${status}`],
        ];
    }
    /** @type {Fact[]} */
    const facts = [["Total", ...describeWeight(stacks, members, NEW, focus)]];
    if (stacks.measure(endingHere, NEW).weight)
        facts.push(["Self", ...describeWeight(stacks, endingHere, NEW, focus)]);
    if (stacks.samples.hasStates) facts.push(["Spent", element("ul", ...listStates(weighStates(stacks, members), stacks.samples))]);
    return facts;
}

/**
 * @param {ShownStacks} stacks
 * @param {StackSet} set
 */
function weighStates({ samples, leafOf, only }, set) {
    const { state, count } = profile.tallies;
    const weights = new Float64Array(STATES.length);
    for (let tally = 0; tally < count; tally++)
        if (set[leafOf[tally]] && (!only || only[leafOf[tally]])) weights[state[tally]] += samples.weights[tally];
    return weights;
}

/**
 * @param {Box} box
 * @param {Site[]} sites
 * @returns {Fact[]}
 */
function repairFacts(box, sites) {
    const why = (/** @type {boolean} */ dropped) => {
        const notes = sites.map(({ note }) => header.notes[note]).filter((note) => note.dropped === dropped);
        return [...new Set(notes.map((note) => note.why))].filter(Boolean).join("; ");
    };
    /** @type {(term: string, weight: number, why: string) => Fact[]} */
    const part = (term, weight, why) =>
        weight ? [[term, element("b", percent(weight, box.weight)), ` of this box: ${why}`]] : [];
    if (box.added && isMarker(profile.functions[box.func])) return [["Why", why(false)]];
    return [...part("Inferred", box.added, why(false)), ...part("Dropped", box.dropped, why(true))];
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
    if (lines.length > rows.length) rows.push(element("div.faint", `and ${lines.length - rows.length} more`));
    return rows.length ? [[term, ...rows]] : [];
}

/**
 * Where a function itself was running, hottest first.
 * @param {ShownStacks} stacks
 * @param {StackSet} endingHere
 * @returns {[number, string][]}
 */
function hotLines({ samples, leafOf, only, shown, whole }, endingHere) {
    const { recording, line, count } = profile.tallies;
    /** @type {Map<number, number>} */
    const weights = new Map();
    for (let tally = 0; tally < count; tally++) {
        const [leaf, weight] = [leafOf[tally], samples.weights[tally]];
        if (endingHere[leaf] && (!only || only[leaf]) && weight && line[tally] && recording[tally] === shown)
            weights.set(line[tally], (weights.get(line[tally]) ?? 0) + weight);
    }
    return [...weights].sort((a, b) => b[1] - a[1]).map(([id, sum]) => [id, `${percent(sum, whole).padStart(5)} `]);
}

/**
 * @param {Site[]} sites
 * @returns {[number, string][]}
 */
function callingLines(sites) {
    return [...new Set(sites.flatMap((site) => site.callingLines))]
        .sort((a, b) => profile.lines[a].line - profile.lines[b].line)
        .map((id) => [id, ""]);
}

/** @param {Func} func */
function describeFunction(func) {
    const about = [func.module, KIND_LABELS[func.kind], func.inlined && "inlined"].filter(Boolean);
    return [element(func.name.length > LONG_NAME ? "h2.long" : "h2", func.name), element("p.faint", about.join(" · "))];
}

/**
 * @param {Box} box
 * @param {Box} focus of its pane
 */
function describeBox(box, focus) {
    const func = profile.functions[box.func];
    const [sites, endingHere] = [[...box.sites], box.endingHere()];
    const facts = [
        ...weightFacts(box, endingHere, box.row > focus.row ? focus : Box.flame(box.stacks)),
        ...repairFacts(box, sites),
        ...lineFacts("Hot lines", hotLines(box.stacks, endingHere)),
        ...lineFacts(func.inlined ? "Inlined at" : "Called from", callingLines(sites)),
    ].flatMap(([term, ...details]) => [element("dt", term), element("dd", ...details)]);
    return [...describeFunction(func), element("dl", ...facts)];
}
