// SPDX-License-Identifier: MIT
// The summary of `perfplug health` at the top of the page, for the samples that are chosen.
"use strict";

const FIRST_CULPRITS = 4;

/** @type {Record<string, Verdict>} */
const VERDICTS_AS_RECORDED = {
    mended: { key: "wrong", label: "wrong", meaning: "wrong here, and right in the repaired stacks" },
    marked: { key: "marked", label: "broken", meaning: "broken, with no marker here to show where" },
};

/**
 * The stacks that one module spoiled in one way.
 * @typedef {{finding: Finding, samples: number, culprits: Map<string, number>}} Cause
 */

/**
 * @param {Samples} samples
 * @param {number} recording
 * @returns {Cause[]} the whole stacks too
 */
function causesOf({ counts }, recording) {
    const { tallies, findings } = profile;
    const byFinding = new Float64Array(findings.length);
    for (let tally = 0; tally < tallies.count; tally++)
        if (tallies.recording[tally] === recording) byFinding[tallies.finding[tally]] += counts[tally];
    /** @type {Map<string, Cause>} */
    const causes = new Map();
    findings.forEach((finding, id) => {
        if (!byFinding[id] || finding.verdict === "unsampled") return;
        const { verdict, why, module, culprit } = finding;
        const key = JSON.stringify([verdict, why, module]);
        const cause = causes.get(key) ?? { finding, samples: 0, culprits: new Map() };
        cause.samples += byFinding[id];
        if (culprit) cause.culprits.set(culprit, byFinding[id]);
        causes.set(key, cause);
    });
    return [...causes.values()].sort((a, b) => b.samples - a.samples);
}

/**
 * The weight of the time that no sample covers.
 * @param {Samples} samples
 * @param {number} recording
 */
function unsampledWeight({ weights }, recording) {
    const { tallies } = profile;
    let sum = 0;
    for (let tally = 0; tally < tallies.count; tally++)
        if (tallies.recording[tally] === recording && isUnsampled(tally)) sum += weights[tally];
    return sum;
}

class HealthCard {
    /**
     * @param {number} recording
     * @param {(name: string) => void} onPick
     */
    constructor(recording, onPick) {
        this.recording = recording;
        this.onPick = onPick;
        this.summary = element("summary");
        this.causes = element("div.causes");
        this.element = element("details.card", this.summary, this.causes);
        this.total = 0;
        this.isRepaired = true;
    }

    /** @param {string} key */
    verdict(key) {
        const verdict = /** @type {Verdict} */ (header.verdicts.find((each) => each.key === key));
        return (!this.isRepaired && VERDICTS_AS_RECORDED[key]) || verdict;
    }

    /** @param {ShownStacks} stacks */
    show({ samples, isRepaired }) {
        const causes = causesOf(samples, this.recording);
        /** @type {(...verdicts: string[]) => number} */
        const count = (...verdicts) =>
            causes.reduce((sum, cause) => sum + (verdicts.includes(cause.finding.verdict) ? cause.samples : 0), 0);
        this.isRepaired = isRepaired;
        this.total = count(...header.verdicts.map(({ key }) => key));

        const meter = element("span.meter");
        const shares = header.verdicts.map((verdict) => {
            const { key, label, meaning } = this.verdict(verdict.key);
            const samples = count(verdict.key);
            const part = element("span");
            part.style.cssText = `flex: ${samples}; background: var(--${key})`;
            if (samples) meter.append(part);
            const share = element("span", swatch(`var(--${key})`), element("b", percent(samples, this.total)), ` ${label}`);
            share.title = `${counted(samples, "sample")}: ${meaning}`;
            return share;
        });
        const which = IS_DIFF ? (this.recording === BASE ? "Base: " : "New: ") : "";
        const trusted = percent(isRepaired ? count("whole", "mended") : count("whole"), this.total);
        const verdict = `${trusted} of the ${isRepaired ? "" : "recorded "}stacks can be trusted`;
        const gaps = this.gaps(samples);
        this.summary.replaceChildren(element("b", which + (this.total ? verdict : "No samples")), meter, ...shares, ...gaps);

        const faults = causes.filter(({ finding }) => finding.verdict !== "whole");
        const table = element("table", ...faults.map((cause) => this.row(cause)));
        const advice = this.advice(faults.length > 0 || gaps.length > 0);
        this.causes.replaceChildren(element("div.list", table), ...advice);
    }

    /**
     * What has no stack at all, and so no part in the shares of the verdicts.
     * @param {Samples} samples
     */
    gaps(samples) {
        const gaps = [...header.recordings[this.recording].losses];
        const unsampled = unsampledWeight(samples, this.recording);
        if (unsampled) gaps.push(`${percent(unsampled, samples.totals[this.recording])} of the time is [unsampled]`);
        return gaps.map((gap) => element("b.gap", gap));
    }

    /**
     * The remedies of `perfplug health`, which are for the whole recording.
     * @param {boolean} hasFaults
     */
    advice(hasFaults) {
        const { remedies } = header.recordings[this.recording];
        if (!remedies.length)
            return [element("p.faint", hasFaults ? "No remedy would mend much of this." : "Nothing is at fault.")];
        const withCode = (/** @type {string} */ remedy) =>
            remedy.split("`").map((text, index) => (index % 2 ? element("code", text) : text));
        const items = remedies.map((remedy) => element("li", ...withCode(remedy)));
        return [element("p", element("b", "What to do")), element("ul.remedies", ...items)];
    }

    /** @param {Cause} cause */
    row({ finding: { verdict, module, why }, samples, culprits }) {
        const { key, label } = this.verdict(verdict);
        const names = [...culprits].sort((a, b) => b[1] - a[1]).map(([name]) => name);
        const list = element("div.culprits");
        const fill = (/** @type {number} */ most) => {
            const shown = names.slice(0, most);
            // Instances of one template differ only in their arguments.
            const labelOf = (/** @type {string} */ name) =>
                shown.some((other) => other !== name && shortestName(other) === shortestName(name))
                    ? withoutScopes(name, 1)
                    : shortestName(name);
            const buttons = shown.map((name) => linkButton(labelOf(name), () => this.onPick(name)));
            list.replaceChildren(...buttons);
            if (names.length > most) list.append(linkButton(`and ${names.length - most} more`, () => fill(names.length)));
        };
        fill(FIRST_CULPRITS);
        return element(
            "tr",
            element("td", element("b", percent(samples, this.total))),
            element("td", swatch(`var(--${key})`), label),
            element("td", ...(module ? [element("b", module), ": "] : []), why, list),
        );
    }
}
