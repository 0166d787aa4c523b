// What the list shows is kept after the # of the page's address, so that it can be linked to and Back restores it.

const NO_CHOICE = { show: "all", search: "", set: "", tag: "", cause: "", order: "attention", page: "1", case: "", in: "" };

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const choice = Object.fromEntries(Object.entries(NO_CHOICE).map(([key, usual]) => [key, given.get(key) ?? usual]));
  if (!Object.hasOwn(FLAGS, choice.show)) choice.show = NO_CHOICE.show;
  if (!Object.hasOwn(ORDERS, choice.order)) choice.order = NO_CHOICE.order;
  return choice;
}

function addressOf(choice) {
  const chosen = Object.entries(choice).filter(([key, value]) => value !== NO_CHOICE[key]);
  return `#${new URLSearchParams(chosen).toString() || "cases"}`;
}

function writeAddress(choice, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", addressOf(choice));
}
