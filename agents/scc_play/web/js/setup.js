// The form that says who plays.

import { DATA, handOf } from "./data.js";
import { all, byId, inputs, make, showOnly, tick, ticked } from "./dom.js";
import { Scene, turnWith } from "./scene.js";
import { load, save } from "./storage.js";
import { YOU } from "./words.js";

/** @typedef {import("./night.js").Setup} Setup */

const LONGEST_NAME = 40;
const hero = new Scene(byId("hero"));

/**
 * Why a night cannot start with this setup, if it cannot. A saved one is checked here too.
 * @param {Setup} setup
 */
export function faultOf({ people, computers, pots }) {
  const names = [...people, ...computers];
  const twice = names.find((name, place) => names.indexOf(name) < place);
  const isKnown = (/** @type {string} */ name) => DATA.characters.some((c) => c.name === name);
  if (!people.length || names.length < 2) return "It takes two: add a person or a computer.";
  if (names.length > DATA.limits.players) return `The table seats ${DATA.limits.players}.`;
  if (twice) return `Two players are called ${twice}.`;
  const areNames = Array.isArray(people) && people.every((name) => name.trim());
  const isWhole = areNames && computers.every(isKnown) && DATA.limits.pots.includes(pots);
  return isWhole ? "" : "This table is not one of this page's.";
}

/** @returns {Setup} */
function readForm() {
  const people = inputs("person").map(
    // Control characters could hide or reverse the text around a name.
    (input) => input.value.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "").trim() || input.placeholder,
  );
  const computers = inputs("computer").flatMap((box) => (box.checked ? [box.value] : []));
  return { people, computers, pots: ticked("pots"), lucky: inputs("lucky")[0].checked };
}

function addPerson(name = "") {
  const input = Object.assign(document.createElement("input"), {
    name: "person",
    value: name === YOU ? "" : name,
    maxLength: LONGEST_NAME,
    autocomplete: "off",
    dir: "auto",
  });
  const remove = Object.assign(make("button.round", "×"), { type: "button" });
  const row = make("li", input, remove);
  remove.addEventListener("click", () => {
    row.remove();
    refreshForm();
    byId("add-person").focus();
  });
  byId("people").append(row);
  return input;
}

function refreshForm() {
  const fields = inputs("person");
  for (const [place, field] of fields.entries()) {
    field.placeholder = fields.length > 1 ? `Player ${place + 1}` : YOU;
    field.setAttribute("aria-label", `Name of player ${place + 1}`);
    const remove = all(byId("people"), "button")[place];
    remove.setAttribute("aria-label", `Remove player ${place + 1}`);
    remove.hidden = fields.length === 1;
  }
  const setup = readForm();
  const seated = setup.people.length + setup.computers.length;
  byId("add-person").hidden = fields.length === DATA.limits.players;
  byId("setup-fault").textContent = faultOf(setup);
  byId("setup-summary").textContent = `${seated} at the table`;
}

export function showSetup() {
  const setup = load("setup", (saved) => (faultOf(saved) ? undefined : saved)) ?? DATA.setup;
  byId("people").replaceChildren();
  for (const name of setup.people) addPerson(name);
  for (const box of inputs("computer")) box.checked = setup.computers.includes(box.value);
  inputs("lucky")[0].checked = setup.lucky;
  tick("pots", setup.pots);
  refreshForm();
  showOnly("setup");
  hero.show(turnWith(handOf(0, [...DATA.crew, 6, 3])));
}

/** @param {(setup: Setup) => void} start */
export function initSetup(start) {
  byId("setup").addEventListener("input", refreshForm);
  byId("add-person").addEventListener("click", () => {
    addPerson().focus();
    refreshForm();
  });
  byId("setup").addEventListener("submit", (event) => {
    event.preventDefault();
    const setup = readForm();
    if (faultOf(setup)) return;
    save("setup", setup);
    start(setup);
  });
}
