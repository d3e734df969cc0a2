// Interprets key presses and clicks on the review page, for any keyboard layout. A double click counts once.

// Returns the character that the key types. A letter of another script stands for the Latin one on the same key.
export function keyOf(event, isTyping) {
  const isForeign = /^[\p{L}\p{M}]+$/u.test(event.key) && !/\p{sc=Latin}/u.test(event.key);
  const byPlace = isForeign && !isTyping && event.code.startsWith("Key");
  return (byPlace ? event.code.slice(3) : event.key).toLowerCase();
}

// Returns the digit on a key that needs Shift to type it, if it was pressed without. On a French keyboard, the 6 key
// then types "-".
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
    if (event.detail) button.blur(); // After a mouse click, Space should scroll and not press the button again.
    if (event.detail < 2) action(event);
  });
}
