// SPDX-License-Identifier: MIT
"use strict";

const FIRST_ROWS = 50;
const MORE_ROWS = 200;
const LONGEST_FULL_NAME = 80;
const LEAST_LISTED_SHARE = 0.01;

/**
 * The focus finds a button again by its name, when the rows have been made anew.
 * @param {HTMLElement} button
 * @param {string} name
 */
function named(button, name) {
    button.setAttribute("name", name);
    return button;
}

/**
 * How a function spent its own time, the largest part first.
 * @param {Map<number, number>} spent
 */
function listSpent(spent) {
    const whole = [...spent.values()].reduce((sum, weight) => sum + weight, 0);
    const parts = [...spent].filter(([, weight]) => weight >= LEAST_LISTED_SHARE * whole).sort((a, b) => b[1] - a[1]);
    return parts.map(([activity, weight]) => {
        const { state, wait } = profile.activities[activity];
        const kind = wait ? profile.functions[wait].name.slice(1, -1) : "running";
        const share = parts.length > 1 ? ` ${Math.round((100 * weight) / whole)}%` : "";
        const words = state === IDLE ? `idle ${kind}` : kind;
        return element("span", swatch(`var(--${STATES[state].key})`), words, element("span.faint", `${share} `));
    });
}

/** The hottest functions of the stacks in sight, among those that a search matches. */
class HotFunctions {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.rowLimit = FIRST_ROWS;
    }

    /**
     * A sort is a column's key. Changes go by their size, or after "up." or "down." by their sign.
     * @param {TableColumn[]} columns
     */
    order(columns) {
        const [key, direction = ""] = this.page.view.sort.split(".").reverse();
        const column = columns.find((column) => column.key === key) ?? columns[0];
        return { column, sign: direction === "up" ? 1 : direction === "down" ? -1 : 0 };
    }

    show() {
        const { all, inSight, matches } = this.page.picture;
        const columns = this.page.model.keep("columns", [all, inSight], () => tableColumns(all, inSight));
        const { column, sign } = this.order(columns);
        const rank = (/** @type {number} */ id) => (sign ? sign * column.values[id] : Math.abs(column.values[id]));
        const ties = columns[IS_DIFF ? 2 : 1].values;
        const ids = [...profile.functions.keys()]
            .filter((id) => profile.functions[id].kind !== "thread" && (!matches || matches.functions[id]))
            .filter((id) => columns.some(({ values }) => values[id]))
            .sort(column.order ?? ((a, b) => rank(b) - rank(a) || Math.abs(ties[b]) - Math.abs(ties[a])));

        const scope = [
            (ids.length > this.rowLimit ? `${this.rowLimit} of ` : "") + counted(ids.length, "function"),
            inSight && "in the stacks shown here",
            matches && "that the search matches",
        ].filter(Boolean);
        const title = element("b", IS_DIFF ? "Largest changes" : all.samples.hasStates ? "Where the time went" : "Hottest functions");
        const heads = columns.map((each) => this.head(each, each === column ? sign : null));
        const focused = /** @type {HTMLButtonElement | null} */ (byId("functions").querySelector("button:focus"))?.name;
        byId("functions").style.setProperty("--columns", `${columns.length}`);
        byId("functions").replaceChildren(
            element("caption", title, element("span.faint", ` · ${scope.join(" ")}`)),
            element("thead", element("tr", ...heads, element("th", "Function"), element("th.module", "Module"))),
            element("tbody", ...ids.slice(0, this.rowLimit).map((id) => this.row(id, columns))),
        );
        const same = [...byId("functions").querySelectorAll("button")].find(({ name }) => name === focused);
        if (focused) (same ?? byId("graph")).focus({ preventScroll: true });
        byId("more").hidden = ids.length <= this.rowLimit;
    }

    showMore() {
        this.rowLimit += MORE_ROWS;
        this.show();
    }

    /**
     * @param {TableColumn} column
     * @param {number | null} sign null if the table is sorted by another
     */
    head({ key, title, kind, asTime }, sign) {
        const cell = element(`th.${kind}`, named(element("button", title), key));
        if (asTime) cell.classList.add("timed");
        const isBySize = kind === "change" && sign === 0;
        if (sign !== null) cell.setAttribute("aria-sort", isBySize ? "other" : sign < 0 ? "ascending" : "descending");
        if (kind === "change") cell.title = "Sort by what grew most, by what shrank most, or by either";
        const next = kind !== "change" || sign === -1 ? "" : sign === 1 ? "down." : "up.";
        cell.onclick = () => this.page.change({ sort: next + key });
        return cell;
    }

    /**
     * @param {TableColumn} column
     * @param {number} id
     */
    static cell({ kind, values, isNoise, asTime, spent }, id) {
        const value = values[id];
        const cell = element(`td.${kind}`);
        if (kind === "status") {
            const [trend] = Object.entries(TRENDS).find(([, rank]) => rank === value) ?? [];
            if (value) cell.append(element(`span.${trend}`, `${trend}`));
        } else if (kind === "change") {
            const isSlight = isNoise?.[id];
            cell.append((isSlight && value ? "~" : "") + signedPercent(value, 1));
            if (isSlight) cell.title = "Within sampling noise";
            cell.style.color = `var(--${isSlight ? "faint" : value > 0 ? "marked" : "mended"})`;
        } else if (spent) {
            cell.append(...listSpent(spent[id] ?? new Map()));
            cell.title = cell.textContent ?? "";
        } else {
            if (asTime) cell.classList.add("timed");
            cell.append(...(asTime ? [asTime(value), element("span.faint", ` ${percent(value, 1)}`)] : [percent(value, 1)]));
            cell.style.setProperty("--share", `${100 * value}%`);
        }
        return cell;
    }

    /**
     * Where room is short the scopes give way first, so that the function's own name stays.
     * @param {number} id
     */
    name(id) {
        const func = profile.functions[id];
        const shown = func.name.length > LONGEST_FULL_NAME ? withoutTemplateArguments(func.name) : func.name;
        const own = withoutScopes(shown);
        const scopes = element("span.scopes", shown.slice(0, shown.length - own.length));
        const button = named(element("button.name", scopes, element("span.own", own)), `function ${id}`);
        button.onpointermove = ({ clientX }) => {
            const isCut = [...button.children].some((part) => part.scrollWidth > part.clientWidth);
            if (isCut || shown !== func.name)
                tooltip.show(func, () => describeFunction(func), button.getBoundingClientRect(), clientX);
        };
        button.onpointerleave = () => tooltip.hide();
        const callers = named(linkButton("", () => this.page.showCallers(id)), `callers ${id}`);
        callers.classList.add("callers");
        callers.setAttribute("aria-label", "Callers and callees");
        return element("div.function", swatchOf(func), button, element("span.faint", func.inlined ? "inlined" : ""), callers);
    }

    /**
     * @param {number} id
     * @param {TableColumn[]} columns
     */
    row(id, columns) {
        const cells = columns.map((column) => HotFunctions.cell(column, id));
        const row = element("tr", ...cells, element("td", this.name(id)), element("td.module", profile.functions[id].module));
        row.onclick = () => this.page.pick(id);
        return row;
    }
}
