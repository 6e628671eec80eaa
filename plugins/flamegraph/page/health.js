// SPDX-License-Identifier: MIT
// The summary of `perfplug health`, at the top of the page.
"use strict";

/**
 * @param {Cause} cause
 * @param {Health} health
 */
function causeRow({ verdict, samples, module, why, functions }, health) {
    const label = health.verdicts.find(({ key }) => key === verdict)?.label ?? "";
    const culprit = module ? [element("b", module), ": "] : [];
    return element(
        "tr",
        element("td", element("b", percent(samples, health.samples))),
        element("td", swatch(`var(--${verdict})`), label),
        element("td", ...culprit, why, element("div.faint", functions.map(withoutScopes).join(", "))),
    );
}

/**
 * @param {Health} health
 * @param {number} recording
 */
function healthCard(health, recording) {
    const meter = element("span.meter");
    const counts = health.verdicts.map(({ key, label, meaning, samples }) => {
        const part = element("span");
        part.style.cssText = `flex: ${samples}; background: var(--${key})`;
        if (samples) meter.append(part);
        const share = element("b", percent(samples, health.samples));
        const count = element("span", swatch(`var(--${key})`), share, ` ${label}`);
        count.title = `${counted(samples, "sample")}: ${meaning}`;
        return count;
    });
    const which = IS_DIFF ? (recording === BASE ? "Base: " : "New: ") : "";
    const trusted = percent(health.trusted, health.samples);
    const headline = element("b", `${which}${trusted} of the stacks can be trusted`);
    const advice = health.causes.length
        ? ["For the remedies, run ", element("code", "perfplug health"), "."]
        : ["Nothing is at fault."];
    const table = element("table", ...health.causes.map((cause) => causeRow(cause, health)));
    return element(
        "details.card",
        element("summary", headline, meter, ...counts),
        element("div.causes", table, element("p.faint", ...advice)),
    );
}
