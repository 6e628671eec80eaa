// SPDX-License-Identifier: MIT
"use strict";

const TOOLTIP_MARGIN = 8;

class Tooltip {
    constructor() {
        this.element = byId("tooltip");
        /** @type {unknown} */
        this.subject = null;
    }

    /**
     * Below its place if there is room, else above it.
     * @param {unknown} subject
     * @param {() => Node[]} describe is not called while the subject stays the same
     * @param {DOMRect} place
     * @param {number} x
     */
    show(subject, describe, place, x) {
        if (subject !== this.subject) this.element.replaceChildren(...describe());
        this.subject = subject;
        this.element.hidden = false;
        const { offsetWidth: width, offsetHeight: height } = this.element;
        const { clientWidth, clientHeight } = document.documentElement;
        const below = place.bottom + TOOLTIP_MARGIN;
        const top = below + height < clientHeight ? below : place.top - TOOLTIP_MARGIN - height;
        const left = Math.min(x + TOOLTIP_MARGIN, clientWidth - width - TOOLTIP_MARGIN);
        this.element.style.translate = `${Math.round(Math.max(left, 0))}px ${Math.round(Math.max(top, 0))}px`;
    }

    hide() {
        this.subject = null;
        this.element.hidden = true;
    }
}

const tooltip = new Tooltip();
