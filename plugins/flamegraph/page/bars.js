// SPDX-License-Identifier: MIT
// Draws weights over time, for the strip and the lanes.
"use strict";

const FEWEST_BARS = 40;
const SAMPLES_IN_A_BAR = 4;

/** @typedef {{weights: Float64Array, colour: string, strength?: number}} Layer its weights are by slice */

/**
 * With few samples, bars of one slice would be a comb, unless samples are spread over their time.
 * @param {Samples} samples
 * @param {number} count of those that the bars show
 */
function slicesInBar({ isWallTime }, count) {
    const wanted = Math.ceil((SAMPLES_IN_A_BAR * SLICE_COUNT) / Math.max(count, 1));
    return isWallTime ? 1 : Math.min(wanted, Math.ceil(SLICE_COUNT / FEWEST_BARS));
}

/** @param {Float64Array[]} lists by slice */
function sumOfSlices(lists) {
    const sums = new Float64Array(SLICE_COUNT);
    for (const list of lists) for (let slice = 0; slice < SLICE_COUNT; slice++) sums[slice] += list[slice];
    return sums;
}

class Bars {
    /**
     * @param {CanvasRenderingContext2D} context
     * @param {number} width
     * @param {number} height
     * @param {number} slices in each bar
     */
    constructor(context, width, height, slices) {
        this.context = context;
        this.width = width;
        this.height = height;
        this.slices = slices;
        /** The weight of a bar of the full height. */
        this.full = 0;
    }

    /** @param {Float64Array} weights by slice */
    sums(weights) {
        const sums = new Float64Array(Math.ceil(SLICE_COUNT / this.slices));
        weights.forEach((weight, slice) => (sums[Math.floor(slice / this.slices)] += weight));
        return sums;
    }

    /** @param {Float64Array} weights by slice, for which there must be room */
    fit(weights) {
        this.full = Math.max(this.full, ...this.sums(weights));
    }

    /** @param {number} bar */
    left(bar) {
        return Math.round((bar * this.slices * this.width * devicePixelRatio) / SLICE_COUNT) / devicePixelRatio;
    }

    /**
     * Each layer stands on the one before.
     * @param {Layer[]} layers
     * @param {number} [noticeable] the least weight that gets a whole pixel, however tall the bars are
     */
    stack(layers, noticeable = 0) {
        const { context, height } = this;
        const tops = new Float64Array(SLICE_COUNT);
        for (const { weights, colour, strength = 1 } of layers) {
            context.beginPath();
            this.sums(weights).forEach((weight, bar) => {
                if (!weight) return;
                const tall = Math.min(Math.max((weight / this.full) * height, +(weight >= noticeable)), height - tops[bar]);
                context.rect(this.left(bar), height - (tops[bar] += tall), this.left(bar + 1) - this.left(bar), tall);
            });
            context.fillStyle = palette.colour(colour);
            context.globalAlpha = strength;
            context.fill();
        }
        context.globalAlpha = 1;
    }

    /** @param {Layer} layer */
    outline({ weights, colour }) {
        const { context, height } = this;
        context.beginPath();
        this.sums(weights).forEach((weight, bar) => {
            const y = height - (weight && (weight / this.full) * height);
            context.lineTo(this.left(bar), y);
            context.lineTo(this.left(bar + 1), y);
        });
        context.strokeStyle = palette.colour(colour);
        context.stroke();
    }
}
