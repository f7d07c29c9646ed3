// What Python exported (see ../export.py), and the look-ups into it.

import { byId } from "./dom.js";

/**
 * @typedef {object} Hand How the dice lie after a throw.
 * @property {number} captured How many of ship, captain and crew are aboard.
 * @property {number} cargo 0 without a full crew.
 * @property {number} high The higher cargo die.
 * @property {number[]} moves The legal moves, while a roll is left.
 *
 * @typedef {object} Situation All that a player sees but their own dice.
 * @property {number} point
 * @property {number} leaders
 * @property {number} before
 * @property {number} after
 * @property {number[]} [antes] How many more each player in the round can pay, in throwing order.
 *   Without it, nobody runs out.
 *
 * @typedef {Situation & {hand: number, rollsLeft: number}} Position `hand` indexes `DATA.hands`.
 * @typedef {number[][][]} ByMove A number for each of rolls left less one, hand and move.
 *
 * @typedef {object} Style How a computer plays.
 * @property {ByMove[]} plans Each move's probability.
 * @property {number[][]} planNumbers By the point's place in `DATA.scores`, and players to come.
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
 * @property {number[]} scores All that a turn can end in.
 * @property {number[]} fairProbs
 * @property {Hand[]} hands
 * @property {Record<string, number>[]} results The hand, by dice captured and the others, sorted.
 * @property {number[][][]} ways By move, hand and next hand: how many of five dice's throws do it.
 * @property {Record<number, number[]>} seatValues The best share of a pot, by players and seat.
 * @property {Record<string, Style>} styles
 * @property {Character[]} characters
 */

/** @type {Data} */
export const DATA = JSON.parse(byId("data").textContent ?? "");
export const [ROLL, KEEP, ROLL_LOW] = [0, 1, 2];
export const DICE = 5;

/**
 * The probability of each move, for a computer of this style.
 * @param {string} style
 * @param {{point: number, after: number}} situation
 */
export function planOf(style, { point, after }) {
  const { plans, planNumbers } = DATA.styles[style];
  return plans[planNumbers[DATA.scores.indexOf(point)][after]];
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
