// SPDX-License-Identifier: MIT
// Shorter forms of the names of functions, which in C++ and Rust run to thousands of letters.
"use strict";

/**
 * Control characters and direction overrides would hide or reorder the text around them.
 * @param {string} text
 */
function printable(text) {
    return text.replace(
        /[\0-\x08\n-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
        (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
}

// An operator's own signs, and an arrow, are no brackets.
const NAME_TOKENS = /\boperator\s*(?:<=>|<<=?|>>=?|->\*?|[<>]=?|\(\)|\b)|->|::|[<({>)}]/g;

// As Java and Python write a name. A compiler's suffix, as in "f.part.0" or "f.cold", is no scope.
const DOTTED_NAME = /^[\w$]+(\.(?!\d|cold\b)[\w$<>]+)+$/;

/**
 * Where each of a name's scopes starts, and last its own part.
 * @param {string} name
 */
function scopeStarts(name) {
    if (DOTTED_NAME.test(name)) return [0, ...[...name.matchAll(/\./g)].map(({ index = 0 }) => index + 1)];
    const starts = [0];
    let depth = 0;
    for (const { 0: token, index = 0 } of name.matchAll(NAME_TOKENS)) {
        if (token === "::" && !depth) starts.push(index + token.length);
        else if (token.length === 1) depth += "<({".includes(token) ? 1 : -1;
        else if (token !== "->" && !depth) break;
    }
    return starts;
}

/**
 * "sort<a::b>" for "std::vector<c::d>::sort<a::b>".
 * @param {string} name
 * @param {number} [kept] how many of the innermost scopes stay
 */
function withoutScopes(name, kept = 0) {
    return name.slice(scopeStarts(name).at(-1 - kept) ?? 0);
}

/**
 * "std::vector<…>::sort<…>" for the same name. Rust's "<Type as Trait>::method" keeps its type.
 * @param {string} name
 */
function withoutTemplateArguments(name) {
    let result = "";
    let start = 0;
    let depth = 0;
    for (const { 0: token, index = 0 } of name.matchAll(NAME_TOKENS)) {
        if (token === "<" && index > 0 && depth++ === 0) {
            result += name.slice(start, index);
            start = index;
        } else if (token === ">" && depth > 0 && --depth === 0) {
            result += "<…>";
            start = index + 1;
        }
    }
    return result + name.slice(start);
}

/** @type {Map<string, Set<string>> | undefined} the profile's names, without arguments, by their own part */
let namesakes;

/**
 * How many scopes it takes to tell a function from the profile's others.
 * @param {string} name
 */
function tellingScopes(name) {
    if (!namesakes) {
        namesakes = new Map();
        for (const func of profile.functions) {
            const plain = withoutTemplateArguments(func.name);
            const own = withoutScopes(plain);
            namesakes.set(own, (namesakes.get(own) ?? new Set()).add(plain));
        }
    }
    const plain = withoutTemplateArguments(name);
    const others = [...(namesakes.get(withoutScopes(plain)) ?? [])].filter((other) => other !== plain);
    const ends = scopeStarts(plain).reverse().map((start) => plain.slice(start));
    const isTelling = (/** @type {string} */ end, /** @type {number} */ kept) =>
        end === plain || !others.some((other) => other.endsWith(end) && withoutScopes(other, kept) === end);
    return ends.findIndex(isTelling);
}

/** @type {Map<string, string[]>} */
const knownForms = new Map();

/**
 * The forms to try where room is short, the most telling first.
 * @param {string} name
 */
function shorterNames(name) {
    let forms = knownForms.get(name);
    if (!forms) {
        const [plain, kept] = [withoutTemplateArguments(name), tellingScopes(name)];
        knownForms.set(name, (forms = [name, plain, withoutScopes(name, kept), withoutScopes(plain, kept)]));
    }
    return forms;
}

/** @param {string} name */
function shortestName(name) {
    return shorterNames(name)[3];
}

/**
 * Stands for a function in an address. It stays the same when the page is made again.
 * @param {Func} func
 */
function keyOf(func) {
    if (func.key) return func.key;
    const text = `${func.name}\n${func.kind === "jit" ? "" : func.module}\n${func.inlined}`;
    let hash = 0x811c9dc5; // FNV-1a
    for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x1000193);
    return (func.key = (hash >>> 0).toString(36));
}
