// SPDX-License-Identifier: MIT
// The numbers of the table of functions.
"use strict";

/**
 * @typedef {object} TableColumn
 * @property {string} key
 * @property {string} title
 * @property {"share" | "change" | "status"} kind
 * @property {Float64Array} values by function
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
    const columns = [...shares("", stacks.whole), ...(inSight ? shares(" here", shown.total[0]) : [])];
    if (!IS_DIFF) return columns;

    const { self, total, trends, order } = judgeChanges(stacks, weights);
    return [
        { ...column("Status", "status", trends), order },
        { ...column("Self change", "change", self.values), ...self },
        { ...column("Total change", "change", total.values), ...total },
        ...columns,
    ];
}
