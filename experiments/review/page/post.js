// Shows a post on the review page. The font shrinks until the post fits, and each line gets its own text direction.

const SIZES_PX = [21, 19, 17, 15];
// A link ends with its ASCII, since many scripts put no space before the next word.
const MARKUP = /(https?:\/\/[!-~]+|@[\w.-]+(?:@[\w.-]+)?)/;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

const box = document.getElementById("post");
const more = document.getElementById("more");

export function showPost(text) {
  box.replaceChildren(...text.trim().replace(/\n\s*\n/g, "\n\n").split("\n").map(asLine));
  box.scrollTop = 0;
  fit();
}

export function scrollPost(pages) {
  box.scrollBy(0, pages * box.clientHeight * 0.8);
}

export function asLine(text) {
  const line = document.createElement("div");
  const parts = text.split(MARKUP); // Words and markup alternate.
  const words = parts.filter((_, place) => place % 2 === 0).join(" ");
  line.dir = direction(words.replace(/#\S+|^RT\b/g, "")) ?? direction(words) ?? "ltr";
  line.classList.toggle("gap", !text);
  line.append(...parts.map((part, place) => (place % 2 ? isolated(part) : part)), text && "\n");
  return line;
}

// Returns the direction of most of the letters. Browsers go by the first letter, which is often part of a mention.
function direction(text) {
  const letters = text.match(/\p{L}/gu);
  if (!letters) return null;
  return letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length * 2 >= letters.length ? "rtl" : "ltr";
}

function isolated(markup) {
  return Object.assign(document.createElement("bdi"), { dir: "ltr", textContent: markup });
}

function fit() {
  for (const size of SIZES_PX) {
    box.style.fontSize = `${size}px`;
    if (box.scrollHeight <= box.clientHeight) break;
  }
  showCue();
}

function showCue() {
  more.hidden = box.scrollHeight - box.scrollTop - box.clientHeight < 2;
}

box.addEventListener("scroll", showCue);
new ResizeObserver(fit).observe(box.parentElement);
more.addEventListener("click", () => {
  more.blur();
  scrollPost(1);
});
