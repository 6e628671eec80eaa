// SPDX-License-Identifier: MIT
// Numbers as text, and text as elements. Names from a recording only ever become text nodes.
"use strict";

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag such as "td", or "td.number" for one with a class
 * @param {...(Node | string)} children
 */
function element(tag, ...children) {
    const [name, className] = tag.split(".");
    const result = document.createElement(name);
    if (className) result.className = className;
    result.append(...children);
    return result;
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function linkButton(label, action) {
    const button = element("button.link", label);
    button.onclick = (event) => {
        event.stopPropagation();
        action();
    };
    return button;
}

/** @param {string} background */
function swatch(background) {
    const result = element("span.swatch");
    result.style.background = background;
    return result;
}

/**
 * Never rounds to none or to all.
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
    if (part === 0) return "0%";
    if (part === whole) return "100%";
    const share = (100 * part) / whole;
    return share < 0.1 ? "<0.1%" : `${Math.min(share, 99.9).toFixed(1)}%`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function signedPercent(part, whole) {
    const size = Math.abs((100 * part) / whole);
    const digits = size < 1000 ? size.toFixed(1) : size.toLocaleString("en", { notation: "compact" });
    return `${part > 0 ? "+" : part < 0 ? "−" : ""}${digits}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
    return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @type {Record<string, {step: number, names: string[]}>} */
const SCALES = {
    nanoseconds: { step: 1000, names: ["ns", "µs", "ms", "s"] },
    bytes: { step: 1024, names: ["bytes", "KiB", "MiB", "GiB", "TiB"] },
    count: { step: 1000, names: ["events", "K events", "M events", "G events", "T events"] },
};

/**
 * @param {number} weight
 * @param {string} unit
 */
function amount(weight, unit) {
    const { step, names } = SCALES[unit] ?? { step: 1, names: [unit] };
    let power = 0;
    while (power + 1 < names.length && weight >= step ** (power + 1)) power++;
    if (!weight && unit === "nanoseconds") return "0 s";
    const value = weight / step ** power;
    return `${value.toLocaleString("en", { maximumSignificantDigits: 3 })} ${names[power]}`;
}

/**
 * A time on the strip, with the digits that its slices need.
 * @param {number} nanoseconds
 * @param {number} duration of the strip, which gives the unit
 */
function instant(nanoseconds, duration) {
    const { step, names } = SCALES.nanoseconds;
    let power = 0;
    while (power + 1 < names.length && duration >= step ** (power + 1)) power++;
    return `${(nanoseconds / step ** power).toLocaleString("en")} ${names[power]}`;
}
