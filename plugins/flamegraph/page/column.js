// SPDX-License-Identifier: MIT
// Reads what packed-graph.cpp writes.
"use strict";

/** @param {string} base64 */
function decode(base64) {
    if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return bytes;
}

/** @param {string} packed deflated, in base64 */
async function unpack(packed) {
    const stream = new Response(decode(packed)).body?.pipeThrough(new window.DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Column {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        this.bytes = bytes;
        this.at = 0;
        /** @type {number[][]} */
        this.seenInContext = [];
    }

    /**
     * @param {Record<string, unknown>} table whose members that are text are columns
     * @returns {Promise<Record<string, Column>>}
     */
    static async allOf(table) {
        const columns = Object.entries(table).flatMap(([name, packed]) =>
            typeof packed === "string" ? [unpack(packed).then((bytes) => [name, new Column(bytes)])] : [],
        );
        return Object.fromEntries(await Promise.all(columns));
    }

    next() {
        let byte = this.bytes[this.at++];
        if (byte < 0x80) return byte;
        let value = byte & 0x7f;
        for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
            byte = this.bytes[this.at++];
            value += (byte & 0x7f) * scale;
        }
        return value;
    }

    nextSigned() {
        const value = this.next();
        return value & 1 ? -(value + 1) / 2 : value / 2;
    }

    /** @param {number} context */
    nextInContext(context) {
        const rank = this.next();
        if (rank) return this.seenInContext[context][rank - 1];
        const value = this.next();
        (this.seenInContext[context] ??= []).push(value);
        return value;
    }
}
