// How long the game lingers on each step, and the remembered switch for the quick pace.

import { inputs, onTap } from "./dom.js";
import { load, save } from "./storage.js";

// In milliseconds. At the quick pace the computers' turns are not shown at all.
const PERSON = { tumble: 700, settle: 100, score: 900 };
const COMPUTER = { tumble: 320, settle: 200, score: 500 };
const QUICK = { tumble: 200, settle: 50, score: 300 };
export const QUICK_TIE = 1200;

export function isQuick() {
  return inputs("quick")[0].checked;
}

/** @param {import("./night.js").Player} thrower */
export function paceOf({ character }) {
  return isQuick() ? QUICK : character ? COMPUTER : PERSON;
}

/** The switch is both in the setup and in the menu. */
export function initPace() {
  const show = (/** @type {unknown} */ quick) => {
    for (const box of inputs("quick")) box.checked = quick === true;
  };
  onTap("quick", ({ checked }) => {
    save("quick", checked);
    show(checked);
  });
  show(load("quick", (saved) => saved));
}
