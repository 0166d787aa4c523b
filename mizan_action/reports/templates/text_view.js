// Shows an input: alone, or beside the base's with the changed words marked.

const CONTEXT_CHARACTERS = 200;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]/u;

// In JSON each string has its own direction, or right-to-left keys and values would swap places.
const isolated = (json) => json.split(/("[^"\\\n]*(?:\\.[^"\\\n]*)*")/).map((piece) => (RIGHT_TO_LEFT.test(piece) ? make("bdi", "", piece) : piece));

// A long stretch without a change is folded, so that the changes are in sight.
function folded(text) {
  const letters = [...text], hidden = letters.length - 2 * CONTEXT_CHARACTERS;
  if (hidden < 2 * CONTEXT_CHARACTERS) return text;
  const [start, middle, end] = [[0, CONTEXT_CHARACTERS], [CONTEXT_CHARACTERS, -CONTEXT_CHARACTERS], [-CONTEXT_CHARACTERS]]
    .map((range) => letters.slice(...range).join(""));
  return [start, button("fold", `Show ${count(hidden)} unchanged characters`, (event) => event.target.replaceWith(middle)), end];
}

function partView({ role, code }, content) {
  const text = make("div", code ? "text code" : "text", content);
  return role ? make("div", /^(user|human)$/i.test(role) ? "turn asks" : "turn", make("small", "role", role), text) : text;
}

const plainView = (parts) => parts.map((part) => partView(part, part.code ? isolated(part.text) : part.text));
const joinedText = (parts) => parts.map((part) => `${part.role ?? ""}\n${part.text}\n`).join("");

// `runs` cover joinedText(parts), so each role and each text takes its share of them in turn.
function markedView(parts, runs, tag) {
  let at = 0, used = 0;
  function take(length, code) {
    const content = [];
    while (length > 0) {
      const { text, changed } = runs[at], piece = text.slice(used, used + length);
      content.push(changed ? make(tag, "", piece) : code && RIGHT_TO_LEFT.test(piece) ? isolated(piece) : folded(piece));
      length -= piece.length;
      used += piece.length;
      if (used === text.length) at++, (used = 0);
    }
    return content;
  }
  return parts.map((part) => {
    const [role, , content] = [part.role?.length ?? 0, 1, part.text.length, 1].map((length) => take(length, part.code));
    const view = partView(part, content);
    view.querySelector(".role")?.replaceChildren(make("span", "", role));
    return view;
  });
}

function textsView([head, base]) {
  if (!base) return make("div", "", plainView(head));
  const [before, after] = wordDiff(joinedText(base), joinedText(head));
  const side = (title, ...marked) => make("div", "", make("small", "", title), markedView(...marked));
  return make("div", "columns", side("Base", base, before, "del"), side("Head", head, after, "ins"));
}

function inputView([name, ...texts]) {
  const written = texts.map((text) => [{ text }]), read = texts.map(partsOf);
  const laidOut = read.map((parts, side) => parts ?? written[side]);
  const hidesTheChange = texts.length > 1 && joinedText(laidOut[0]) === joinedText(laidOut[1]);
  if (hidesTheChange || !read.some(Boolean)) return [make("h3", "", name), textsView(written)];
  let view = textsView(laidOut), asWritten = false;
  const toggle = button("small", "As written", () => {
    toggle.setAttribute("aria-pressed", (asWritten = !asWritten));
    view.replaceWith((view = textsView(asWritten ? written : laidOut)));
  });
  toggle.setAttribute("aria-pressed", false);
  return [make("h3", "", name, toggle), view];
}
