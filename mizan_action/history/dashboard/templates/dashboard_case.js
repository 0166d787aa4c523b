// The case that the address names, run by run. Users' text only ever becomes text nodes.

const { runs, cases } = JSON.parse(document.querySelector("script[type]").textContent);
const [TOP, HEIGHT] = [10, 70];

function node(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

const written = (name, value) => (name === "Assertions" ? ["fail", "pass"][value] : null) ?? value ?? "—";

function chart(name, results) {
  const values = results.map(({ scores }) => scores.get(name));
  const known = values.filter(Number.isFinite);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const x = (at) => `${(100 * (at + 0.5)) / values.length}%`;
  const y = (value) => TOP + HEIGHT * (high > low ? (high - value) / (high - low) : 0.5);
  const marks = [...new Set(known.length ? [low, high] : [])].flatMap((value) => [
    shape("line", { class: "track", x1: 0, x2: "100%", y1: y(value), y2: y(value) }),
    shape("text", { class: "note", x: -6, y: y(value) + 4, "text-anchor": "end" }, written(name, value)),
  ]);
  values.forEach((value, at) => {
    const [before, { change }] = [values[at - 1], results[at].run];
    if (change) marks.push(shape("line", { class: "change", x1: x(at), x2: x(at), y1: 2, y2: TOP + HEIGHT }));
    if (!Number.isFinite(value)) return;
    if (Number.isFinite(before) && !change) marks.push(shape("line", { class: "trend", x1: x(at - 1), x2: x(at), y1: y(before), y2: y(value) }));
    marks.push(shape("circle", { class: "run", cx: x(at), cy: y(value), r: 2.5 }));
  });
  const size = { class: "plot", width: "100%", height: HEIGHT + 2 * TOP, role: "img", "aria-label": `${name}, run by run` };
  return node("figure", node("figcaption", node("code", name)), Object.assign(node("div", shape("svg", size, ...marks)), { className: "chart" }));
}

function row({ run, scores }, names) {
  const link = Object.assign(node("a", run.moment), { href: `../runs/${run.id}.html` });
  const cells = names.map((name) => Object.assign(node("td", written(name, scores.get(name))), { className: scores.get(name) === "error" ? "warn" : "" }));
  return node("tr", node("td", link, node("small", run.kind + (run.change && ` · changed: ${run.change}`))), ...cells);
}

function show() {
  const id = new URLSearchParams(location.hash.slice(1)).get("case");
  const results = (new Map(cases).get(id) ?? []).map(([at, ...values]) => ({
    run: runs[at],
    scores: new Map(runs[at].columns.map((name, column) => [name, values[column]])),
  }));
  const names = [...new Set(results.flatMap(({ run }) => run.columns))];
  document.querySelector("h1").textContent = id ?? "No case is named";
  document.querySelector("[role=status]").textContent = `The case is in ${results.length} of the set's last ${runs.length} runs.`;
  document.querySelector(".followed").hidden = !results.length;
  document.querySelector(".columns").replaceChildren(...names.map((name) => chart(name, results)));
  document.querySelector("thead").replaceChildren(node("tr", ...["Started (UTC)", ...names].map((name) => node("th", name))));
  document.querySelector("tbody").replaceChildren(...results.map((result) => row(result, names)).reverse());
}

addEventListener("hashchange", show);
show();
