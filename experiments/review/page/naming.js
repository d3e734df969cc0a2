// Naming a post's language: a digit for a common one, or its code or name and Enter.

const typed = document.getElementById("typed");
const list = document.getElementById("suggestions");

let chosen = 0;
let lookup = Promise.resolve([]);

// `find` gives the languages for a text, `answer` takes a code and its event, and `complain` a message.
export function startNaming(common, { find, answer, complain }) {
  function button({ code, name }, key) {
    const made = document.createElement("button");
    made.append(Object.assign(document.createElement("kbd"), { textContent: key }), ` ${name}`);
    made.addEventListener("click", (event) => {
      made.blur();
      answer(code, event);
    });
    return made;
  }

  async function suggest(text) {
    const found = (await find(text).catch((error) => complain(error.message))) ?? [];
    if (text === typed.value) {
      list.replaceChildren(...found.map((language) => button(language, language.code)));
      list.hidden = !text;
      choose(0);
    }
    return found;
  }

  async function confirm(event) {
    const [text, place] = [typed.value, chosen];
    const language = (await lookup)[place];
    if (language) answer(language.code, event);
    else complain(`No language is called “${text}”.`);
  }

  const shortcuts = common.map((language, place) => button(language, place + 1));
  document.getElementById("common").append(...shortcuts);
  document.getElementById("naming").hidden = typed.hidden = false;
  typed.addEventListener("input", () => {
    chosen = 0;
    lookup = suggest(typed.value);
  });
  return {
    enter: confirm,
    escape: clearTyped,
    arrowright: () => choose(chosen + 1),
    arrowleft: () => choose(chosen - 1),
  };
}

export const isTyping = () => typed.value !== "";
export const beginTyping = () => typed.focus();

export function clearTyped() {
  typed.value = "";
  list.hidden = true;
}

function choose(place) {
  chosen = Math.max(0, Math.min(place, list.children.length - 1));
  [...list.children].forEach((option, each) => {
    Object.assign(option, { role: "option", ariaSelected: each === chosen });
  });
}
