// What is kept between visits. Storage may be blocked, full or damaged: the page goes on without.

import { DATA } from "./data.js";

// Pages that were written with other flags may share one storage, and must not share their games.
const PREFIX = `scc-1-${JSON.stringify([DATA.rules, DATA.setup])}`;

/** @type {Map<string, string>} What storage refused, which lasts only for this visit. */
const unsaved = new Map();

/**
 * @param {string} key
 * @param {unknown} value
 */
export function save(key, value) {
  const text = JSON.stringify(value);
  try {
    localStorage.setItem(`${PREFIX}-${key}`, text);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, text);
  }
}

/**
 * @template T
 * @param {string} key
 * @param {(saved: any) => T | undefined} read Returns nothing, or throws, if it is damaged.
 * @returns {T | undefined}
 */
export function load(key, read) {
  try {
    return read(JSON.parse(unsaved.get(key) ?? localStorage.getItem(`${PREFIX}-${key}`) ?? "null"));
  } catch {
    return undefined;
  }
}

/**
 * Call the listener whenever the page changes this key in another of the browser's tabs.
 * @param {string} key
 * @param {() => void} listener
 */
export function onChangeElsewhere(key, listener) {
  addEventListener("storage", (event) => event.key === `${PREFIX}-${key}` && listener());
}
