// SPDX-License-Identifier: MIT
"use strict";

/** Keeps the graph, the table and the tooltip in step with the controls, mouse and keys. */
class Page {
    constructor() {
        this.root = Box.root(new Stacks(readChoice()));
        /** The root before the last choice, so that a switch back is instant. */
        this.previous = this.root;
        this.graph = new Graph(this.root);
        this.table = new Table((name) => this.pick(name));
        this.tooltip = new Tooltip();
        /** The box that was last zoomed to: a switch there and back returns to it. */
        this.zoomed = this.root;
        /** @type {Box | null} */
        this.pointed = null;
        this.graph.reserve(this.root.stacks.deepest + 1);
        this.refresh(this.root);
        this.graph.scrollPastTrunk();
    }

    choose() {
        const choice = readChoice();
        const isBack = JSON.stringify(choice) === JSON.stringify(this.previous.stacks.choice);
        const root = isBack ? this.previous : Box.root(new Stacks(choice));
        [this.previous, this.root] = [this.root, root];
        if (choice.inverted !== this.zoomed.stacks.choice.inverted) this.zoomed = root;
        this.graph.reserve(root.stacks.deepest + 1);
        this.refresh(this.root.counterpart(this.zoomed));
    }

    /** @param {Box} focus */
    refresh(focus) {
        const { choice, weights, samples, count } = this.root.stacks;
        const facts = [
            counted(this.root.sum(samples[choice.shown]), "sample"),
            !profile.weighsSamples && amount(this.root.weight, profile.events[choice.event].unit),
            counted(IS_DIFF ? weights[choice.shown].filter(Boolean).length : count, "stack"),
        ];
        byId("subtitle").textContent = facts.filter(Boolean).join(" · ");
        this.findMatches();
        this.show(focus);
    }

    findMatches() {
        const query = searchField.value;
        this.graph.matches = query ? new Matches(query, this.root.stacks) : null;
    }

    /** @param {Box} focus */
    show(focus) {
        this.graph.show(focus);
        this.point(null);
        this.table.show(focus, this.graph.matches);
        const share = percent(focus.weight, this.root.weight);
        byId("zoom").textContent = focus.parent ? `${share} in ${focus.name}` : "";
        byId("reset").hidden = !focus.parent;
        byId("matched").textContent = this.describeMatches();
    }

    describeMatches() {
        const { matches, focus } = this.graph;
        if (!matches) return "";
        const { weights, choice } = focus.stacks;
        /** @type {(box: Box) => string} */
        const share = (box) =>
            percent(
                box.sum(weights[choice.shown], (stack) => matches.stacks[stack]),
                box.weight,
            );
        const how = matches.isPlainText ? " as plain text" : "";
        return `${share(this.root)} matched${how}${focus.parent ? `, ${share(focus)} here` : ""}`;
    }

    /** @param {Box} box */
    zoom(box) {
        this.zoomed = box;
        this.show(box);
    }

    /** @param {string} query */
    search(query) {
        searchField.value = query;
        this.findMatches();
        this.show(this.graph.focus);
    }

    /** @param {string} name of a function in the table; picking it again ends the search */
    pick(name) {
        const query = `^${Matches.quote(name)}$`;
        this.search(searchField.value === query ? "" : query);
        controls.scrollIntoView({ block: "nearest" });
    }

    /**
     * @param {Box | null} box
     * @param {number} [x] of the mouse
     */
    point(box, x) {
        const place = this.graph.outline(box);
        this.pointed = place && box;
        if (box && place) this.tooltip.show(box, place, x ?? place.left);
        else this.tooltip.hide();
    }

    /**
     * @param {number} across -1 is left
     * @param {number} down -1 is up
     */
    move(across, down) {
        const from = this.pointed ?? this.graph.focus;
        let to;
        if (across) {
            const row = this.graph.boxesOf(from.row);
            to = row[row.indexOf(from) + across];
        } else if (down > 0 === this.graph.growsDown) {
            const children = this.graph.boxesOf(from.row + 1).filter((box) => box.parent === from);
            to = children.sort((a, b) => b.weight - a.weight)[0];
        } else {
            to = from.parent;
        }
        this.graph.reveal((to ?? from).row);
        this.point(to ?? from);
    }

