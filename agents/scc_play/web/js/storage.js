// What is kept between visits. Storage may be blocked, full or damaged: the page goes on without.

import { DATA } from "./data.js";

// Pages that were written with other flags may share one storage, and must not share their games.
const PREFIX = `scc-1-${JSON.stringify([DATA.rules, DATA.setup])}`;

/**
 * @param {string} key
 * @param {unknown} value
 */
export function save(key, value) {
  try {
    localStorage.setItem(`${PREFIX}-${key}`, JSON.stringify(value));
  } catch {
    // Only a reload would notice.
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
    return read(JSON.parse(localStorage.getItem(`${PREFIX}-${key}`) ?? "null"));
  } catch {
    return undefined;
  }
}
