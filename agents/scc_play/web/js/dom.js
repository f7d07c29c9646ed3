// Making and finding elements. Text only ever goes in as text, never as markup.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
export function dialogById(id) {
  return /** @type {HTMLDialogElement} */ (byId(id));
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
export function all(parent, selector) {
  return Array.from(parent.querySelectorAll(selector));
}

/**
 * @param {string} name
 * @returns {HTMLInputElement[]}
 */
export function inputs(name) {
  return Array.from(document.querySelectorAll(`input[name="${name}"]`));
}

/**
 * The number that is ticked in a group of radio buttons, or NaN.
 * @param {string} name
 */
export function ticked(name) {
  return Number(inputs(name).find((input) => input.checked)?.value);
}

/**
 * @param {string} name
 * @param {number} value
 */
export function tick(name, value) {
  for (const input of inputs(name)) input.checked = Number(input.value) === value;
}

/**
 * Listen for each tap on a group of inputs. A "change" would miss a tap on a number that is lit.
 * @param {string} name
 * @param {(input: HTMLInputElement) => void} listener
 */
export function onTap(name, listener) {
  for (const input of inputs(name)) input.addEventListener("click", () => listener(input));
}

/**
 * @param {string} tag With any classes, as in "span.name".
 * @param {(Node | string)[]} children
 */
export function make(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

/**
 * Show one of a parent's children, and hide the others.
 * @param {string} id
 */
export function showOnly(id) {
  const shown = byId(id);
  for (const other of all(shown.parentNode ?? shown, ":scope > *")) other.hidden = other !== shown;
  all(document, "main")[0].scrollTo(0, 0);
}

/**
 * Have a screen reader say this, after what it is saying.
 * @param {string} text
 */
export function announce(text) {
  const region = byId("announcer");
  region.append(make("p", text));
  if (region.children.length > 20) region.firstElementChild?.remove();
}

export function wantsMotion() {
  return !matchMedia("(prefers-reduced-motion: reduce)").matches;
}
