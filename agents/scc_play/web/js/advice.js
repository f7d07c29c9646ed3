// The Advice tab. It fills in nothing for the player: it judges every position that fits what was
// tapped, and says only what holds in all of them. Answering for each number of rolls left at once
// saves a tap.

import { chanceBars, chancesInWords, judge } from "./coach.js";
import { DATA } from "./data.js";
import { all, byId, inputs, make, onTap, tick, ticked } from "./dom.js";
import { SIZES, shareSize, tableSize } from "./size.js";
import { count, listed } from "./words.js";

/**
 * @typedef {import("./data.js").Position & {high: number, players: number}} Fit
 * @typedef {keyof typeof QUESTIONS} Question
 */

const QUESTIONS = {
  cargo: "your cargo",
  high: "its higher die",
  point: "the point",
  leaders: "how many hold the point",
  after: "the players to come",
  players: "the size of the table",
};
/** @type {Question[]} */
const ESSENTIALS = ["cargo", "point", "after"];
/** @type {("high" | "leaders" | "players")[]} */
const DETAILS = ["high", "leaders", "players"];
/** A tap on the key, even on the number that is lit, starts afresh on the detail that it has. */
const DETAIL_OF = { cargo: "high", point: "leaders" };

const ASSUMPTIONS = `Chance of the pot, if the others throw until they tie the point${
  DATA.rules.ties === "ride" ? " and all can ante again" : ""
}.`;

/**
 * Whether a number is the one that was tapped, or none was.
 * @param {Question} name
 * @param {number} value
 */
function allows(name, value) {
  return [value, Number.NaN].includes(ticked(name));
}

/** @returns {Fit[]} Every position that fits the taps, which include the essentials. */
function fittingPositions() {
  const [cargo, point, after] = ESSENTIALS.map(ticked);
  const rounds = SIZES.filter((size) => size > after && allows("players", size)).flatMap(
    (players) => {
      const before = players - 1 - after;
      const counts = Array.from({ length: before }, (_, less) => less + 1);
      const held = point ? counts.filter((leaders) => allows("leaders", leaders)) : [0];
      return held.map((leaders) => ({ rollsLeft: 1, point, leaders, before, after, players }));
    },
  );
  return DATA.hands.flatMap(({ cargo: its, high }, hand) =>
    its === cargo && allows("high", high) ? rounds.map((round) => ({ ...round, hand, high })) : [],
  );
}

/** Offer only the dice that make the cargo, and the counts that the table has room for. */
function offerChoices() {
  const [cargo, point] = ESSENTIALS.map(ticked);
  const size = tableSize() ?? DATA.limits.players;
  for (const input of inputs("high")) {
    input.disabled = !DATA.hands.some((hand) => hand.cargo === cargo && hand.high === +input.value);
  }
  for (const input of inputs("leaders")) input.disabled = !point;
  for (const input of [...inputs("leaders"), ...inputs("after")]) {
    const isTooMany = Number(input.value) >= size;
    input.checked &&= !isTooMany;
    input.parentElement?.toggleAttribute("hidden", isTooMany);
  }
  tick("players", tableSize() ?? Number.NaN);
  byId("advice-size-given").textContent = tableSize() ? `: ${tableSize()}` : "";
}

/**
 * The move and the figures for one number of rolls left, each if all the positions agree on it.
 * @param {Fit[]} positions
 * @param {number} rollsLeft
 */
function answerFor(positions, rollsLeft) {
  const [first, ...others] = positions.map((position) => judge({ ...position, rollsLeft }));
  const hasMove = others.every(({ verdict }) => verdict === first.verdict);
  const hasFigures = others.every((other) => chancesInWords(other) === chancesInWords(first));
  const verdict = make("strong", hasMove ? first.verdict : "It depends");
  verdict.classList.toggle("long", verdict.textContent.length > "Roll the 1".length);
  const title = make("p", make("small", `${count(rollsLeft, "roll")} left`), " ", verdict);
  const panel = make("div.panel", title, hasFigures ? chanceBars(first) : "");
  return { panel, hasMove, hasFigures };
}

/**
 * Ask for these taps, and mark where they are.
 * @param {Question[]} names
 */
function askFor(names) {
  for (const picker of all(byId("advice-form"), ".picker")) {
    picker.classList.toggle(
      "wanted",
      names.some((name) => picker.contains(inputs(name)[0])),
    );
  }
  return names.length ? `Tap ${listed(names.map((name) => QUESTIONS[name]))}` : "";
}

/** @returns {HTMLElement[]} */
function advice() {
  const notice = (/** @type {string} */ title, /** @type {string} */ text) => [
    make("div.panel.notice", make("h2", title), " ", make("p", text)),
  ];
  const missing = ESSENTIALS.filter((name) => Number.isNaN(ticked(name)));
  const request = askFor(missing);
  if (request) return notice("Keep it, or roll?", `${request}.`);
  const positions = fittingPositions();
  if (!positions.length) return notice("That cannot be", whyImpossible());

  const rolls = Array.from({ length: DATA.rules.throws - 1 }, (_, less) => less + 1).reverse();
  const answers = rolls.map((rollsLeft) => answerFor(positions, rollsLeft));
  const open = DETAILS.filter((name) => positions.some((p) => p[name] !== positions[0][name]));
  const purpose = answers.every(({ hasMove }) => hasMove) ? " for the figures" : "";
  const note = answers.every(({ hasFigures }) => hasFigures)
    ? make("p.fine", ASSUMPTIONS)
    : make("p.request", `${askFor(open)}${purpose}.`);
  return [make("div.verdicts", ...answers.map(({ panel }) => panel)), note];
}

function whyImpossible() {
  const holders = `${ticked("leaders") || 1} on the point`;
  const size = tableSize() ?? DATA.limits.players;
  return `A table of ${size} has no room for you, ${holders} and ${ticked("after")} to come.`;
}

function refreshAdvice() {
  offerChoices();
  byId("advice-answer").replaceChildren(...advice());
}

export function initAdvice() {
  for (const [name, detail] of Object.entries(DETAIL_OF)) {
    onTap(name, () => tick(detail, Number.NaN));
  }
  for (const name of [...ESSENTIALS, ...Object.values(DETAIL_OF)]) onTap(name, refreshAdvice);
  shareSize("players", refreshAdvice);
  byId("advice-size").toggleAttribute("open", !tableSize());
  refreshAdvice();
}
