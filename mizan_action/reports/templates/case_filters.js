// Which cases a choice of filters leaves, in what order, and how many each other choice would leave.

const FLAGS = {
  all: { button: "All" },
  failing: { button: "Failing", tone: "bad" },
  fell: { button: "Fell", tone: "bad" },
  error: { button: "Errors", tone: "warn" },
  disagrees: { button: "Disagreements", tone: "warn" },
  quarantined: { button: "In quarantine", tone: "quiet" },
  changed: { button: "Changed", tone: "quiet" },
};
const hasFlag = (item, flag) => flag === "all" || item.flags.includes(flag);
const ORDERS = {
  attention: () => 0,
  score: (a, b) => (a.value ?? Infinity) - (b.value ?? Infinity) || 0,
  // An error with no base to compare with may hide a drop, so it comes straight after the known ones.
  drop: (a, b) => (b.drop ?? 0) - (a.drop ?? 0) || hasFlag(b, "error") - hasFlag(a, "error") || (a.delta ?? 0) - (b.delta ?? 0),
};

function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

function filterCases(cases, { show, search, set, tag, cause, order }) {
  const query = search.trim().toLowerCase();
  const matching = cases
    .filter((item) => (!set || item.set === set) && (!tag || item.tags.includes(tag)))
    .filter((item) => !query || (item.text ??= searchText(item)).includes(query));
  return {
    found: matching.filter((item) => hasFlag(item, show) && (!cause || item.causes.includes(cause))).sort(ORDERS[order]),
    flags: tally(matching.flatMap((item) => item.flags)).set("all", matching.length),
    causes: tally(matching.flatMap((item) => item.causes)),
  };
}
