"use strict";

// Making elements. Users' text only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const dataOf = (id) => JSON.parse(byId(id).textContent);
const count = (number) => number.toLocaleString("en");

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const badge = (text, tone = "") => text && make("span", `badge ${tone}`, text);
const button = (className, content, onclick) => Object.assign(make("button", className, content), { onclick });
