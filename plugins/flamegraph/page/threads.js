// SPDX-License-Identifier: MIT
// The threads that the menu and the lanes offer.
"use strict";

/**
 * One thread, or all of one name.
 * @typedef {object} ThreadChoice
 * @property {string} thread this and `tid` are as a View has them
 * @property {string} tid
 * @property {number[]} ids
 * @property {ThreadChoice[]} members
 * @property {number} busy its weight at all times, unless idle
 * @property {number} running
 */

/**
 * @param {Thread} thread
 * @param {View} view
 */
function isChosenThread({ comm, group, tid }, view) {
    return !view.thread || ((comm === view.thread || group === view.thread) && (!view.tid || `${tid}` === view.tid));
}

/** @param {Pick<View, "thread" | "tid">} choice */
function threadName({ thread, tid }) {
    return `${thread} ${tid}`.trim();
}

/**
 * @param {ThreadChoice} choice
 * @param {ArrayLike<number>} weights by thread
 */
function weightOfThreads({ ids }, weights) {
    return ids.reduce((sum, id) => sum + weights[id], 0);
}

/** @type {(a: ThreadChoice, b: ThreadChoice) => number} */
const busiestFirst = (a, b) => b.busy - a.busy || b.running - a.running || +a.tid - +b.tid;

/**
 * The threads that have samples of an event, by name. A diff offers only names, because ids differ
 * from one run to the next.
 * @param {number} event
 * @returns {ThreadChoice[]} a name that has one thread is that thread
 */
function threadGroups(event) {
    const { tallies, threads, cells } = profile;
    const [busy, running, isSampled] = [0, 0, 0].map(() => new Float64Array(threads.length));
    for (let tally = 0; tally < tallies.count; tally++) {
        if (tallies.event[tally] !== event) continue;
        const thread = tallies.thread[tally];
        const weight = cells.allWeight[tally];
        isSampled[thread] = 1;
        if (tallies.state[tally] !== IDLE) busy[thread] += weight;
        if (tallies.state[tally] === RUNNING) running[thread] += weight;
    }

    /** @type {ThreadChoice[]} */
    const groups = [];
    /** @type {Map<string, ThreadChoice>} */
    const known = new Map();
    /** @type {(list: ThreadChoice[], thread: string, tid: string, id: number) => ThreadChoice} */
    const join = (list, thread, tid, id) => {
        const key = `${tid} ${thread}`;
        const choice = known.get(key) ?? { thread, tid, ids: [], members: [], busy: 0, running: 0 };
        if (!known.has(key)) list.push(choice);
        known.set(key, choice);
        choice.ids.push(id);
        choice.busy += busy[id];
        choice.running += running[id];
        return choice;
    };
    threads.forEach(({ comm, group, tid }, id) => {
        if (!isSampled[id]) return;
        const { members } = join(groups, group, "", id);
        if (!IS_DIFF) join(members, comm, `${tid}`, id);
    });
    for (const { members } of groups) members.sort(busiestFirst);
    return groups.map((group) => (group.members.length === 1 ? group.members[0] : group)).sort(busiestFirst);
}
