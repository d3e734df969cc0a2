// The review page. It shows one post at a time, and sends each answer (a "verdict") to the server, whose requests
// are listed in server.py. Each tab but Thresholds is a queue of posts.

import { keyOf, missedDigit, onPress, pressesButton } from "./keys.js";
import { beginTyping, clearTyped, isTyping, showLikely, startNaming, typingKeys } from "./naming.js";
import { asLine, scrollPost, showPost } from "./post.js";

// Nobody reads a post faster than this, so an earlier key was meant for the post before it.
const GLANCE_MS = 200;
const SLOW_MS = 2000;

const purposes = ({ hasGold, keptFrom }) => ({
  sample: hasGold
    ? "This run is scored on eval.gold, so it neither scores nor learns these verdicts. They measure recall, and score runs that have no gold."
    : "These verdicts become the truth that runs are scored on. They are never trained on.",
  teach: "The posts that would teach the model most, chosen anew as you answer. The next run learns every verdict.",
  disagreements: "These verdicts become corrections, which no stage may change.",
  kept: `Posts that the model scores ${keptFrom} or more, in random order. These verdicts measure its precision and become corrections.`,
});

// Where a language is named, letters spell it and digits choose it, so the other answers have other keys.
const YES_OR_NO = { target: "Y", other: "N", skip: "S", undo: "U" };
const NAMING = { other: ".", none: ",", skip: "0", undo: "-" };
const SCROLLS = { "arrowdown": 0.5, "arrowup": -0.5, "pagedown": 1, "pageup": -1, " ": 1 };

const element = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

let about = null;
let tab = null;
let view = null;
let requests = Promise.resolve();
let waiting = 0;
let seenAt = Infinity;
let glance;
let keys = {};
let isNaming = false;

