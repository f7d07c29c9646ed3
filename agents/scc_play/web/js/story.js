// A night in words: what has happened, and what a person is asked.

import { DATA, ROLL_LOW } from "./data.js";
import { canPay, claimants, firstPlaced, isLastPot, standing } from "./night.js";
import { count, joined, YOU } from "./words.js";

/** @typedef {import("./night.js").Night} Night */

/**
 * What a step adds to the story of the night, if anything. A computer's throws add nothing.
 * @param {Night} night
 * @param {import("./night.js").Step} step
 */
export function narrate(night, step) {
  const { thrower, turn } = night;
  const { cargo, captured } = DATA.hands[turn.hand];
  switch (step) {
    case "round": {
      const pot = `Pot ${night.potNumber} holds ${count(night.pot, "chip")}.`;
      const stakes = night.isPlayoff ? `A playoff: ${joined(night.order)}.` : pot;
      return `${stakes} First up: ${thrower.name}.`;
    }
    case "thrown": {
      const faces = turn.thrown.map((die) => turn.faces[die]).join(" ");
      const aboard = ["no ship", "a ship", "ship and captain", `cargo ${cargo}`][captured];
      return thrower.character ? "" : `${thrower.name} threw ${faces}: ${aboard}.`;
    }
    case "scored":
      return cargo ? `${thrower.name} scored ${cargo}.` : `${thrower.name} went bust.`;
    case "tied":
      return tieNews(night);
    case "paid":
      return payoutNews(night);
    default:
      return "";
  }
}

/**
 * After a tie, those who are out of the pot because they cannot pay to go on.
 * @param {Night} night
 */
export function droppedOut({ order }) {
  return DATA.rules.ties === "ride" ? order.filter((player) => !canPay(player)) : [];
}

/** @param {Night} night */
function tieNews(night) {
  const { point } = standing(night);
  const tie = point ? `${joined(night.best)} tied on ${point}.` : "Everyone went bust.";
  const dropped = droppedOut(night);
  if (DATA.rules.ties === "playoff") return `${tie} To a playoff!`;
  if (!dropped.length) return `${tie} The pot rides!`;
  if (dropped.length === night.order.length) return `${tie} Nobody can pay another ante.`;
  return `${tie} ${joined(dropped)} cannot pay another ante, and must drop out.`;
}

/** @param {Night} night */
function payoutNews(night) {
  const { best, order, paid } = night;
  const isShared = best.length > 1;
  const won = `${joined(best)} ${isShared ? "shared" : "won"} the pot of ${count(paid, "chip")}`;
  const isUnplayed = DATA.rules.ties === "ride" && firstPlaced(night).length > 1;
  const why = isUnplayed ? `, as nobody ${isShared ? "" : "else "}could ante after the tie` : "";
  const broke = order.filter((player) => !canPay(player));
  return `${won}${why}.${broke.length ? ` ${joined(broke)} went broke.` : ""}`;
}

/**
 * The words on the button that goes on from a round's result.
 * @param {Night} night
 * @param {"tied" | "paid"} step
 */
export function onward(night, step) {
  if (step === "paid") return { label: isLastPot(night) ? "See the result" : "Next pot" };
  if (DATA.rules.ties === "playoff") return { label: "Play off" };
  const payers = night.order.filter(canPay);
  if (payers.length < 2 || payers.every(({ character }) => character)) return { label: "Go on" };
  return { label: "Ante again", note: `${count(DATA.rules.ante, "chip")} each into the pot` };
}

/**
 * What a person is asked, before a throw or at a choice.
 * @param {Night} night
 */
export function question({ thrower, turn, order, turns, isPlayoff }) {
  const { cargo, captured, moves } = DATA.hands[turn.hand];
  const after = order.length - turns.length - 1;
  const role = ["ship", "captain", "crew"][captured];
  const name = thrower.name === YOU ? "" : `, ${thrower.name}`;
  if (!turn.faces.length) return `Your turn${isPlayoff ? " in the playoff" : ""}${name}.`;
  if (!cargo) return `You need a ${DATA.crew[captured]} for the ${role}${name}.`;
  const roll = moves.includes(ROLL_LOW) ? "roll one or both" : "roll again";
  const toCome = after ? `${count(after, "player")} to come.` : "You throw last.";
  return `Keep ${cargo} or ${roll}${name}?\n${toCome}`;
}

/**
 * What becomes of a pot that is in play when the night is ended, if one is.
 * @param {Night} night
 * @param {"will be" | "was"} tense
 */
export function unfinishedPot(night, tense) {
  if (!night.pot) return "";
  const pot = `The unfinished pot of ${count(night.pot, "chip")}`;
  const why = night.best.length ? "who tied for it" : "who were playing for it";
  return `${pot} ${tense} shared by ${joined(claimants(night))}, ${why}.`;
}
