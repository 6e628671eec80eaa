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

const SEARCHING = "Searching…";
const LONGEST_SEARCH = 3000; // milliseconds

// A regex can take years, and only a worker can be stopped.
const REGEX_WORKER = `onmessage = ({ data: { pattern, names } }) =>
    postMessage(Uint8Array.from(names, (name) => +pattern.test(name)))`;

/**
 * `.*` at either end, or twice in a row, changes nothing but the time that a regex takes.
 * @param {string} source
 */
function withoutIdleWildcards(source) {
    const single = source.replace(/(?<!\\)(\.\*){2,}(?![?*+{])/g, ".*");
    return single.replace(/^\.\*(?![?*+{])|(?<!\\)\.\*$/g, "");
}

/** Finds the functions that a query means. */
class Finder {
    /** @param {() => void} onFound */
    constructor(onFound) {
        this.onFound = onFound;
        this.query = "";
        /** @type {Uint8Array | string} */
        this.found = "";
        this.stop = () => {};
    }

    /**
     * @param {string} query
     * @returns {Uint8Array | string} by function, or else why not
     */
    find(query) {
        if (query === this.query) return this.found;
        this.stop();
        this.query = query;
        return (this.found = query && this.start(query));
    }

    /**
     * A query is text if some name has it, as the page shows names, and else a regex. Letter case
     * counts if it has a capital.
     * @param {string} query
     */
    start(query) {
        const flags = /[A-Z]/.test(query.replace(/\\./g, "")) ? "" : "i";
        const names = profile.functions.map(({ name, kind }) => (kind === "thread" ? null : name));
        /** @type {(fits: (name: string) => boolean) => Uint8Array} */
        const matching = (fits) => Uint8Array.from(names, (name) => +(name !== null && fits(name)));
        const exact = query.slice(1, -1).replace(/\\(.)/g, "$1");
        if (exactQuery(exact) === query && names.includes(exact)) return matching((name) => name === exact);

        const text = query.replace(/…$/, "");
        const asText = new RegExp(quoteRegex(text), flags);
        const found = matching((name) => asText.test(text.includes("…") ? withoutTemplateArguments(name) : name));
        // As a regex, "[missing]" or "operator()" would find much that the reader didn't mean.
        const looksLikeName = /^\[[^\]]*\]$|\(\)/.test(query);
        if (found.includes(1) || looksLikeName || quoteRegex(query) === query) return found;
        let pattern;
        try {
            pattern = new RegExp(withoutIdleWildcards(query), flags);
        } catch {
            return "No such name, and no valid regex";
        }
        this.startWorker(pattern, names);
        return SEARCHING;
    }

    /**
     * @param {RegExp} pattern
     * @param {(string | null)[]} names
     */
    startWorker(pattern, names) {
        const script = URL.createObjectURL(new Blob([REGEX_WORKER], { type: "text/javascript" }));
        const worker = new Worker(script);
        const end = (/** @type {Uint8Array | string} */ found) => {
            this.stop();
            this.found = found;
            this.onFound();
        };
        const timer = setTimeout(end, LONGEST_SEARCH, "This regex takes too long");
        this.stop = () => {
            clearTimeout(timer);
            worker.terminate();
            URL.revokeObjectURL(script);
        };
        worker.onmessage = ({ data }) => end(Uint8Array.from(names, (name, id) => name !== null && data[id]));
        worker.onerror = () => end("A regex can't be run in this frame");
        worker.postMessage({ pattern, names });
    }
}

class Matches {
    /** @param {Uint8Array} functions */
    constructor(functions) {
        this.functions = functions;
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
