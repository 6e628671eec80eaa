// SPDX-License-Identifier: MIT
// The numbers of the table of functions.
"use strict";

/**
 * @typedef {object} TableColumn
 * @property {string} key
 * @property {string} title
 * @property {"share" | "change" | "status" | "spent"} kind
 * @property {Float64Array} values by function
 * @property {(share: number) => string} [asTime]
 * @property {Map<number, number>[]} [spent] by function, as ShownStacks has them
 * @property {boolean[]} [isNoise] of a change
 * @property {(a: number, b: number) => number} [order] of two functions, unless their values give it
 */

/**
 * @param {ShownStacks} stacks
 * @param {StackSet | null} inSight
 * @returns {TableColumn[]}
 */
function tableColumns(stacks, inSight) {
    const weights = RECORDINGS.map((recording) => stacks.weighFunctions(inSight, recording));
    const shown = weights[stacks.shown];
    /** @type {(title: string, kind: TableColumn["kind"], values: Float64Array) => TableColumn} */
    const column = (title, kind, values) => ({ key: title.toLowerCase().replaceAll(" ", "-"), title, kind, values });
    /** @type {(suffix: string, whole: number) => TableColumn[]} */
    const shares = (suffix, whole) => [
        column(`Self${suffix}`, "share", shown.self.map((weight) => weight && weight / whole)),
        column(`Total${suffix}`, "share", shown.total.map((weight) => weight && weight / whole)),
    ];
    const { samples, whole } = stacks;
    const asTime = samples.isWallTime ? (/** @type {number} */ share) => samples.describe(Math.round(share * whole)) : undefined;
    /** @type {TableColumn[]} */
    const columns = [...shares("", whole).map((each) => ({ ...each, asTime })), ...(inSight ? shares(" here", shown.total[0]) : [])];
    if (samples.hasStates) {
        // It sorts by the time that a function waited.
        const running = profile.activities.findIndex(({ state }) => state === RUNNING);
        const waiting = shown.self.map((weight, id) => weight - (shown.spent[id]?.get(running) ?? 0));
        columns.push({ ...column("Spent", "spent", waiting), spent: shown.spent });
    }
    if (!IS_DIFF) return columns;

    const { self, total, trends, order } = judgeChanges(stacks, weights);
    return [
        { ...column("Status", "status", trends), order },
        { ...column("Self change", "change", self.values), ...self },
        { ...column("Total change", "change", total.values), ...total },
        ...columns,
    ];
}