// Calls the server. There is no timeout, because a verdict might still be saved after the page had given up on it.
async function ask(path, verdict, refusal = "") {
  const response = await fetch(path, {
    method: verdict ? "POST" : "GET",
    headers: { "Authorization": `Bearer ${location.hash.slice(1)}`, "Content-Type": "application/json" },
    body: verdict && JSON.stringify(verdict),
  }).catch(() => {
    const doubt = verdict ? "Not confirmed. " : "";
    throw new Error(`${doubt}The server does not answer. Start python -m experiments.review again and open its link.`);
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(refusal + reply.error);
  return reply;
}

// Runs requests one at a time. No answer is accepted until the post that the last one returned is on the screen.
function inTurn(work, slowly = "Still loading…") {
  waiting += 1;
  clearTimeout(glance);
  allowAnswers(false);
  notify("");
  const slow = setTimeout(notify, SLOW_MS, slowly);
  requests = requests
    .then(work)
    .then(() => showError(""), (error) => showError(error.message))
    .then(() => {
      waiting -= 1;
      clearTimeout(slow);
      if (element("notice").textContent === slowly) notify("");
      requestAnimationFrame(allowAnswersAfterGlance);
    });
}

function allowAnswersAfterGlance() {
  clearTimeout(glance);
  if (!waiting) glance = setTimeout(allowAnswers, GLANCE_MS, true);
}

function allowAnswers(allowed) {
  seenAt = allowed ? performance.now() : Infinity;
  for (const button of all("[data-answer], #common button")) {
    button.ariaDisabled = !(allowed && subjectOf(button.dataset.answer));
  }
}

// An undo is about the verdict under the buttons, and any other answer about the post above them.
const subjectOf = (choice) => (choice === "undo" ? view?.last : view?.post);

function answer(choice, event, language) {
  if (choice === "none") return answer("language", event, "und");
  if (!subjectOf(choice)) return;
  const tooSoon = event.timeStamp < seenAt - 1; // Browsers round both clocks.
  if (tooSoon) return notify("That came too soon for what is on the screen, and was ignored.");
  const { place, id, time } = subjectOf(choice);
  const [path, refusal] = [`queues/${view.queue}`, choice === "undo" ? "Not undone. " : "Not saved. "];
  clearTyped();
  inTurn(async () => showQueue(await ask(path, { answer: choice, place, language, id, time }, refusal)), "Still saving…");
}

function openTab(wanted) {
  inTurn(async () => {
    about ??= setUp(await ask("about"));
    const next = typeof wanted === "number" ? about.tabs[about.tabs.indexOf(tab) + wanted] ?? tab : wanted;
    const name = [next, about.hasGold && "teach", "sample"].find((each) => about.tabs.includes(each));
    clearTyped();
    if (name === "thresholds") showThresholds(await ask(name));
    else showQueue(await ask(`queues/${name}`));
  });
}

function notify(message) {
  element("notice").textContent = message;
}

function showError(message) {
  element("error").textContent = message;
  element("error").hidden = !message;
}

function showTab(name, texts) {
  tab = name;
  for (const [id, text] of Object.entries(texts)) element(id).textContent = text;
  for (const button of all("[data-tab]")) button.setAttribute("aria-pressed", button.dataset.tab === tab);
  element("thresholds").hidden = tab !== "thresholds";
  element("queue").hidden = tab === "thresholds";
  history.replaceState(null, "", `?queue=${tab}${location.hash}`);
}

function showQueue(reply) {
  view = reply;
  const { queue, post, last } = view;
  showAnswers(!about.language || queue === "teach");
  const question = isNaming ? "Which language is this post in?" : `Is this post in ${about.language}?`;
  showTab(queue, {
    "purpose": purposes(about)[queue],
    "progress": describeProgress(view),
    "question": post ? question : "Nothing is left in this queue.",
    "opinion": post?.opinion ?? "",
    "effect": view.effect ?? "",
    "last-answer": last ? `Last saved, ${last.answer}:` : "",
  });
  element("last-text").replaceChildren(asLine(last?.text.replace(/\s+/g, " ") ?? ""));
  Object.assign(element("bar"), { max: view.goal || 1, value: view.judged });
  if (view.notice) notify(view.notice);
  showLikely(view);
  showPost(post?.readable ?? post?.text ?? "");
}

function showAnswers(byName) {
  isNaming = byName;
  element("naming").hidden = element("typed").hidden = !isNaming;
  element("yes").textContent = about.language;
  element("no").textContent = isNaming ? `Not ${about.language}` : "Other";
  keys = {};
  for (const button of all("[data-answer]")) {
    const choice = button.dataset.answer;
    const key = choice === "other" && !about.language ? "" : (isNaming ? NAMING : YES_OR_NO)[choice];
    button.hidden = !key;
    button.firstChild.textContent = key;
    if (key) keys[key.toLowerCase()] = (event) => answer(choice, event);
  }
  if (isNaming) about.common.forEach(({ code }, place) => (keys[place + 1] = (event) => answer("language", event, code)));
}

function showThresholds({ caption, table, advice, command }) {
  [view, keys, isNaming] = [null, {}, false];
  showTab("thresholds", { caption, advice: advice.join(" "), command });
  element("command").hidden = !command;
  const made = (tag, children) => {
    const parent = document.createElement(tag);
    parent.append(...children);
    return parent;
  };
  const rows = table.map((row, place) => made("tr", row.map((cell) => made(place ? "td" : "th", [cell]))));
  element("table").replaceChildren(...rows);
}

function describeProgress({ judged, skipped, left, goal }) {
  const count = (number) => number.toLocaleString("en");
  const aim = judged < goal ? ` (aim for ${count(goal)})` : "";
  return `${count(judged)} judged${aim}, ${count(skipped)} skipped, ${count(left)} left`;
}

function setUp(reply) {
  element("source").textContent = element("source").title = reply.source;
  for (const button of all("[data-tab]")) button.hidden = !reply.tabs.includes(button.dataset.tab);
  document.querySelector("nav").hidden = false;
  startNaming(reply.common, {
    find: (text) => ask(`languages?typed=${encodeURIComponent(text)}`),
    answer: (code, event) => answer("language", event, code),
    complain: notify,
  });
  return reply;
}

function actionOf(event) {
  if (event.ctrlKey || event.metaKey) {
    return keyOf(event, false) === "z" && !event.shiftKey && !isTyping() && (() => answer("undo", event));
  }
  const key = keyOf(event, isNaming);
  if (isTyping()) return typingKeys[key];
  if (isNaming && missedDigit(event)) {
    notify(`On this keyboard, ${missedDigit(event)} needs Shift.${key === NAMING.undo ? " To undo, press Ctrl+Z." : ""}`);
    return !spells(event) && (() => {});
  }
  if (key === "arrowleft" || key === "arrowright") return () => openTab(key === "arrowleft" ? -1 : 1);
  return key in SCROLLS && view ? () => scrollPost(SCROLLS[key]) : keys[key];
}

const spells = (event) => /^(\p{L}|Dead|Process|Backspace)$/u.test(event.key) && !event.ctrlKey && !event.metaKey;

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.isComposing) return;
  if (pressesButton(event)) return event.repeat && event.preventDefault();
  const action = actionOf(event);
  if (action) {
    event.preventDefault();
    if (!event.repeat || event.key.toLowerCase() in SCROLLS) action(event);
  } else if (isNaming && spells(event)) {
    beginTyping();
  }
});

for (const button of all("[data-answer]")) onPress(button, (event) => answer(button.dataset.answer, event));
for (const button of all("[data-tab]")) onPress(button, () => openTab(button.dataset.tab));
for (const button of all("[data-step]")) onPress(button, () => openTab(Number(button.dataset.step)));
window.addEventListener("hashchange", () => location.reload());

openTab(new URLSearchParams(location.search).get("queue"));
