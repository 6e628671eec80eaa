// SPDX-License-Identifier: MIT
"use strict";

/** @param {string} text */
function showNotice(text) {
    byId("notices").append(element("p.card", printable(text.replace(/^the /, "The ")) + "."));
}

async function start() {
    setTheme(isDark(viewInAddress()));
    document.title = byId("title").textContent = printable(header.title);
    document.body.classList.toggle("diff", IS_DIFF);
    document.body.classList.toggle("language", header.foldsRuntime);
    header.notices.forEach(showNotice);

    profile = await readProfile();
    document.body.classList.toggle("repair", profile.tallies.hasRepairs);
    const page = new Page();
    listenToKeys(page);
    listenToPointer(page);
    onpopstate = () => page.show(viewInAddress());
    prefersDark.onchange = () => page.show(page.view);
    onbeforeprint = () => page.print(true);
    onafterprint = () => page.print(false);
    onresize = () => page.draw();
}

start()
    .catch((error) => {
        showNotice(`This page could not be drawn (${error}). It needs Chrome 105, Firefox 121 or Safari 16.4`);
        throw error;
    })
    .finally(() => document.body.removeAttribute("aria-busy"));
