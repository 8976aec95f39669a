// Building elements. Text only ever becomes a text node, so nobody's words can become markup.
"use strict";

function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  element.append(...present.map((child) => (typeof child === "string" ? visible(child) : child)));
  return element;
}

// Characters that hide or reorder text are spelt out: what the user approves must be what they read.
function visible(text) {
  const code = (character) => character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return text.replace(/\r\n/g, "\n").replace(/(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}]/gu, (c) => `‹U+${code(c)}›`);
}

function when(time) {
  return new Date(time).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
}
