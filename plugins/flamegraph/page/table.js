// SPDX-License-Identifier: MIT
"use strict";

const MOST_ROWS = 50;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {boolean} isChange
 * @property {Float64Array} shares by function
 */

/**
 * Each function's weight in a box's stacks. A recursive function counts once in a stack.
 * @param {Box} box
 * @param {number} recording
 */
function weighFunctions({ stacks, members }, recording) {
    const { func } = profile.nodes;
    const self = new Float64Array(profile.functions.length);
    const total = new Float64Array(profile.functions.length);
    const lastStack = new Int32Array(profile.functions.length).fill(-1);
    for (const stack of members) {
        const weight = stacks.weights[recording][stack];
        if (!weight || !stacks.depthOf(stack)) continue;
        self[func[stacks.nodeAt(stack, stacks.leafRow(stack))]] += weight;
        for (let at = stacks.starts[stack]; at < stacks.starts[stack + 1]; at++) {
            const id = func[stacks.nodes[at]];
            if (lastStack[id] !== stack) total[id] += weight;
            lastStack[id] = stack;
        }
    }
    return { self, total };
}

/**
 * @param {Box} box
 * @returns {Column[]}
 */
function columnsOf(box) {
    const { stacks } = box;
    const weights = profile.health.map((_, recording) => weighFunctions(box, recording));
    /** @type {(title: string, part: "self" | "total") => Column} */
    const share = (title, part) => {
        const shares = weights[stacks.choice.shown][part].map((w) => w && w / stacks.total);
        return { title, isChange: false, shares };
    };
    /** @type {(title: string, part: "self" | "total") => Column} */
    const change = (title, part) => {
        const shares = weights[NEW][part].map((w, id) => stacks.change([w, weights[BASE][part][id]]));
        return { title, isChange: true, shares };
    };
    const changes = IS_DIFF ? [change("Self change", "self"), change("Total change", "total")] : [];
    return [...changes, share("Self", "self"), share("Total", "total")];
}

/** The hottest functions of the stacks that are zoomed to, among those that a search matches. */
class Table {
    /** @param {(name: string) => void} onPick */
    constructor(onPick) {
        this.onPick = onPick;
        this.sortedBy = 0;
        /** @type {Box | null} */
        this.focus = null;
        /** @type {Matches | null} */
        this.matches = null;
        /** @type {Column[]} */
        this.columns = [];
    }

    /**
     * @param {Box} focus
     * @param {Matches | null} matches
     */
    show(focus, matches) {
        if (focus !== this.focus) this.columns = columnsOf(focus);
        this.focus = focus;
        this.matches = matches;
        this.render();
    }

    render() {
        const { shares } = this.columns[this.sortedBy];
        const { shares: totals } = this.columns[this.columns.length - 1];
        const ids = [...profile.functions.keys()]
            .filter((id) => this.lists(id))
            .sort((a, b) => Math.abs(shares[b]) - Math.abs(shares[a]) || totals[b] - totals[a]);
        const some = ids.length > MOST_ROWS ? `${MOST_ROWS} of ` : "";
        const scope = [
            some + counted(ids.length, "function"),
            this.focus?.parent && "in the zoomed stacks",
            this.matches && "that the search matches",
        ].filter(Boolean);
        const title = element("b", IS_DIFF ? "Largest changes" : "Hottest functions");
        const heads = this.columns.map((_, column) => this.head(column));
        byId("functions").replaceChildren(
            element("caption", title, element("span.faint", ` · ${scope.join(" ")}`)),
            element(
                "thead",
                element("tr", ...heads, element("th", "Function"), element("th.module", "Module")),
            ),
            element("tbody", ...ids.slice(0, MOST_ROWS).map((id) => this.row(id))),
        );
    }

    /** @param {number} id */
    lists(id) {
        if (profile.functions[id].kind === "thread") return false;
        if (this.matches && !this.matches.functions[id]) return false;
        return this.columns.some(({ shares }) => shares[id]);
    }

    /** @param {number} column */
    head(column) {
        const cell = element("th.number", element("button", this.columns[column].title));
        if (column === this.sortedBy) cell.setAttribute("aria-sort", "descending");
        cell.onclick = () => {
            this.sortedBy = column;
            this.render();
            byId("functions").querySelectorAll("button")[column].focus();
        };
        return cell;
    }

    /** @param {number} id */
    row(id) {
        const func = profile.functions[id];
        const numbers = this.columns.map(({ isChange, shares: { [id]: share } }) => {
            const cell = element("td.number", (isChange ? signedPercent : percent)(share, 1));
            if (!isChange) cell.style.setProperty("--share", `${100 * share}%`);
            else if (share) cell.style.color = `var(--${share > 0 ? "marked" : "mended"})`;
            return cell;
        });
        const name = element("td", swatchOf(func), element("button", func.name));
        if (func.inlined) name.append(element("span.faint", " inlined"));
        name.title = func.name;
        const row = element("tr", ...numbers, name, element("td.module", func.module));
        row.onclick = () => this.onPick(func.name);
        return row;
    }
}
