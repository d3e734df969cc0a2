// Nobody reads a post faster than this, so an earlier key was meant for the post before it.
const GLANCE_MS = 200;
const PATIENCE_MS = 15000;

const PURPOSES = {
  sample: "These verdicts become the truth that runs are scored on. They are never trained on.",
  disagreements: "These verdicts become corrections, which no stage may change.",
};

const element = (id) => document.getElementById(id);
const answerButtons = document.querySelectorAll("[data-answer]");
const queueButtons = document.querySelectorAll("[data-queue]");

let view = null;
let requests = Promise.resolve();
let waiting = 0;
let seenAt = Infinity;
let glance;

async function ask(queue, verdict) {
  const response = await fetch(`queues/${queue}`, {
    method: verdict ? "POST" : "GET",
    headers: { "Authorization": `Bearer ${location.hash.slice(1)}`, "Content-Type": "application/json" },
    body: verdict && JSON.stringify(verdict),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => {
    throw new Error("The server does not answer. Start python -m experiments.review again and open its link.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

// Requests go one at a time, and no answer is taken until the last one's post is on the screen.
function inTurn(request, failure = "") {
  waiting += 1;
  clearTimeout(glance);
  allowAnswers(false);
  requests = requests
    .then(request)
    .then((reply) => {
      if (reply) show(reply);
    })
    .catch((error) => showError(failure + error.message))
    .then(() => {
      waiting -= 1;
      requestAnimationFrame(allowAnswersAfterGlance);
    });
}

function allowAnswersAfterGlance() {
  clearTimeout(glance);
  if (!waiting && view?.post) glance = setTimeout(allowAnswers, GLANCE_MS, true);
}

function allowAnswers(allowed) {
  seenAt = allowed ? performance.now() : Infinity;
  for (const button of answerButtons) button.disabled = !allowed;
}

function answer(choice, event) {
  if (!view?.post) return;
  const tooSoon = event.timeStamp < seenAt - 1; // browsers round both clocks
  element("notice").textContent = tooSoon ? "That key came too soon for this post, and was ignored." : "";
  if (tooSoon) return;
  const { queue, post } = view;
  inTurn(() => ask(queue, { place: post.place, answer: choice }), "Not saved. ");
}

function undo() {
  element("notice").textContent = "";
  inTurn(() => view?.last && ask(view.queue, { place: view.last.place, answer: "undo" }), "Not undone. ");
}

function openQueue(queue) {
  element("notice").textContent = "";
  inTurn(() => ask(queue));
}

function showError(message) {
  element("error").textContent = message;
  element("error").hidden = !message;
}

function show(reply) {
  view = reply;
  const { queue, language, post, last } = view;
  const names = { target: language, other: "other", skip: "skipped" };
  const texts = {
    "source": view.source,
    "purpose": PURPOSES[queue],
    "progress": describeProgress(view),
    "question": post ? `Is this post in ${language}?` : "Nothing is left in this queue.",
    "post": post?.text ?? "Run the sweep again to use your verdicts.",
    "opinion": post?.opinion ?? "",
    "language": language,
    "last-answer": last ? `Last saved, ${names[last.answer]}:` : "",
    "last-text": last?.text ?? "",
  };
  for (const [id, text] of Object.entries(texts)) element(id).textContent = text;
  for (const button of queueButtons) button.setAttribute("aria-pressed", button.dataset.queue === queue);
  Object.assign(element("bar"), { max: view.goal || 1, value: view.judged });
  element("undo").disabled = !last;
  element("post").scrollTop = 0;
  document.querySelector("main").hidden = false;
  history.replaceState(null, "", `?queue=${queue}${location.hash}`);
  showError("");
}

function describeProgress({ judged, skipped, left, goal }) {
  const count = (number) => number.toLocaleString("en");
  const aim = judged < goal ? ` (aim for ${count(goal)})` : "";
  return `${count(judged)} judged${aim}, ${count(skipped)} skipped, ${count(left)} left`;
}

const KEYS = {
  y: (event) => answer("target", event),
  n: (event) => answer("other", event),
  s: (event) => answer("skip", event),
  u: undo,
  1: () => openQueue("sample"),
  2: () => openQueue("disagreements"),
};

document.addEventListener("keydown", (event) => {
  // On a keyboard without Latin letters, go by the key's position.
  const key = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "");
  const action = KEYS[key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat) action(event);
});

function onClick(button, action) {
  button.addEventListener("click", (event) => {
    button.blur(); // or Space, pressed to scroll, would press it again
    action(event);
  });
}

for (const button of answerButtons) onClick(button, (event) => answer(button.dataset.answer, event));
for (const button of queueButtons) onClick(button, () => openQueue(button.dataset.queue));
onClick(element("undo"), undo);
window.addEventListener("hashchange", () => location.reload());

const requested = new URLSearchParams(location.search).get("queue");
openQueue(Object.hasOwn(PURPOSES, requested) ? requested : "sample");
