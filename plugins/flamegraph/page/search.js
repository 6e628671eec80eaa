// SPDX-License-Identifier: MIT
// What a search finds.
"use strict";

/** @param {string} text */
function quoteRegex(text) {
    return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * The query that finds one name and no other.
 * @param {string} name
 */
function exactQuery(name) {
    return `^${quoteRegex(name)}$`;
}

class Matches {
    /**
     * A query is text if some name has it, as the page shows names, and else a regex. Letter case
     * counts if it has a capital.
     * @param {string} query
     */
    constructor(query) {
        const flags = /[A-Z]/.test(query.replace(/\\./g, "")) ? "" : "i";
        /** @type {(pattern: RegExp, isShortened?: boolean) => Uint8Array} */
        const matching = (pattern, isShortened) =>
            Uint8Array.from(profile.functions, ({ name, kind }) => {
                const shown = isShortened ? withoutTemplateArguments(name) : name;
                return +(kind !== "thread" && pattern.test(shown));
            });
        const text = query.replace(/…$/, "");
        this.functions = matching(new RegExp(quoteRegex(text), flags), text.includes("…"));
        // As a regex, "[missing]" or "operator()" would find much that the reader didn't mean.
        const looksLikeName = /^\[[^\]]*\]$|\(\)/.test(query);
        if (!this.functions.includes(1) && !looksLikeName && quoteRegex(query) !== query) {
            try {
                this.functions = matching(new RegExp(query, flags));
            } catch {
                // It is text that no name has.
            }
        }

        const { func, parent, count } = profile.nodes;
        /** @type {StackSet} */
        this.stacks = new Uint8Array(count);
        for (let node = 1; node < count; node++)
            this.stacks[node] = this.functions[func[node]] | this.stacks[parent[node]];
        /** By node: whether it or one below it matches. */
        this.leadsToMatch = new Uint8Array(count);
        for (let node = count - 1; node > 0; node--)
            this.leadsToMatch[parent[node]] |= this.leadsToMatch[node] |= this.functions[func[node]];
    }

    /**
     * Whether a box, or one that stands on it, matches.
     * @param {Box} box
     */
    isBeyond({ tree, nodes }) {
        const found = tree.kind === "callees" ? this.leadsToMatch : this.stacks;
        return nodes.some((node) => found[node]);
    }
}
