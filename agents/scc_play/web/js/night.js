// A night of pots, as a generator of steps. It draws no dice and touches no screen: some steps ask
// for an answer, so a night is its setup and its answers. The tests hold it to the Python game.

import { DATA, DICE, handOf, KEEP, ROLL_LOW } from "./data.js";

/**
 * @typedef {object} Setup
 * @property {string[]} people
 * @property {string[]} computers The characters' names.
 * @property {number} pots
 * @property {boolean} lucky Whether the characters' luck counts.
 *
 * @typedef {object} Player
 * @property {string} name
 * @property {import("./data.js").Character} [character] None for a person.
 * @property {number} chips
 * @property {number} potsWon
 * @property {Choice[]} choices
 *
 * @typedef {object} Choice
 * @property {Position} position
 * @property {number} move
 * @property {number} potNumber
 * @property {number} pot
 * @property {boolean} isPlayoff
 *
 * @typedef {object} Turn Each die keeps its index through a turn.
 * @property {number[]} faces
 * @property {number[]} aboard The dice that are ship, captain and crew.
 * @property {number[]} thrown The dice of the latest throw, or of the one that is asked for.
 * @property {number} hand
 * @property {number} rollsLeft
 *
 * @typedef {object} Night
 * @property {Setup} setup
 * @property {Player[]} players
 * @property {number} potNumber
 * @property {number} pot The chips in it.
 * @property {boolean} isPlayoff
 * @property {Player[]} order Of the round.
 * @property {Turn[]} turns Those of the round that are finished.
 * @property {Player[]} best Of the round once it is over, and then the pot's winners.
 * @property {number} paid The chips of the last pot to be won.
 * @property {Player} thrower
 * @property {Turn} turn
 *
 * @typedef {import("./data.js").Position} Position
 * @typedef {"round" | "throw" | "thrown" | "choose" | "scored" | "tied" | "paid"} Step
 *   "throw" asks for faces and "choose" for a move. The others tell what has happened.
 */

/**
 * @param {Setup} setup
 * @returns {Night}
 */
export function newNight(setup) {
  const computers = DATA.characters.filter(({ name }) => setup.computers.includes(name));
  const players = [
    ...setup.people.map((name) => ({ name })),
    ...computers.map((character) => ({ name: character.name, character })),
  ].map((player) => ({ ...player, chips: DATA.rules.bankroll, potsWon: 0, choices: [] }));
  const round = { order: [], turns: [], best: [], thrower: players[0], turn: newTurn() };
  return { setup, players, potNumber: 0, pot: 0, paid: 0, isPlayoff: false, ...round };
}

/** @returns {Turn} */
function newTurn() {
  const thrown = [...Array(DICE).keys()];
  return { faces: [], aboard: [], thrown, hand: 0, rollsLeft: DATA.rules.throws };
}

/** @param {Player} player */
export function canPay(player) {
  return player.chips >= DATA.rules.ante;
}

/** @param {Night} night */
export function isLastPot({ potNumber, setup, players }) {
  return potNumber === setup.pots || players.filter(canPay).length < 2;
}

/**
 * The point, and those who hold it. Busts hold nothing.
 * @param {Night} night
 */
export function standing({ order, turns }) {
  const scores = turns.map(cargoOf);
  const point = Math.max(0, ...scores);
  return { point, leaders: order.filter((_, place) => point && scores[place] === point) };
}

/**
 * Those who came first in a finished round. If all went bust, all are level.
 * @param {Night} night
 */
export function firstPlaced(night) {
  const { leaders } = standing(night);
  return leaders.length ? leaders : night.order;
}

/**
 * @param {Night} night
 * @returns {Position}
 */
export function positionOf(night) {
  const { point, leaders } = standing(night);
  const { hand, rollsLeft } = night.turn;
  const before = night.turns.length;
  const after = night.order.length - before - 1;
  const antes = night.order.map(({ chips }) => Math.floor(chips / DATA.rules.ante));
  return { hand, rollsLeft, point, leaders: leaders.length, before, after, antes };
}

/**
 * @param {Night} night
 * @returns {Generator<Step, void, any>}
 */
