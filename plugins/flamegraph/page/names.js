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

/**
 * "sort<a::b>" for "std::vector<c::d>::sort<a::b>".
 * @param {string} name
 */
function withoutScopes(name) {
    let start = 0;
    let depth = 0;
    for (const { 0: token, index = 0 } of name.matchAll(NAME_TOKENS)) {
        if (token === "::") start = depth ? start : index + token.length;
        else if (token.length === 1) depth += "<({".includes(token) ? 1 : -1;
        else if (token !== "->" && !depth) break;
    }
    return name.slice(start);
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

/**
 * The forms to try where room is short, the most telling first.
 * @param {string} name
 */
function shorterNames(name) {
    return [name, withoutTemplateArguments(name), withoutScopes(name), shortestName(name)];
}

/** @param {string} name */
function shortestName(name) {
    return withoutScopes(withoutTemplateArguments(name));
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
