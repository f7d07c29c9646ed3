// The table around the scene: the pot, the seats, and the log of what has happened.

import { DATA } from "./data.js";
import { all, byId, make, wantsMotion } from "./dom.js";
import { canPay, cargoOf, standing } from "./night.js";
import { count } from "./words.js";

/** @typedef {import("./night.js").Night} Night */

const LOG_LINES = 60;

/**
 * @param {Night} night
 * @param {import("./night.js").Player} player
 */
export function avatar(night, player) {
  const { name, character } = player;
  const element = make(character ? "span.avatar" : "span.avatar.person", [...name][0]);
  const number = character ? DATA.characters.indexOf(character) : night.players.indexOf(player);
  element.style.setProperty("--number", String(number));
  element.setAttribute("aria-hidden", "true");
  return element;
}

/** @param {Night} night */
export function drawTable(night) {
  const { order, best } = night;
  const scores = night.turns.map(cargoOf);
  const { leaders } = standing(night);
  const seats = night.players.map((player) => {
    const place = order.indexOf(player);
    const absent = canPay(player) ? "out" : "broke";
    const score = place < 0 ? absent : scores[place] === 0 ? "bust" : String(scores[place] ?? "");
    const isUp = player === night.thrower && !best.length;
    const seat = make(
      "li.seat",
      avatar(night, player),
      make("bdi.name", player.name),
      make("span.chips", String(player.chips), make("span.unseen", " chips")),
      Number(score)
        ? make("span.score.cargo", make("span.unseen", "cargo "), score)
        : make("span.score", score),
    );
    seat.classList.toggle("leads", (best.length && !night.pot ? best : leaders).includes(player));
    seat.classList.toggle("out", place < 0);
    seat.setAttribute("aria-current", String(isUp));
    return seat;
  });
  byId("seats").replaceChildren(...seats);
  byId("seats").dataset.count = String(seats.length);
  byId("pot-number").textContent = `Pot ${night.potNumber} of ${night.setup.pots}`;
  byId("playoff").hidden = !night.isPlayoff;
  byId("pot-chips").textContent = count(night.pot, "chip");
}

/**
 * Send the pot's chips flying to its winners.
 * @param {Night} night
 */
export function flyChips(night) {
  if (!wantsMotion() || !byId("table").offsetParent) return;
  const from = byId("pot-chips").getBoundingClientRect();
  const purses = all(byId("seats"), ".chips");
  for (let number = 0; number < Math.min(night.paid, 16); number++) {
    const winner = night.best[number % night.best.length];
    const to = purses[night.players.indexOf(winner)].getBoundingClientRect();
    const chip = document.body.appendChild(make("i.flying"));
    const transform = [from, to].map(({ x, y }) => `translate(${x}px, ${y}px)`);
    const timing = { duration: 550, delay: 70 * number, easing: "ease-in-out" };
    chip.animate({ transform, opacity: [1, 1] }, timing).onfinish = () => chip.remove();
  }
}

/** @param {string} line */
export function addToLog(line) {
  const log = byId("log");
  log.prepend(make("li", line));
  log.children[LOG_LINES]?.remove();
}
