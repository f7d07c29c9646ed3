// The size of the table, which every tab shows and which is remembered.

import { DATA } from "./data.js";
import { onTap } from "./dom.js";
import { load, save } from "./storage.js";

export const SIZES = Array.from({ length: DATA.limits.players - 1 }, (_, more) => 2 + more);
/** For the tabs that can show something before the player has given a size. */
export const USUAL_SIZE = DATA.setup.people.length + DATA.setup.computers.length;

/** @type {number | undefined} */
let givenSize = load("players", (saved) => SIZES.find((size) => size === saved));
/** @type {(() => void)[]} */
const sizeListeners = [];

/** The size that the player last gave, if any. */
export function tableSize() {
  return givenSize;
}

/** @param {number} size One that the page does not serve is ignored. */
export function setSize(size) {
  if (!SIZES.includes(size)) return;
  givenSize = size;
  save("players", size);
  for (const listener of sizeListeners) listener();
}

/**
 * Let a group of radio buttons set the size, and call the listener whenever any group sets it.
 * @param {string} name
 * @param {() => void} listener
 */
export function shareSize(name, listener) {
  onTap(name, ({ value }) => setSize(Number(value)));
  sizeListeners.push(listener);
}
