// SPDX-License-Identifier: MIT
"use strict";

const NO_ZOOM = { zoom: "", invertedZoom: "", calleeZoom: "", callerZoom: "" };

/** Holds the view, and keeps every part of the page in step with it. */
class Page {
    constructor() {
        this.view = viewInAddress();
        this.model = new Model(() => this.show(this.view, this.isTyping));
        this.picture = this.model.picture(this.view);
        this.isTyping = false;
        this.menus = new Menus(this);
        this.timeline = new Timeline(this);
        this.lanes = new Lanes(this);
        this.graph = new GraphPanes(this);
        this.table = new HotFunctions(this);
        this.health = RECORDINGS.map((recording) => new HealthCard(recording, (name) => this.highlight(name)));
        byId("health").append(...this.health.map((card) => card.element));
        this.show(this.view);
    }

    /**
     * @param {Partial<View>} changes
     * @param {"typing"} [how] the letters of one search make one step for Back
     */
    change(changes, how) {
        const view = { ...this.view, ...changes };
        putInAddress(view, !(how && this.isTyping));
        this.show(view, Boolean(how));
    }

    /**
     * @param {View} view
     * @param {boolean} [isTyping]
     */
    show(view, isTyping = false) {
        this.view = view;
        this.isTyping = isTyping;
        this.model.keep("theme", [isDark(view)], () => setTheme(isDark(view)));
        const picture = (this.picture = this.model.picture(view));
        this.menus.show(view, picture.all.samples);
        this.model.keep("summary", [picture.all], () => {
            byId("subtitle").textContent = describeSamples(picture.all);
            byId("headline").textContent = IS_DIFF ? describeGrowth(picture.all.samples) : "";
            for (const card of this.health) card.show(picture.all);
            showLegend(picture.all);
            showStates(picture.all.samples);
        });
        byId("zoom").textContent = describeZoom(picture);
        byId("reset").hidden = !this.isZoomed;
        byId("matched").textContent = describeMatches(picture);
        byId("matched").ariaBusy = `${picture.searchState === SEARCHING}`;
        byId("lacks").textContent = describeLacks(view, picture);
        byId("empty").replaceChildren(...describeEmptiness(this));
        byId("callers").replaceChildren(...listCallers(picture, (box) => this.graph.zoom(box)));
        this.table.show();
        this.draw();
    }

    draw() {
        this.lanes.show();
        this.timeline.show();
        this.graph.show();
    }

    get isZoomed() {
        return this.picture.zoomed.some((box) => box.parent);
    }

    resetZoom() {
        this.change(this.view.view === "callers" ? { calleeZoom: "", callerZoom: "" } : NO_ZOOM);
    }

    /** Undoes one choice, from the most fleeting to the most lasting. */
    escape() {
        if (this.view.search) this.change({ search: "" });
        else if (this.isZoomed) this.resetZoom();
        else if (this.view.view === "callers") this.change({ view: "flame" });
        else if (this.view.time) this.change({ time: "" });
        else this.change({ thread: "", tid: "" });
    }

    /**
     * @param {"view" | "stacks" | "widths" | "compare" | "idle"} name of a switch, which goes from its first
     *     position to its second, and from any other to its first
     */
    flip(name) {
        const [first, second = first] = SWITCH_POSITIONS[name];
        this.change({ [name]: this.view[name] === first ? second : first });
    }

    /**
     * @param {number} [id] by default of the function that is pointed at, zoomed to, searched for,
     *     was shown last, or is the hottest
     */
    showCallers(id) {
        const { all, inSight, matches, zoomed } = this.picture;
        const boxes = [...(this.graph.pointed ? [this.graph.pointed] : []), ...zoomed];
        id ??= boxes.find(({ func }) => profile.functions[func].kind !== "thread")?.func;
        if (!id && matches) id = hottestFunction(all, inSight, matches);
        if (!id && !this.view.function) id = hottestFunction(all, inSight, null);
        const key = id ? keyOf(profile.functions[id]) : this.view.function;
        const zooms = key === this.view.function ? {} : { calleeZoom: "", callerZoom: "" };
        this.change({ view: "callers", function: key, ...zooms });
        controls.scrollIntoView({ block: "nearest" });
    }

    /** @param {number} id of a function in the table */
    pick(id) {
        if (this.view.view === "callers") this.showCallers(id);
        else this.highlight(profile.functions[id].name);
    }

    /** @param {string} name the same again ends the search */
    highlight(name) {
        const query = exactQuery(name);
        this.change({ search: this.view.search === query ? "" : query });
        controls.scrollIntoView({ block: "nearest" });
        this.graph.revealMatch();
    }

    /** @param {boolean} isPrinting the canvas must be drawn as wide as the paper, and with all its rows */
    print(isPrinting) {
        document.body.classList.toggle("printing", isPrinting);
        this.draw();
    }

    nextState() {
        const { state } = SWITCH_POSITIONS;
        this.change({ state: state[(state.indexOf(this.view.state) + 1) % state.length] });
    }

    flipTheme() {
        this.change({ theme: isDark(this.view) ? "light" : "dark" });
    }
}
