// What Python exported (see ../export.py), and the look-ups into it.

import { byId } from "./dom.js";

/**
 * @typedef {object} Hand How the dice lie after a throw.
 * @property {number} captured How many of ship, captain and crew are aboard.
 * @property {number} cargo 0 without a full crew.
 * @property {number} high The higher cargo die.
 * @property {number[]} moves The legal moves, while a roll is left.
 *
 * @typedef {object} Position What a player with a choice sees.
 * @property {number} hand An index into `DATA.hands`.
 * @property {number} rollsLeft
 * @property {number} point
 * @property {number} leaders
 * @property {number} before
 * @property {number} after
 *
 * @typedef {object} Lookup A number for each position and move, with repeats stored once.
 * @property {number[]} rows By situation.
 * @property {number[][][]} columns By rolls left less one, hand and move.
 * @property {number[][]} cells By row and column.
 *
 * @typedef {object} Character
 * @property {string} name
 * @property {string} style A key of `DATA.styles`.
 * @property {number[]} faceProbs
 *
 * @typedef {object} Data
 * @property {{throws: number, ties: string, start: string, ante: number, bankroll: number}} rules
 * @property {{pots: number[], players: number}} limits
 * @property {import("./night.js").Setup} setup
 * @property {number[]} crew The faces of ship, captain and crew.
 * @property {number[]} fairProbs
 * @property {Hand[]} hands
 * @property {Record<string, number>[]} results The hand, by dice captured and the others, sorted.
 * @property {string[]} situations Each is "point,leaders,before,after".
 * @property {Lookup} values Each move's chance of winning the pot.
 * @property {Record<string, Lookup>} styles Each move's chance of being played.
 * @property {Character[]} characters
 * @property {Record<string, number[][]>} closeCalls By players: situation, rolls, hand, weight.
 */

/** @type {Data} */
export const DATA = JSON.parse(byId("data").textContent ?? "");
export const [ROLL, KEEP, ROLL_LOW] = [0, 1, 2];
export const DICE = 5;

const SITUATIONS = new Map(DATA.situations.map((key, index) => [key, index]));

/**
 * The numbers for each move in a position.
 * @param {Lookup} table
 * @param {Position} position
 */
export function lookUp(table, { hand, rollsLeft, point, leaders, before, after }) {
  const situation = SITUATIONS.get([point, leaders, before, after].join());
  if (situation === undefined) throw new RangeError("no such position");
  const cells = table.cells[table.rows[situation]];
  return table.columns[rollsLeft - 1][hand].map((column) => cells[column]);
}

/**
 * The hand that these dice make, beside those that are captured already.
 * @param {number} captured
 * @param {number[]} faces
 */
export function handOf(captured, faces) {
  const hand = DATA.results[captured][[...faces].sort().join("")];
  if (hand === undefined) throw new RangeError("no such throw");
  return hand;
}

/**
 * A random index, in proportion to the weights. All chance in the game comes from here, and what
 * is certain takes none.
 * @param {number[]} weights
 */
export function draw(weights) {
  if (weights.filter(Boolean).length === 1) return weights.findIndex(Boolean);
  const [bits] = crypto.getRandomValues(new Uint32Array(1));
  let rest = (bits / 2 ** 32) * weights.reduce((sum, weight) => sum + weight);
  for (const [index, weight] of weights.entries()) {
    rest -= weight;
    if (rest < 0) return index;
  }
  return weights.length - 1;
}
