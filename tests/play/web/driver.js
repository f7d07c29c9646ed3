// Runs before the page's script. It takes over the clock and the dice, and plays as a person does.

const timers = new Map();
let [clock, lastTimer] = [0, 0];
window.setTimeout = (act, wait) => {
  timers.set(++lastTimer, { act, due: clock + wait });
  return lastTimer;
};
window.clearTimeout = (id) => timers.delete(id);

/** Let so many milliseconds pass, or all that the page is waiting for. */
window.pass = (wait = 1e9) => {
  const end = clock + wait;
  for (;;) {
    const [id, timer] = [...timers].sort(([, a], [, b]) => a.due - b.due)[0] ?? [];
    if (!timer || timer.due > end) break;
    timers.delete(id);
    clock = timer.due;
    timer.act();
  }
  clock = end;
};

/** The draws from [0, 1) that come next. */
window.draws = [];
const realDraw = crypto.getRandomValues.bind(crypto);
crypto.getRandomValues = (array) => (draws.length ? [draws.shift() * 2 ** 32] : realDraw(array));

// Not read yet: Chromium can lose a file's storage if it is opened as the document starts.
const storage = Object.getOwnPropertyDescriptor(window, "localStorage").get.bind(window);
Object.defineProperty(window, "localStorage", {
  get() {
    if (window.name === "blocked") throw new DOMException("denied", "SecurityError");
    return storage();
  },
});

// Painting the ship and the dice in software would take most of the tests' time.
const unpainted = new CSSStyleSheet();
unpainted.replaceSync(".stage { display: none }");
document.adoptedStyleSheets = [unpainted];

const all = (selector) => [...document.querySelectorAll(selector)];
const frame = () => new Promise(requestAnimationFrame);
window.tap = (selector) => document.querySelector(selector).click();
window.seen = (selector) =>
  all(selector)
    .flatMap((element) => (element.offsetParent ? element.innerText : []))
    .join(" ");

window.centre = async (selector) => {
  await frame();
  const { x, y, width, height } = document.querySelector(selector).getBoundingClientRect();
  return [x + width / 2, y + height / 2];
};

/** Leave any night, forget what was saved, and go to a tab. */
window.afresh = (part) => {
  tap("#end-night");
  pass();
  storage().clear();
  tap("#result-buttons > :last-child");
  location.hash = part;
  dispatchEvent(new Event("hashchange"));
};

window.start = (people, cast, pots, given) => {
  for (const [place, name] of people.entries()) {
    if (place) tap("#add-person");
    all("[name=person]")[place].value = name;
  }
  for (const [place, box] of all("[name=computer]").entries()) {
    if (box.checked !== place < cast) box.click();
  }
  tap(`[name=pots][value="${pots}"]`);
  draws = given;
  tap("#start");
};

const texts = (selector) => all(selector).map((element) => element.textContent);
const numbers = (selector) => texts(selector).map((text) => text.match(/\d+|bust/)?.[0] ?? null);

/** Make these moves in turn until the night is over, and note the table after every round. */
window.playOut = (moves, skips) => {
  const buttons = all("#play-buttons button");
  const rounds = [];
  let made = 0;
  while (document.getElementById("result").hidden) {
    pass(skips ? 300 : undefined);
    const label = buttons[0].textContent.trim();
    const legal = buttons.filter((button) => !button.hidden);
    if (label !== "Skip") pass(legal.length > 1 || !label.startsWith("Roll") ? 600 : 0);
    if (buttons[0].ariaDisabled === "true" || buttons[0].textContent.trim() !== label) continue;
    if (!/^(Roll|Skip)/.test(label)) {
      const [scores, chips, [pot]] = [".score", ".chips", "#pot-chips"].map(numbers);
      rounds.push({ scores, chips: chips.map(Number), pot: Number(pot) });
    }
    legal[legal.length > 1 ? moves[made++] % legal.length : 0].click();
  }
  return rounds;
};

/** Tap positions into the Advice tab, and read for each number of rolls left its moves in order. */
window.adviceFor = (positions) =>
  positions.map((taps) => {
    for (const [name, value] of Object.entries(taps)) {
      tap(`#advice-form [name=${name}][value="${value}"]`);
    }
    const answers = all(".verdicts .bars");
    return answers.map((bars) => [...bars.children].map((row) => row.textContent));
  });