    /** @param {Box | null} box */
    zoomByKey(box) {
        if (!box) return;
        this.zoom(box);
        this.point(box);
    }

    /** @param {boolean} dark */
    setTheme(dark) {
        document.documentElement.classList.toggle("dark", dark);
        this.graph.palette = new Palette();
        this.graph.draw();
    }

    flipTheme() {
        this.setTheme(!document.documentElement.classList.contains("dark"));
    }
}

/** @param {Page} page */
function listenToKeys(page) {
    /** @type {Record<string, () => void>} */
    const anywhere = {
        "/": () => searchField.select(),
        r: () => flip("stacks"),
        i: () => flip("direction"),
        t: () => page.flipTheme(),
        Escape: () => (searchField.value ? page.search("") : page.zoom(page.root)),
        ...(IS_DIFF && { b: () => flip("widths"), a: () => flip("compare") }),
    };
    /** @type {Record<string, () => void>} */
    const inGraph = {
        ArrowLeft: () => page.move(-1, 0),
        ArrowRight: () => page.move(1, 0),
        ArrowUp: () => page.move(0, -1),
        ArrowDown: () => page.move(0, 1),
        Enter: () => page.zoomByKey(page.pointed),
        Backspace: () => page.zoomByKey(page.graph.focus.parent),
        ...anywhere,
    };
    /** @type {Record<string, () => void>} */
    const inSearch = {
        Enter: () => page.graph.pane.focus(),
        Escape: () => {
            page.search("");
            page.graph.pane.focus();
        },
    };
    document.addEventListener("keydown", (event) => {
        const { target, key, ctrlKey, altKey, metaKey } = event;
        if (ctrlKey || altKey || metaKey || target instanceof HTMLSelectElement) return;
        const onGraph = target === page.graph.pane || target === document.body;
        const action = (target === searchField ? inSearch : onGraph ? inGraph : anywhere)[key];
        if (!action) return;
        event.preventDefault();
        action();
    });
}

/** @param {Page} page */
function listenToMouse(page) {
    const { graph } = page;
    graph.canvas.onmousemove = (event) => {
        page.point(graph.boxAt(event), event.clientX);
        graph.canvas.style.cursor = page.pointed ? "pointer" : "";
    };
    graph.canvas.onmouseleave = () => page.point(null);
    graph.canvas.onclick = (event) => {
        const box = graph.boxAt(event);
        if (box) page.zoom(box);
    };
    document.addEventListener("wheel", () => page.point(null), { passive: true });
    byId("reset").onclick = () => page.zoom(page.root);
    byId("theme").onclick = () => page.flipTheme();
}

function start() {
    document.title = byId("title").textContent = profile.title;
    document.body.classList.toggle("diff", IS_DIFF);
    const { repaired, recorded } = profile.tallies;
    const hasRepairs = repaired.some((leaf, tally) => leaf !== recorded[tally]);
    document.body.classList.toggle("repair", hasRepairs);
    byId("health").append(...profile.health.map(healthCard));
    eventMenu.append(...profile.events.map(({ name }) => new Option(name)));
    fillThreadMenu();
    showLegend();

    const page = new Page();
    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    page.setTheme(prefersDark.matches);
    prefersDark.onchange = () => page.setTheme(prefersDark.matches);
    controls.oninput = ({ target }) => {
        if (target === eventMenu) fillThreadMenu();
        if (target === searchField) page.search(searchField.value);
        else page.choose();
    };
    new ResizeObserver(() => page.graph.show(page.graph.focus)).observe(page.graph.pane);
    listenToKeys(page);
    listenToMouse(page);
}

start();
