import { beginTyping, clearTyped, isTyping, startNaming } from "./naming.js";
import { scrollPost, showPost } from "./post.js";

// Nobody reads a post faster than this, so an earlier key was meant for the post before it.
const GLANCE_MS = 200;
const SLOW_MS = 2000;

const PURPOSES = {
  sample: "These verdicts become the truth that runs are scored on. They are never trained on.",
  disagreements: "These verdicts become corrections, which no stage may change.",
  kept: "Posts that the model keeps, in random order. These verdicts measure its precision and become corrections.",
};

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
let typingKeys = null;

// There is no time limit: a request that is given up on may yet be saved.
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

// Requests go one at a time, and no answer is taken until the last one's post is on the screen.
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
  if (!waiting && view?.post) glance = setTimeout(allowAnswers, GLANCE_MS, true);
}

function allowAnswers(allowed) {
  seenAt = allowed ? performance.now() : Infinity;
  for (const button of all("[data-answer], #common button")) button.disabled = !allowed;
}

function answer(choice, event, language) {
  if (!view?.post) return;
  const tooSoon = event.timeStamp < seenAt - 1; // browsers round both clocks
  if (tooSoon) return notify("That key came too soon for this post, and was ignored.");
  const verdict = { place: view.post.place, answer: choice, language };
  const path = `queues/${view.queue}`;
  clearTyped();
  inTurn(async () => showQueue(await ask(path, verdict, "Not saved. ")), "Still saving…");
}

function undo() {
  inTurn(async () => {
    if (!view?.last) return;
    const { id, time } = view.last;
    showQueue(await ask(`queues/${view.queue}`, { answer: "undo", id, time }, "Not undone. "));
  }, "Still saving…");
}

function openTab(wanted) {
  inTurn(async () => {
    about ??= setUp(await ask("about"));
    const next = typeof wanted === "number" ? about.tabs[about.tabs.indexOf(tab) + wanted] ?? tab : wanted;
    const name = about.tabs.includes(next) ? next : "sample";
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
  const question = about.language ? `Is this post in ${about.language}?` : "Which language is this post in?";
  showTab(queue, {
    "purpose": PURPOSES[queue],
    "progress": describeProgress(view),
    "question": post ? question : "Nothing is left in this queue.",
    "opinion": post?.opinion ?? "",
    "last-answer": last ? `Last saved, ${last.answer}:` : "",
    "last-text": last?.text ?? "",
  });
  Object.assign(element("bar"), { max: view.goal || 1, value: view.judged });
  element("undo").disabled = !last;
  if (view.notice) notify(view.notice);
  showPost(post?.text ?? "");
}

function showThresholds({ caption, table, advice, command }) {
  view = null;
  showTab("thresholds", { caption, advice: advice.join(" "), command });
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
  keys = {
    "arrowleft": () => openTab(-1),
    "arrowright": () => openTab(1),
    ...(reply.language ? askYesOrNo(reply) : askForName(reply)),
  };
  return reply;
}

function askYesOrNo({ language, tabs }) {
  element("language").textContent = language;
  return {
    y: (event) => answer("target", event),
    n: (event) => answer("other", event),
    s: (event) => answer("skip", event),
    u: undo,
    ...Object.fromEntries(tabs.map((name, place) => [place + 1, () => openTab(name)])),
  };
}

// Letters spell a language and digits choose one, so the other keys move.
function askForName({ common }) {
  const name = (code, event) => answer("language", event, code);
  const find = (text) => ask(`languages?typed=${encodeURIComponent(text)}`);
  typingKeys = startNaming(common, { find, answer: name, complain: notify });
  for (const button of all("[data-answer=target], [data-answer=other]")) button.hidden = true;
  const moved = { "[data-tab=sample]": "←", "[data-tab=disagreements]": "→", "[data-answer=skip]": "0", "#undo": "-" };
  for (const [button, key] of Object.entries(moved)) document.querySelector(`${button} kbd`).textContent = key;
  return {
    "0": (event) => answer("skip", event),
    "-": undo,
    ...Object.fromEntries(common.map(({ code }, place) => [place + 1, (event) => name(code, event)])),
  };
}

const SCROLLS = { "arrowdown": 0.5, "arrowup": -0.5, "pagedown": 1, "pageup": -1, " ": 1 };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  // On a keyboard without Latin letters, go by the key's position.
  const key = (/^[ -~]+$/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "")).toLowerCase();
  const action = (isTyping() ? typingKeys : keys)[key];
  const spaceIsTaken = key === " " && (isTyping() || event.target.matches?.("button"));
  if (action) {
    event.preventDefault();
    if (!event.repeat) action(event);
  } else if (view && key in SCROLLS && !spaceIsTaken) {
    event.preventDefault();
    scrollPost(SCROLLS[key]);
  } else if (typingKeys && (/^\p{L}$/u.test(event.key) || key === "backspace")) {
    beginTyping();
  }
});

function onClick(button, action) {
  button.addEventListener("click", (event) => {
    button.blur(); // or Space, pressed to scroll, would press it again
    action(event);
  });
}

for (const button of all("[data-answer]")) onClick(button, (event) => answer(button.dataset.answer, event));
for (const button of all("[data-tab]")) onClick(button, () => openTab(button.dataset.tab));
onClick(element("undo"), undo);
window.addEventListener("hashchange", () => location.reload());

openTab(new URLSearchParams(location.search).get("queue"));