export function* playNight(night) {
  const { players } = night;
  let starter = 0;
  while (!isLastPot(night)) {
    night.potNumber += 1;
    night.isPlayoff = false;
    const order = [...players.slice(starter), ...players.slice(0, starter)].filter(canPay);
    payOut(night, yield* playPot(night, order));
    for (const winner of night.best) winner.potsWon += 1;
    yield "paid";
    const next = players.indexOf(order[0]) + 1;
    starter = DATA.rules.start === "winner" ? players.indexOf(night.best[0]) : next;
  }
}

/**
 * Who would share the pot if the night ended now: those who tied for it, or else all in the round.
 * @param {Night} night
 */
export function claimants({ best, order }) {
  return best.length ? best : order;
}

/**
 * End the night at once.
 * @param {Night} night
 */
export function closeNight(night) {
  if (night.pot) payOut(night, claimants(night));
}

/**
 * @param {Night} night
 * @param {Player[]} starting
 * @returns {Generator<Step, Player[], any>} The winners.
 */
function* playPot(night, starting) {
  let order = takeAntes(night, starting);
  for (;;) {
    Object.assign(night, { order, turns: [], best: [], thrower: order[0], turn: newTurn() });
    yield "round";
    for (const player of order) yield* playTurn(night, player);
    night.best = firstPlaced(night);
    if (night.best.length === 1 || DATA.rules.ties === "split") return night.best;
    yield "tied";
    const staying = order.filter(canPay);
    night.isPlayoff = DATA.rules.ties === "playoff";
    if (night.isPlayoff) order = night.best;
    else if (staying.length > 1) order = takeAntes(night, staying);
    else return staying.length ? staying : night.best;
  }
}

/**
 * @param {Night} night
 * @param {Player} player
 * @returns {Generator<Step, void, any>}
 */
function* playTurn(night, player) {
  const turn = newTurn();
  Object.assign(night, { thrower: player, turn });
  for (;;) {
    land(turn, yield "throw");
    yield "thrown";
    if (!turn.rollsLeft) break;
    const { moves, high } = DATA.hands[turn.hand];
    turn.thrown = looseDice(turn);
    if (moves.length === 1) continue;
    const move = yield "choose";
    if (!moves.includes(move)) throw new RangeError("no such move");
    const { potNumber, pot, isPlayoff } = night;
    player.choices.push({ position: positionOf(night), move, potNumber, pot, isPlayoff });
    if (move === KEEP) break;
    if (move === ROLL_LOW) turn.thrown.splice(turn.faces[turn.thrown[0]] === high ? 0 : 1, 1);
  }
  turn.rollsLeft = 0;
  night.turns.push(turn);
  yield "scored";
}

/** @param {Turn} turn */
export function cargoOf({ hand }) {
  return DATA.hands[hand].cargo;
}

/** @param {Turn} turn */
export function looseDice({ faces, aboard }) {
  return [...faces.keys()].filter((die) => !aboard.includes(die));
}

/**
 * Look up what a throw makes, and move a die aboard for each that it captures.
 * @param {Turn} turn
 * @param {number[]} faces
 */
function land(turn, faces) {
  for (const [place, die] of turn.thrown.entries()) turn.faces[die] = Number(faces[place]);
  const loose = looseDice(turn).map((die) => turn.faces[die]);
  turn.hand = handOf(turn.aboard.length, loose);
  for (const face of DATA.crew.slice(turn.aboard.length, DATA.hands[turn.hand].captured)) {
    turn.aboard.push(turn.faces.indexOf(face));
  }
  turn.rollsLeft -= 1;
}

/**
 * @param {Night} night
 * @param {Player[]} players
 */
function takeAntes(night, players) {
  for (const player of players) player.chips -= DATA.rules.ante;
  night.pot += players.length * DATA.rules.ante;
  return players;
}

/**
 * Odd chips go to the earliest throwers.
 * @param {Night} night
 * @param {Player[]} winners
 */
function payOut(night, winners) {
  const odd = night.pot % winners.length;
  for (const [place, winner] of winners.entries()) {
    winner.chips += Math.floor(night.pot / winners.length) + Number(place < odd);
  }
  Object.assign(night, { best: winners, paid: night.pot, pot: 0 });
}
