// A row of buttons, which cannot be pressed before the player has had a look.

import { all, make } from "./dom.js";

/**
 * @typedef {object} Action
 * @property {string} label
 * @property {() => void} act
 * @property {string} [note] In small print, under the label.
 * @property {boolean} [isBest]
 * @property {boolean} [isQuiet]
 */

export const GLANCE = 600; // milliseconds: longer than the gap in a double tap

/** Its buttons are in the order of the moves. They stay the same elements, so focus stays too. */
export class Buttons {
  /** @param {HTMLElement} root It has as many buttons as are ever offered. */
  constructor(root) {
    this.root = root;
    this.elements = all(root, "button");
    /** @type {Action[]} */
    this.actions = [];
    this.guard = 0;
    this.timer = 0;
    for (const [index, button] of this.elements.entries()) {
      button.addEventListener("click", () => this.press(index));
    }
  }

  /**
   * Offer these actions, once `guard` milliseconds have passed without a press.
   * @param {Action[]} actions
   */
  offer(actions, guard = 0) {
    this.relabel(actions);
    this.guard = guard;
    this.wait();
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

  /** For when they come back into view under a finger. */
  guardAgain() {
    if (this.actions.length) this.offer(this.actions, GLANCE);
  }

  /** Take no press until the next offer. */
  lock() {
    this.actions = [];
    this.guard = 0;
    clearTimeout(this.timer);
    this.setWaiting(true);
  }

  /** @param {number} index */
  press(index) {
    // Each early press starts the wait again, so that drumming on the button never gets through.
    if (this.guard) this.wait();
    else this.actions[index]?.act();
  }

  wait() {
    clearTimeout(this.timer);
    this.setWaiting(this.guard > 0);
    this.timer = setTimeout(() => {
      this.guard = 0;
      this.setWaiting(false);
    }, this.guard);
  }

  /** @param {boolean} isWaiting */
  setWaiting(isWaiting) {
    for (const button of this.elements) button.setAttribute("aria-disabled", String(isWaiting));
  }

  focus() {
    this.elements[0].focus({ preventScroll: true });
  }
}
