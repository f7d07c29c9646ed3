// The form that says who plays. People take their seats first, and computers fill the others.

import { Buttons } from "./buttons.js";
import { DATA, handOf } from "./data.js";
import { all, byId, inputs, make, showOnly, tick, ticked } from "./dom.js";
import { Scene, turnWith } from "./scene.js";
import { setSize, shareSize, tableSize } from "./size.js";
import { load, save } from "./storage.js";
import { count, listed, YOU } from "./words.js";

/** @typedef {import("./night.js").Setup} Setup */

const LONGEST_NAME = 40;
const hero = new Scene(byId("hero"));
export const startButtons = new Buttons(byId("start-buttons"));

/** @type {(setup: Setup) => void} */
let startNight;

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

/**
 * A name as it will look, or "" if nothing of it would show.
 * @param {HTMLInputElement} field
 */
function typedName({ value }) {
  // Control characters could hide or reverse the text around a name.
  const name = value.replace(/\s+/g, " ").replace(/[\p{Cc}\p{Bidi_Control}]/gu, "");
  return /[^\s\p{Default_Ignorable_Code_Point}]/u.test(name) ? name.trim().normalize() : "";
}

/** @returns {Setup} */
function readForm() {
  const people = inputs("person").map((field) => typedName(field) || field.placeholder);
  const computers = inputs("computer").flatMap((box) => (box.checked ? [box.value] : []));
  return { people, computers, pots: ticked("pots"), lucky: inputs("lucky")[0].checked };
}

function headCount() {
  const { people, computers } = readForm();
  return people.length + computers.length;
}

/**
 * Seat or unseat computers until the table has this size, or only people are left.
 * @param {number} size
 */
function fillSeats(size) {
  const { people } = readForm();
  const free = inputs("computer").filter((box) => !box.checked && !people.includes(box.value));
  const seated = inputs("computer").filter((box) => box.checked);
  for (const [place, box] of [...seated, ...free].entries()) {
    box.checked = people.length + place < size;
  }
}

function addPerson(name = "") {
  const input = Object.assign(document.createElement("input"), {
    name: "person",
    value: [YOU, `Player ${inputs("person").length + 1}`].includes(name) ? "" : name,
    maxLength: LONGEST_NAME,
    autocomplete: "off",
    enterKeyHint: "next",
    dir: "auto",
  });
  const remove = Object.assign(make("button.round", "×"), { type: "button" });
  const row = make("li", input, remove);
  remove.addEventListener("click", () => {
    row.remove();
    seatsChanged();
    byId("add-person").focus();
  });
  byId("people").append(row);
  return input;
}

/** Give each field a name to fall back on, which nobody else has. */
function labelPeople() {
  const fields = inputs("person");
  const taken = fields.map(typedName);
  for (const [place, field] of fields.entries()) {
    let number = place + 1;
    while (taken.includes(`Player ${number}`)) number += 1;
    field.placeholder = fields.length > 1 ? `Player ${number}` : YOU;
    taken[place] ||= field.placeholder;
    field.setAttribute("aria-label", `Name of player ${place + 1}`);
    const remove = all(byId("people"), "button")[place];
    remove.setAttribute("aria-label", `Remove player ${place + 1}`);
    remove.hidden = fields.length === 1;
  }
}

function refreshForm() {
  labelPeople();
  const setup = readForm();
  const { people, computers } = setup;
  tick("setup-players", headCount());
  for (const input of inputs("setup-players")) input.disabled = +input.value < people.length;
  byId("add-person").hidden = people.length === DATA.limits.players;
  byId("seated").hidden = !computers.length;
  byId("seated-names").textContent = listed(computers);
  byId("setup-fault").textContent = faultOf(setup);
  const who = people.length > 1 ? `${people.length} people` : "1 person";
  const note = computers.length ? `${who} and ${count(computers.length, "computer")}` : who;
  startButtons.offer([{ label: "Start the night", note, act: submit }]);
}

function formChanged() {
  refreshForm();
  const setup = readForm();
  if (!faultOf(setup)) save("setup", setup);
}

function seatsChanged() {
  formChanged();
  setSize(headCount());
}

function submit() {
  seatsChanged();
  if (!faultOf(readForm())) startNight(readForm());
}

function fillForm() {
  const setup = load("setup", (saved) => (faultOf(saved) ? undefined : saved)) ?? DATA.setup;
  byId("people").replaceChildren();
  for (const name of setup.people) addPerson(name);
  for (const box of inputs("computer")) box.checked = setup.computers.includes(box.value);
  inputs("lucky")[0].checked = setup.lucky;
  tick("pots", setup.pots);
  refreshForm();
}

export function showSetup() {
  fillForm();
  showOnly("setup");
  hero.show(turnWith(handOf(0, [...DATA.crew, 6, 3])));
}

/** @param {KeyboardEvent} event Enter in a name goes on to the next, and starts nothing. */
function onEnter({ key, target, isComposing }) {
  const fields = inputs("person");
  const place = fields.indexOf(/** @type {HTMLInputElement} */ (target));
  if (key !== "Enter" || isComposing || place < 0) return;
  if (fields[place + 1]) fields[place + 1].focus();
  else fields[place].blur();
}

/** @param {(setup: Setup) => void} start */
export function initSetup(start) {
  startNight = start;
  shareSize("setup-players", () => {
    if (!byId("setup").offsetParent) fillForm();
    fillSeats(tableSize() ?? headCount());
    formChanged();
  });
  byId("setup").addEventListener("input", ({ target }) => {
    if (inputs("computer").some((box) => box === target)) seatsChanged();
    else formChanged();
  });
  byId("people").addEventListener("keydown", onEnter);
  byId("add-person").addEventListener("click", () => {
    const size = headCount();
    addPerson().focus();
    fillSeats(size);
    seatsChanged();
  });
  byId("no-computers").addEventListener("click", () => {
    fillSeats(0);
    seatsChanged();
    byId("add-person").focus();
  });
}
