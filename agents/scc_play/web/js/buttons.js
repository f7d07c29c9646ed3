// A row of buttons, which takes no press before the player has had a look, nor the second half of
// a double tap. A press that comes too early does nothing, and does not make the wait longer.

import { all, make } from "./dom.js";

/**
 * @typedef {object} Action
 * @property {string} label
 * @property {() => void} act
 * @property {string} [note] In small print, under the label.
 * @property {boolean} [isBest]
 * @property {boolean} [isQuiet]
 */

const GLANCE = 600; // milliseconds: longer than the gap in a double tap

// All rows share this, since a press on one can bring another under the finger.
let wasJustPressed = false;
let pressTimer = 0;

/** Note a press that changes the screen, so that no row takes another for a moment. */
export function notePress() {
  wasJustPressed = true;
  clearTimeout(pressTimer);
  pressTimer = setTimeout(() => {
    wasJustPressed = false;
  }, GLANCE);
}

/** Its buttons are in the order of the moves. They stay the same elements, so focus stays too. */
export class Buttons {
  /** @param {HTMLElement} root It has as many buttons as are ever offered. */
  constructor(root) {
    this.root = root;
    this.elements = all(root, "button");
    /** @type {Action[]} */
    this.actions = [];
    this.isWaiting = false;
    this.timer = 0;
    for (const [index, button] of this.elements.entries()) {
      button.addEventListener("click", () => this.press(index));
    }
  }

  /**
   * @param {Action[]} actions
   * @param {boolean} needsLook Whether they come with something that the player must see first.
   */
  offer(actions, needsLook = false) {
    this.relabel(actions);
    this.setWaiting(needsLook || wasJustPressed);
    if (this.isWaiting) this.timer = setTimeout(() => this.setWaiting(false), GLANCE);
  }

  /** @param {Action[]} actions */
  relabel(actions) {
    this.actions = actions;
    for (const [index, button] of this.elements.entries()) {
      const action = actions[index];
      if (!action && button === document.activeElement) this.elements[0].focus();
      button.hidden = !action;
      if (!action) continue;
      button.replaceChildren(make("span", action.label), " ", make("small", action.note ?? ""));
      button.classList.toggle("best", Boolean(action.isBest));
      button.classList.toggle("quiet", Boolean(action.isQuiet));
    }
  }

  /** Take no press until the next offer. */
  lock() {
    this.actions = [];
    this.setWaiting(true);
  }

  /** @param {number} index */
  press(index) {
    if (this.isWaiting || wasJustPressed || !this.actions[index]) return;
    notePress();
    this.actions[index].act();
  }

  /** @param {boolean} isWaiting */
  setWaiting(isWaiting) {
    clearTimeout(this.timer);
    this.isWaiting = isWaiting;
    for (const button of this.elements) button.setAttribute("aria-disabled", String(isWaiting));
  }

  focus() {
    this.elements[0].focus({ preventScroll: true });
  }
}
