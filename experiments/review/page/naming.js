// The part of the review page in which a post's language is named. The reviewer presses a digit for a common
// language, clicks a button for a likely one, or types its code or name and presses Enter.

import { onPress } from "./keys.js";

const typed = document.getElementById("typed");
const list = document.getElementById("suggestions");
const shortcuts = document.getElementById("common");

// Callbacks from review.js. `find` looks up the languages for a typed text, `answer` saves a code, and `complain`
// shows a message.
let page;
let others = [];
let digits = {};
let chosen = -1;
let lookup;

export function startNaming(common, actions) {
  page = actions;
  shortcuts.append(...common.map((language, place) => button(language, place + 1)));
  digits = Object.fromEntries(common.map(({ code }, place) => [code, place + 1]));
  typed.addEventListener("input", () => {
    chosen = -1;
    lookup = isTyping() ? suggest(typed.value) : clearTyped();
  });
}

// The digits never change their meaning, so the ranked guesses and the languages named before get their own row.
export function showLikely(view) {
  others = view.others ?? [];
  if (!isTyping()) clearTyped();
}

export const isTyping = () => typed.value !== "";
export const beginTyping = () => typed.focus();

export function clearTyped() {
  typed.value = "";
  list.replaceChildren(...others.map((language) => option(language, digits[language.code])));
}

export const typingKeys = {
  enter: confirm,
  escape: clearTyped,
  arrowright: () => move(1),
  arrowdown: () => move(1),
  arrowleft: () => move(-1),
  arrowup: () => move(-1),
};

function button({ code, name, probability }, digit) {
  const made = Object.assign(document.createElement("button"), { value: code });
  const part = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  if (digit) made.append(part("kbd", digit), " ");
  made.append(name);
  if (probability) made.append(" ", part("b", `${Math.round(100 * probability)}%`));
  else if (!digit) made.append(" ", part("small", code));
  made.classList.toggle("guess", Boolean(probability));
  onPress(made, (event) => page.answer(code, event));
  return made;
}

const option = (language, digit) => Object.assign(button(language, digit), { role: "option" });

async function suggest(text) {
  const found = await page.find(text).catch((error) => page.complain(error.message));
  if (!found || text !== typed.value) return false;
  list.replaceChildren(...found.languages.map((language) => option(language)));
  if (found.certain) choose(0);
  return true;
}

// Enter saves the marked language. One is marked automatically only if the text can mean no other.
async function confirm(event) {
  if (!(await lookup) || !isTyping()) return;
  if (chosen >= 0) page.answer(list.children[chosen].value, event);
  else if (list.children.length) page.complain(`Not saved. Choose what “${typed.value}” means with → and Enter, or type on.`);
  else page.complain(`No language is called “${typed.value}”. Esc clears it.`);
}

async function move(steps) {
  if (await lookup) choose(Math.min(Math.max(0, chosen + steps), list.children.length - 1));
}

function choose(place) {
  chosen = place;
  [...list.children].forEach((made, each) => (made.ariaSelected = each === chosen));
}
