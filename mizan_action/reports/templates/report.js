// The browser of cases. Users' text only ever becomes text nodes.

const PAGE = 50;
const FLAGS = {
  all: { button: "All" },
  failing: { button: "Failing", tone: "bad" },
  error: { button: "Errors", tone: "warn" },
  disagrees: { button: "Disagreements", tone: "warn" },
  quarantined: { button: "In quarantine", tone: "quiet" },
  changed: { button: "Changed", tone: "quiet" },
};
const ORDERS = {
  attention: () => 0,
  score: (a, b) => (a.value ?? Infinity) - (b.value ?? Infinity) || 0,
  drop: (a, b) => (a.delta ?? 0) - (b.delta ?? 0),
};

const byId = (id) => document.getElementById(id);
const dataOf = (id) => JSON.parse(byId(id).textContent);
const count = (number) => number.toLocaleString("en");

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flat().filter(Boolean));
  return element;
}

const badge = (text, tone = "") => text && make("span", `badge ${tone}`, text);
const textBox = (...content) => Object.assign(make("div", "text", ...content), { dir: "auto" });

function inputView([name, head, base]) {
  if (base === undefined) return [make("h3", "", name), textBox(head)];
  const [before, after] = wordDiff(base, head);
  const side = (title, parts, tag) =>
    make("div", "", make("small", "", title), textBox(parts.map((run) => (run.changed ? make(tag, "", run.text) : run.text))));
  return [make("h3", "", name), make("div", "columns", side("Base", before, "del"), side("Head", after, "ins"))];
}

let mediaFiles;

function mediaView([name, location]) {
  mediaFiles ??= new Map(dataOf("media-data").filter(Boolean));
  const { url, absent } = mediaFiles.get(location);
  const caption = make("small", "", absent ? `${location} (${absent})` : location);
  if (!url) return [make("h3", "", name), caption];
  const tag = { image: "img", audio: "audio", video: "video" }[url.slice("data:".length, url.indexOf("/"))];
  return [make("h3", "", name), Object.assign(make(tag), { src: url, alt: location, controls: true }), caption];
}

function criterionRow([group, criterion, score, rationale]) {
  const name = make("td", "", group && `${group}: `, criterion, make("small", "", rationale));
  return make("tr", "", name, make("td", "score", score));
}

function sideView(side) {
  return make(
    "div", "side",
    make("small", "", side.title),
    make("strong", `verdict ${side.tone}`, side.verdict),
    (side.notes ?? []).map((note) => badge(note)),
    side.reason && Object.assign(make("p", "", side.reason), { dir: "auto" }),
    side.criteria && make("table", "", side.criteria.map(criterionRow)),
    side.output && make("pre", "", side.output),
  );
}

function memberView(member) {
  const title = make("h3", "", member.metric, member.label && badge(`labelled ${member.label}`));
  return [title, make("div", "columns", member.sides.map(sideView))];
}

function caseBody(item) {
  return make(
    "div", "body",
    make("small", "", [item.set, item.place, ...item.tags].filter(Boolean).join(" · ")),
    item.inputs.flatMap(inputView),
    Object.entries(item.media).flatMap(mediaView),
    item.members.flatMap(memberView),
  );
}

function caseView(item) {
  const preview = (item.inputs.find((input) => input.length > 2) ?? item.inputs.at(-1))?.[1] ?? "";
  const flags = item.flags.filter((flag) => flag !== "changed" || !item.change);
  const summary = make(
    "summary", "",
    make("span", "name", item.id),
    make("span", "preview", preview.slice(0, 200)),
    item.mustPass && badge("must pass"),
    flags.map((flag) => badge(flag, FLAGS[flag].tone)),
    badge(item.change, item.delta < 0 ? "bad" : "good"),
    make("span", "score", item.score),
  );
  const view = make("details", "case", summary);
  view.addEventListener("toggle", () => view.append(caseBody(item)), { once: true });
  return view;
}

function searchText(item) {
  const sides = item.members.flatMap((member) => member.sides);
  const said = sides.map((side) => [side.reason, side.output, side.criteria]);
  const inputs = item.inputs.map((input) => input.slice(1));
  return [item.id, item.tags, inputs, Object.values(item.media), said].flat(Infinity).join("\n").toLowerCase();
}

function fillChoices(select, values) {
  const choices = [...new Set(values)].sort();
  for (const value of choices) select.add(new Option(value, value));
  select.hidden = choices.length < (select.id === "set" ? 2 : 1);
}

function browse() {
  const cases = dataOf("case-data").filter(Boolean), totals = dataOf("totals");
  const has = (item, flag) => flag === "all" || item.flags.includes(flag);
  let flag = "all", page = 0;

  function show() {
    const [set, tag, order] = ["set", "tag", "order"].map((id) => byId(id).value);
    const query = byId("search").value.trim().toLowerCase();
    const found = cases
      .filter((item) => has(item, flag) && (!set || item.set === set) && (!tag || item.tags.includes(tag)))
      .filter((item) => !query || (item.text ??= searchText(item)).includes(query))
      .sort(ORDERS[order]);
    const first = page * PAGE, last = Math.min(first + PAGE, found.length);
    byId("list").replaceChildren(...found.slice(first, last).map(caseView));
    byId("shown").textContent = found.length ? `${count(first + 1)}–${count(last)} of ${count(found.length)}` : "No case matches.";
    byId("previous").disabled = page === 0;
    byId("next").disabled = last === found.length;
    byId("previous").hidden = byId("next").hidden = found.length <= PAGE;
    for (const button of byId("flags").children) button.setAttribute("aria-pressed", button.value === flag);
  }

  function showPage(number) {
    page = number;
    show();
  }

  for (const [name, { button: title }] of Object.entries(FLAGS).filter(([name]) => totals[name])) {
    const here = cases.filter((item) => has(item, name)).length;
    const button = make("button", "", `${title} ${count(here)}${here < totals[name] ? ` of ${count(totals[name])}` : ""}`);
    button.value = name;
    button.addEventListener("click", () => {
      flag = name;
      showPage(0);
    });
    byId("flags").append(button);
  }
  fillChoices(byId("set"), cases.map((item) => item.set));
  fillChoices(byId("tag"), cases.flatMap((item) => item.tags));
  if (!cases.some((item) => item.delta)) document.querySelector("#order [value=drop]").remove();
  for (const id of ["search", "set", "tag", "order"]) byId(id).addEventListener("input", () => showPage(0));
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    byId(id).addEventListener("click", () => {
      showPage(page + step);
      byId("cases").scrollIntoView();
    });
  }
  if (cases.length < totals.all) {
    byId("capped").hidden = false;
    byId("capped").textContent =
      `This page holds ${count(cases.length)} of ${count(totals.all)} cases, those that need attention first. ` +
      "All of them are in judgements.jsonl.";
  }
  show();
}

if (byId("cases")) browse();
