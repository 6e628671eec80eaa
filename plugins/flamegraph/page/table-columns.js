// SPDX-License-Identifier: MIT
// The numbers of the table of functions.
"use strict";

/**
 * @typedef {object} TableColumn
 * @property {string} key
 * @property {string} title
 * @property {"share" | "change" | "status"} kind
 * @property {Float64Array} values by function
 */

const STATUS = { new: 2, gone: 1, kept: 0 };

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

    /** @type {(part: "self" | "total") => Float64Array} */
    const changes = (part) => weights[NEW][part].map((weight, id) => stacks.change([weight, weights[BASE][part][id]]));
    const statuses = weights[NEW].total.map((now, id) => {
        const before = weights[BASE].total[id];
        return now && !before ? STATUS.new : before && !now ? STATUS.gone : STATUS.kept;
    });
    return [
        column("Self change", "change", changes("self")),
        column("Total change", "change", changes("total")),
        ...columns,
        column("Status", "status", statuses),
    ];
}
