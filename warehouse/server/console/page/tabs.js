// The tabs under the editor.

import { byId } from "./dom.js";

const tabs = [...document.querySelectorAll('[role="tab"]')];
const panelOf = (tab) => tab.getAttribute("aria-controls");
let isDetour = false;

export const currentTab = () => panelOf(tabs.find((tab) => tab.ariaSelected === "true"));

export function startTabs() {
  for (const [at, tab] of tabs.entries()) {
    tab.addEventListener("click", () => showTab(panelOf(tab)));
    tab.addEventListener("keydown", ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (!step) return;
      const next = tabs.at((at + step) % tabs.length);
      showTab(panelOf(next));
      next.focus();
    });
  }
  showTab("result");
}

/** Show the stages in place of a result that is not there yet. */
export function waitInStages() {
  if (currentTab() !== "result") return;
  showTab("stages");
  isDetour = true;
}

/** Go back to the result, unless the user has chosen a tab meanwhile. */
export function stopWaiting() {
  if (isDetour) showTab("result");
}

export function showTab(name) {
  isDetour = false;
  for (const tab of tabs) {
    const isShown = panelOf(tab) === name;
    tab.ariaSelected = isShown;
    tab.tabIndex = isShown ? 0 : -1;
    byId(panelOf(tab)).hidden = !isShown;
  }
}
