// What a key or a click means, on any keyboard. Nothing counts twice, and nothing that could mean two things counts.

// The character that the key types. A letter of another script stands for the Latin one that shares its key.
export function keyOf(event, isTyping) {
  const isForeign = /^[\p{L}\p{M}]+$/u.test(event.key) && !/\p{sc=Latin}/u.test(event.key);
  const byPlace = isForeign && !isTyping && event.code.startsWith("Key");
  return (byPlace ? event.code.slice(3) : event.key).toLowerCase();
}

// The digit on a key that types something else without Shift, as the French 6 types "-" and the Czech 4 "č".
export function missedDigit(event) {
  const digit = event.code.match(/^Digit(\d)$/)?.[1];
  return event.shiftKey || /^\d$/.test(event.key) ? undefined : digit;
}

// Enter and Space press the button that has the focus.
export function pressesButton(event) {
  return ["Enter", " "].includes(event.key) && event.target instanceof HTMLButtonElement;
}

export function onPress(button, action) {
  button.addEventListener("click", (event) => {
    if (event.detail) button.blur(); // after the mouse, Space scrolls and does not press the button again
    if (event.detail < 2) action(event);
  });
}
