// SPDX-License-Identifier: MIT
// The data that html.cpp and packed-graph.cpp write into the page.
"use strict";

/**
 * @typedef {object} Header
 * @property {string} title
 * @property {string[]} notices
 * @property {{losses: string[], remedies: string[]}[]} recordings the second is the base of a diff
 * @property {boolean} weighsSamples
 * @property {boolean} foldsRuntime only the recorded stacks have the C frames of the language's runtime
 * @property {boolean} hidesIdle at first
 * @property {{name: string, unit: string}[]} events
 * @property {Verdict[]} verdicts
 * @property {{why: string, dropped: boolean}[]} notes the first is for frames that repair left alone
 * @property {Names | string} names packed if they are many
 * @property {{count: number, siteCount: number}} nodes this and the next two also have columns
 * @property {{count: number}} tallies
 * @property {{duration: number, length: number, cellCount: number,
 *     scales: {unit: number, usualUnits: number}[]}} slices
 *
 * @typedef {object} Names
 * @property {Thread[]} threads
 * @property {Func[]} functions the first is the root's
 * @property {{file: string, line: number, text: string}[]} lines the first stands for no line
 * @property {Finding[]} findings
 * @property {{state: number, blocker: number, wait: number}[]} activities as in graph.h
 *
 * @typedef {{comm: string, group: string, tid: number}} Thread
 * @typedef {{name: string, module: string, kind: string, inlined: boolean, key?: string}} Func
 * @typedef {{key: string, label: string, meaning: string}} Verdict
 * @typedef {{verdict: string, why: string, module: string, culprit: string}} Finding
 * @typedef {{func: number, note: number, callingLines: number[]}} Site
 */

const NEW = 0;
const BASE = 1;

/** @type {Header} */
const header = JSON.parse(byId("profile").textContent ?? "");
const IS_DIFF = header.recordings.length > BASE;
const RECORDINGS = IS_DIFF ? [NEW, BASE] : [NEW];
const SLICE_COUNT = Math.floor(header.slices.duration / header.slices.length) + 1;

/** @type {Awaited<ReturnType<typeof readProfile>>} */
let profile;

/** @param {Func} func */
function isMarker(func) {
    return func.kind === "missing" || func.kind === "truncated" || func.kind === "unsampled";
}

/**
 * Such a tally has a weight, but its samples only stand for time that no real one covers.
 * @param {number} tally
 */
function isUnsampled(tally) {
    return profile.findings[profile.tallies.finding[tally]].verdict === "unsampled";
}

/** @param {Func} func */
function isWait(func) {
    return ["runnable", "disk", "asleep", "waker"].includes(func.kind);
}

async function readNames() {
    const { names: given } = header;
    /** @type {Names} */
    const names =
        typeof given === "string" ? JSON.parse(new TextDecoder().decode(await unpack(given))) : given;
    for (const list of Object.values(names))
        for (const item of /** @type {Record<string, unknown>[]} */ (list))
            for (const [member, value] of Object.entries(item))
                if (typeof value === "string") item[member] = printable(value);
    return names;
}

/**
 * @param {Column} column
 * @returns {Site[]}
 */
function readSites(column) {
    return Array.from({ length: header.nodes.siteCount }, () => ({
        func: column.next(),
        note: column.next(),
        callingLines: Array.from({ length: column.next() }, () => column.next()),
    }));
}

/**
 * The tree of all stacks, in preorder: the nodes below a node follow it, up to its `end`. The root
 * is node 0, and a stack is named by its leaf.
 * @param {Record<string, Column>} columns
 * @param {Site[]} sites
 * @param {number} functionCount
 */
