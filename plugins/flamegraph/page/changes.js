// SPDX-License-Identifier: MIT
// What a diff's changes amount to. The test, the order and the words are those of `perfplug report`.
"use strict";

const FALSE_ALARM_RATE = 0.01;
const TRENDS = { grew: 4, shrank: 3, new: 2, gone: 1, noise: 0 };

/** @param {Samples} samples */
function describeGrowth({ totals }) {
    if (!totals[BASE] || !totals[NEW]) return `The ${totals[BASE] ? "new recording" : "base"} has no samples here`;
    const growth = 100 * (totals[NEW] / totals[BASE] - 1);
    const size = Math.abs(growth).toFixed(Math.abs(growth) < 10 ? 1 : 0);
    return size === "0.0" ? "The whole did not change" : `The whole ${growth > 0 ? "grew" : "shrank"} ${size}%`;
}

/**
 * The complementary error function, by Laplace's continued fraction. That converges only from 1 on,
 * and below it all is noise anyway.
 * @param {number} x
 */
function erfc(x) {
    let fraction = x;
    for (let n = 40; n > 0; n--) fraction = x + n / 2 / fraction;
    return x < 1 ? 1 : Math.exp(-x * x) / Math.sqrt(Math.PI) / fraction;
}

/**
 * A G-test, with Bonferroni's correction.
 * @param {ShownStacks} stacks
 * @param {number} figures how many are compared
 * @returns {(weights: number[]) => boolean} whether chance explains the weights, by recording
 */
function noiseTest({ samples, byShares }, figures) {
    const { totals } = samples;
    const counts = RECORDINGS.map((recording) => samples.effectiveCount(recording));
    const scale = byShares ? 1 : totals[NEW] / totals[BASE];
    const inBase = counts[BASE] / (counts[BASE] + counts[NEW] / scale);
    const surprise = (/** @type {number[]} */ shares) => {
        const [now, before] = shares.map((share, recording) => share * counts[recording]);
        /** @type {(count: number, part: number) => number} */
        const term = (count, part) => (count > 0 ? 2 * count * Math.log(count / ((now + before) * part)) : 0);
        return term(before, inBase) + term(now, 1 - inBase);
    };
    return (weights) => {
        const shares = weights.map((weight, recording) => weight / totals[recording]);
        const g = surprise(shares) + (byShares ? surprise(shares.map((share) => 1 - share)) : 0);
        return !(erfc(Math.sqrt(Math.max(g, 0) / 2)) * figures <= FALSE_ALARM_RATE);
    };
}

/**
 * @param {ShownStacks} stacks
 * @param {{self: Float64Array, total: Float64Array}[]} weights by recording, then by function
 */
function judgeChanges(stacks, weights) {
    /** @type {(part: "self" | "total", id: number) => number[]} */
    const pair = (part, id) => weights.map((side) => side[part][id]);
    const rows = profile.functions.filter(({ kind }, id) => kind !== "thread" && pair("total", id).some(Boolean));
    const isNoise = noiseTest(stacks, 2 * rows.length);
    const [self, total] = /** @type {const} */ (["self", "total"]).map((part) => ({
        values: weights[NEW][part].map((_, id) => stacks.change(pair(part, id))),
        isNoise: profile.functions.map((_, id) => isNoise(pair(part, id))),
    }));
    // By self, unless only the total has really changed.
    const growthOf = (/** @type {number} */ id) => (self.isNoise[id] && !total.isNoise[id] ? total : self).values[id];
    const trends = self.values.map((_, id) => {
        const [now, before] = pair("total", id);
        if (self.isNoise[id] && total.isNoise[id]) return TRENDS.noise;
        return !before ? TRENDS.new : !now ? TRENDS.gone : growthOf(id) > 0 ? TRENDS.grew : TRENDS.shrank;
    });
    /** @type {(a: number, b: number) => number} */
    const order = (a, b) =>
        trends[b] - trends[a] || +self.isNoise[a] - +self.isNoise[b] || Math.abs(growthOf(b)) - Math.abs(growthOf(a));
    return { self, total, trends, order };
}
