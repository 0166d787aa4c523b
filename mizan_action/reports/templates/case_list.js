// The list of cases and its controls. Every control changes the address, and the list is drawn from the address.

const PAGE = 50;
const MOST_CAUSES = 8;
const FIELDS = ["search", "set", "tag", "order"];

function fillChoices(select, values, fewest) {
  const choices = [...new Set(values)].sort();
  for (const value of choices) select.add(new Option(value, value));
  select.hidden = choices.length < fewest;
}

function browse(cases) {
  let page = 1, typing = false;

  function choose(changes, options) {
    writeAddress({ ...readAddress(), page: "1", case: "", in: "", ...changes }, options);
    typing = "search" in changes;
    draw();
  }

  function drawControls(choice, flags, causes) {
    for (const id of FIELDS) if (byId(id).value !== choice[id]) byId(id).value = choice[id];
    for (const each of byId("flags").children) {
      each.textContent = `${FLAGS[each.value].button} ${count(flags.get(each.value) ?? 0)}`;
      each.setAttribute("aria-pressed", each.value === choice.show);
    }
    const commonest = [...causes].sort((a, b) => b[1] - a[1]), more = commonest.length - MOST_CAUSES;
    const rows = commonest.filter(([cause], at) => at < MOST_CAUSES || cause === choice.cause).map(([cause, number]) => {
      const chosen = cause === choice.cause;
      const row = button("cause", [make("strong", "", count(number)), " ", cause], () => choose({ show: "error", cause: chosen ? "" : cause }));
      row.setAttribute("aria-pressed", chosen);
      return row;
    });
    const rest = more > 0 && make("small", "", `Rarer causes, not listed: ${count(more)}.`);
    byId("causes").replaceChildren(make("div", "", rows.length && make("small", "", "Cases with an error, by cause"), rows, rest));
  }

  function rowOf(item, open) {
    const view = caseView(item, open);
    view.firstChild.addEventListener("click", () => {
      const linked = view.open ? { case: "", in: "" } : { case: item.case, in: item.set };
      writeAddress({ ...readAddress(), page: String(page), ...linked }, { replace: true });
    });
    return view;
  }

  function draw() {
    const choice = readAddress(), { found, flags, causes } = filterCases(cases, choice);
    const linked = choice.case ? found.findIndex((item) => item.case === choice.case && (!choice.in || item.set === choice.in)) : -1;
    const asked = linked < 0 ? parseInt(choice.page) || 1 : Math.floor(linked / PAGE) + 1;
    page = Math.max(1, Math.min(asked, Math.ceil(found.length / PAGE)));
    const first = (page - 1) * PAGE, last = Math.min(first + PAGE, found.length);
    drawControls(choice, flags, causes);
    byId("absent").hidden = !choice.case || linked >= 0;
    byId("absent").textContent = `The link names the case ${choice.case}, which is not among these.`;
    byId("list").replaceChildren(...found.slice(first, last).map((item, at) => rowOf(item, first + at === linked)));
    byId("shown").textContent = found.length ? `${count(first + 1)}–${count(last)} of ${count(found.length)}` : "No case matches.";
    byId("clear").hidden = found.length === cases.length;
    byId("previous").disabled = page === 1;
    byId("next").disabled = last === found.length;
    byId("previous").hidden = byId("next").hidden = found.length <= PAGE;
  }

  function follow() {
    typing = false;
    draw();
    if (location.hash) (document.querySelector(".case[open]") ?? byId("cases")).scrollIntoView();
  }

  for (const flag of Object.keys(FLAGS).filter((each) => cases.some((item) => hasFlag(item, each)))) {
    byId("flags").append(Object.assign(button("", "", () => choose({ show: flag, cause: "" })), { value: flag }));
  }
  fillChoices(byId("set"), cases.map((item) => item.set), 2);
  fillChoices(byId("tag"), cases.flatMap((item) => item.tags), 1);
  document.querySelector("#order [value=drop]").hidden = !cases.some((item) => item.drop || item.delta);
  // A search is one step of the history, however many keys it took.
  for (const id of FIELDS) byId(id).oninput = () => choose({ [id]: byId(id).value }, { replace: typing && id === "search" });
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    byId(id).onclick = () => {
      choose({ page: String(page + step) });
      byId("cases").scrollIntoView();
    };
  }
  byId("clear").onclick = () => choose(NO_CHOICE);
  // Following this link would drop the filters from the address.
  byId("to-cases").onclick = (event) => {
    event.preventDefault();
    byId("cases").scrollIntoView();
  };
  const cut = cases.filter((item) => item.cut).length;
  byId("capped").hidden = !cut;
  byId("capped").textContent = `Of ${count(cut)} cases this page holds, and searches, only the start of the inputs. They are whole in judgements.jsonl.`;
  addEventListener("popstate", follow);
  follow();
}