function readNodes({ climbs, siteRanks }, sites, functionCount) {
    const { count } = header.nodes;
    const [parent, site, func] = [0, 0, 0].map(() => new Int32Array(count));
    const end = new Int32Array(count).fill(count);
    /** Whether the node's function is among its callers. */
    const recurs = new Uint8Array(count);
    const timesOnPath = new Int32Array(functionCount);
    let deepest = 0;
    for (let node = 1, depth = 0; node < count; node++) {
        let caller = node - 1;
        for (let climb = climbs.next(); climb > 0; climb--, depth--) {
            end[caller] = node;
            timesOnPath[func[caller]]--;
            caller = parent[caller];
        }
        parent[node] = caller;
        site[node] = siteRanks.nextInContext(site[caller]);
        func[node] = sites[site[node]].func;
        if (timesOnPath[func[node]]++) recurs[node] = 1;
        if (++depth > deepest) deepest = depth;
    }
    return { count, parent, site, func, end, recurs, deepest };
}

/**
 * A tally has the samples that agree in all but their time.
 * @param {Record<string, Column>} columns
 * @param {Int32Array} func by node
 * @param {Names} names
 */
function readTallies(columns, func, { findings, activities }) {
    const { count } = header.tallies;
    const list = () => new Int32Array(count);
    const [recording, event, thread, line, finding] = [list(), list(), list(), list(), list()];
    const [repaired, recorded, activity, state] = [list(), list(), list(), new Uint8Array(count)];
    const lastRecorded = new Int32Array(findings.length);
    let differs = false;
    for (let tally = 0, leaf = 0; tally < count; tally++) {
        recording[tally] = columns.recordings.next();
        event[tally] = columns.events.next();
        thread[tally] = columns.threads.next();
        leaf = (leaf + columns.repaired.nextSigned()) | 0;
        repaired[tally] = recorded[tally] = leaf;
        line[tally] = columns.lines.nextInContext(func[leaf]);
        if (activities.length > 1) {
            activity[tally] = columns.activities.nextInContext(func[leaf]);
            state[tally] = activities[activity[tally]].state;
        }
        const findingAndChange = columns.findings.nextInContext(func[leaf]);
        finding[tally] = findingAndChange >> 1;
        if (findingAndChange & 1) {
            recorded[tally] = lastRecorded[finding[tally]] += columns.recorded.nextSigned();
            differs = true;
        }
    }
    const hasRepairs = differs && !header.foldsRuntime;
    return { count, recording, event, thread, line, finding, activity, state, repaired, recorded, hasRepairs };
}

/**
 * The cells of tally i are from start[i] to start[i + 1], in order of time. cells.js reads them.
 * @param {Record<string, Column>} columns
 * @param {ReturnType<typeof readTallies>} tallies
 */
function readCells(columns, { count, recording, event }) {
    const { cellCount, scales } = header.slices;
    const start = new Int32Array(count + 1);
    const slice = new Uint16Array(cellCount);
    const [samples, weight] = [new Uint32Array(cellCount), new Float64Array(cellCount)];
    /** By tally, at all times. */
    const [allSamples, allWeight] = [new Float64Array(count), new Float64Array(count)];
    for (let tally = 0, cell = 0, first = 0; tally < count; tally++) {
        const { unit, usualUnits } = scales[recording[tally] * header.events.length + event[tally]];
        const end = (start[tally + 1] = cell + columns.counts.next());
        for (; cell < end; cell++) {
            if (cell === start[tally]) slice[cell] = first += columns.firsts.nextSigned();
            else slice[cell] = slice[cell - 1] + columns.steps.next();
            allSamples[tally] += samples[cell] = columns.samples.next();
            allWeight[tally] += weight[cell] = (samples[cell] * usualUnits + columns.weights.nextSigned()) * unit;
        }
    }
    return { start, slice, samples, weight, allSamples, allWeight };
}

async function readProfile() {
    const [nodeColumns, tallyColumns, cellColumns] = [header.nodes, header.tallies, header.slices].map(
        Column.allOf,
    );
    const names = await readNames();
    const sites = readSites((await nodeColumns).sites);
    const nodes = readNodes(await nodeColumns, sites, names.functions.length);
    const tallies = readTallies(await tallyColumns, nodes.func, names);
    return { ...names, sites, nodes, tallies, cells: readCells(await cellColumns, tallies) };
}
