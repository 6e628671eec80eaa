// SPDX-License-Identifier: MIT
// A tally's weight over time. A cell with samples lies in one slice. One without goes on with a
// sample that began earlier: it fills slice after slice, until its weight is used up.
"use strict";

/**
 * @param {number} tally
 * @param {SliceRange} range
 */
function weightIn(tally, [from, to]) {
    const { start, slice, samples, weight } = profile.cells;
    const { length } = header.slices;
    let sum = 0;
    for (let cell = start[tally]; cell < start[tally + 1] && slice[cell] < to; cell++) {
        const first = slice[cell];
        if (samples[cell]) sum += first >= from ? weight[cell] : 0;
        else sum += Math.max(Math.min(weight[cell], (to - first) * length) - Math.max(from - first, 0) * length, 0);
    }
    return sum;
}

/**
 * The samples that reach into a range.
 * @param {number} tally
 * @param {SliceRange} range
 */
function countIn(tally, [from, to]) {
    const { start, slice, samples, weight } = profile.cells;
    let count = 0;
    for (let cell = start[tally]; cell < start[tally + 1] && slice[cell] < to; cell++) {
        const first = slice[cell];
        if (samples[cell]) count += first >= from ? samples[cell] : 0;
        else if (first <= from && (from - first) * header.slices.length < weight[cell]) count++;
    }
    return count;
}

/**
 * @param {number} tally
 * @param {Float64Array} weights by slice
 */
function addToSlices(tally, weights) {
    const { start, slice, samples, weight } = profile.cells;
    const { length } = header.slices;
    for (let cell = start[tally]; cell < start[tally + 1]; cell++) {
        if (samples[cell]) weights[slice[cell]] += weight[cell];
        else
            for (let at = slice[cell], left = weight[cell]; left > 0 && at < SLICE_COUNT; left -= length)
                weights[at++] += Math.min(left, length);
    }
}
