// Runs before the page's script. It takes over the clock and the dice, and plays as a person does.

const realTimeout = setTimeout.bind(window);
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

// Painting in software would take most of the tests' time.
const unpainted = new CSSStyleSheet();
unpainted.replaceSync(".stage { display: none } @media screen { body, dialog { opacity: 0 } }");
document.adoptedStyleSheets = [unpainted];

const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const numbers = (selector) => texts(selector).map((text) => text.match(/\d+|bust/)?.[0] ?? null);
window.texts = texts;
window.tap = (...selectors) => selectors.forEach((each) => document.querySelector(each).click());
window.seen = (selector) =>
  all(selector)
    .flatMap((element) => (element.checkVisibility() ? element.innerText : []))
    .join(" ");

window.centre = (selector) => {
  const { x, y, width, height } = document.querySelector(selector).getBoundingClientRect();
  return [x + width / 2, y + height / 2];
};

window.goTo = (part) => {
  history.replaceState(null, "", `#${part}`);
  dispatchEvent(new Event("hashchange"));
};

/** Tap a button that closes a dialog, and wait until the page has heard that it is closed. */
window.dismiss = (selector) =>
  new Promise((resolve) => {
    document.querySelector("dialog[open]").addEventListener("close", resolve, { once: true });
    tap(selector);
  });

window.endNight = async () => {
  tap("#table .open-rules");
  await dismiss("#end-night");
  pass();
  await dismiss("#ending-buttons > :last-child");
};

/** Wait until this text is shown, which another tab is bringing about. */
window.until = async (selector, text) => {
  while (!seen(selector).includes(text)) await new Promise((wake) => realTimeout(wake, 20));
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

/**
 * Make these moves in turn until the night is over, each as soon as the page takes it. Note the
 * table after every round, what the coach says at every choice, and the time and taps it all took.
 */
window.playOut = (moves, skips) => {
  const buttons = all("#play-buttons button");
  const [rounds, coached, began] = [[], [], clock];
  let [taps, noted] = [0, ""];
  for (; document.getElementById("result").hidden; pass(50)) {
    const label = buttons[0].textContent;
    const isResult = !/^(Roll|Skip)/.test(label) && / tied|Everyone| pot of/.test(texts("#status"));
    const state = isResult ? texts("#status, .chips, #pot-number").join() : "";
    if (state && state !== noted) {
      const [scores, chips, [pot]] = [".score", ".chips", "#pot-chips"].map(numbers);
      rounds.push({ scores, chips: chips.map(Number), pot: Number(pot) });
    }
    noted = state;
    if (buttons[0].ariaDisabled === "true" || (label.startsWith("Skip") && !skips)) continue;
    const legal = buttons.filter((button) => !button.hidden);
    const move = legal.length > 1 ? moves[coached.length] % legal.length : 0;
    if (legal.length > 1) {
      tap("#coach");
      const stars = legal.map((button) => button.classList.contains("best"));
      coached.push({ said: texts("#status")[0], lines: legal.map((b) => b.textContent), stars });
    }
    legal[move].click();
    taps += 1;
  }
  return { rounds, coached, taps, seconds: (clock - began) / 1000 };
};

/** Make each tap in the Advice tab if it is on offer, and read the tab after it. */
window.adviceAfter = (taps) =>
  taps.map(([name, value]) => {
    const input = document.querySelector(`#advice-form [name=${name}][value="${value}"]`);
    const isOffered = !input.disabled && !input.parentElement.hidden;
    if (isOffered) input.click();
    const panels = all(".verdicts .panel").map((panel) => ({
      verdict: panel.querySelector("strong").textContent,
      lines: [...panel.querySelectorAll("li")].map((row) => row.textContent),
    }));
    const lit = Object.fromEntries(all("#advice-form :checked").map((i) => [i.name, +i.value]));
    return { isOffered, lit, panels, text: texts("#advice-answer")[0] };
  });

/** What is wrong with the layout: parts that are too wide, and controls that stay out of reach. */
window.layoutFaults = () => {
  const root = document.querySelector("dialog[open]") ?? document.body;
  const shown = (selector) =>
    [...root.querySelectorAll(selector)].filter((each) => !each.disabled && each.checkVisibility());
  const boxes = [document.documentElement, ...shown("main, .scrolls, .card, .seat, li, td, button")];
  const wide = boxes.filter((box) => box.scrollWidth > box.clientWidth + 1);
  const covered = shown("input, button, a, summary").filter((control) => {
    control.scrollIntoView({ block: "nearest" });
    const { x, top, bottom, width } = control.getBoundingClientRect();
    const hits = [top + 3, bottom - 3].map((y) => document.elementFromPoint(x + width / 2, y));
    return !hits.every((hit) => (control.closest("label") ?? control).contains(hit));
  });
  return [...wide, ...covered].map((element) => element.outerHTML.slice(0, 90));
};
