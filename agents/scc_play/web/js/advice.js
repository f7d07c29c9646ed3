// The Advice tab. It answers for every number of rolls left at once, which saves a tap.

import { advise, chanceBars } from "./coach.js";
import { DATA } from "./data.js";
import { byId, inputs, make, tick, ticked } from "./dom.js";
import { load, save } from "./storage.js";
import { count } from "./words.js";

/**
 * Switch off the numbers of a group that cannot be, and move its tick to the nearest that can.
 * @param {string} name
 * @param {number} least
 * @param {number} most
 * @param {number} wanted
 */
function within(name, least, most, wanted = ticked(name)) {
  for (const input of inputs(name)) {
    input.disabled = Number(input.value) < least || Number(input.value) > most;
  }
  const value = Math.min(Math.max(wanted, least), most);
  tick(name, value);
  return value;
}

/**
 * The position on the form, if it is whole. The table grows to seat all whom it names.
 * @param {number} usualPlayers
 */
function readPosition(usualPlayers) {
  const seats = DATA.limits.players;
  const [cargo, point] = [ticked("cargo"), ticked("point")];
  const after = within("after", 0, seats - (point ? 2 : 1));
  const held = within("leaders", 1, point ? seats - 1 - (after || 0) : 0, ticked("leaders") || 1);
  const players = within("players", held + 1 + (after || 0), seats, usualPlayers);
  const hands = DATA.hands.filter((hand) => hand.cargo === cargo);
  const highs = hands.map(({ high }) => high);
  // The higher die is the player's to say: it is never moved to one that fits.
  const said = highs.length === 1 ? highs[0] : highs.find((high) => high === ticked("high"));
  const high = within("high", Math.min(...highs), Math.max(...highs), said ?? Number.NaN);
  const hand = DATA.hands.findIndex((each) => each.cargo === cargo && each.high === high);
  if (hand < 0 || Number.isNaN(point + after)) return undefined;
  return { hand, rollsLeft: 1, point, leaders: held, before: players - 1 - after, after };
}

/** @param {import("./data.js").Position} position */
function verdict(position) {
  const [best, second] = advise(position);
  const title = make("p", make("small", `${count(position.rollsLeft, "roll")} left`), " ");
  title.append(make("strong", second.loss ? best.name : "Either"));
  return make("div.panel", title, chanceBars(position));
}

/** @param {import("./data.js").Position} position */
function assumed({ leaders, before, after }) {
  const table = `${before + 1 + after} players${leaders ? `, ${leaders} on the point` : ""}`;
  return `Your chance of the pot: ${table}, and the others throw until they tie the point.`;
}

export function initAdvice() {
  const isSize = (/** @type {unknown} */ size) => inputs("players").some((i) => +i.value === size);
  let usualPlayers = load("players", (size) => (isSize(size) ? size : undefined)) ?? 4;
  const refresh = () => {
    const position = readPosition(usualPlayers);
    byId("advice-hint").hidden = Boolean(position);
    byId("advice-answer").replaceChildren();
    if (!position) return;
    const rolls = Array.from({ length: DATA.rules.throws - 1 }, (_, less) => less + 1).reverse();
    byId("advice-answer").append(
      make("div.verdicts", ...rolls.map((rollsLeft) => verdict({ ...position, rollsLeft }))),
      make("p.fine", assumed(position)),
    );
  };
  byId("advice-form").addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement && target.name === "players") {
      usualPlayers = ticked("players");
      save("players", usualPlayers);
    }
    refresh();
  });
  refresh();
}
