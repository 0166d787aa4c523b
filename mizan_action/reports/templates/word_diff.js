// Which words of two texts differ, for texts of any length.

const MOST_EDITS = 1000;
const ANCHOR_WORDS = 6;
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]`;
const WORD = new RegExp(
  String.raw`(${UNSPACED}{1,500})|(?:(?!${UNSPACED})[\p{L}\p{M}\p{N}])+|\s+|\p{RI}{2}|.(?:\p{M}|\p{EMod}|\u200d.)*`, "gsu",
);
const segmenter = Intl.Segmenter && new Intl.Segmenter("en", { granularity: "word" });

// Scripts that are written without spaces are split by the browser's dictionary, or failing that by character.
function wordsOf(text) {
  const split = (run) => (segmenter ? Array.from(segmenter.segment(run), (part) => part.segment) : [...run]);
  return [...text.matchAll(WORD)].flatMap(([word, unspaced]) => (unspaced ? split(word) : word));
}

// Each text as runs of {text, changed}.
function wordDiff(before, after) {
  const texts = [before, after].map(wordsOf);
  // Lone spaces are left out, or they would be matched in place of words.
  const [a, b] = texts.map((words) => words.filter((word) => word !== " "));
  const kept = [a, b].map((words) => new Uint8Array(words.length));
  const pending = [[0, a.length, 0, b.length]];
  while (pending.length) {
    let [i, endA, j, endB] = pending.pop();
    while (endA > i && endB > j && a[endA - 1] === b[endB - 1]) kept[0][--endA] = kept[1][--endB] = 1;
    if (i === endA || j === endB) continue;
    const [partA, partB] = [a.slice(i, endA), b.slice(j, endB)];
    const { pairs, x, y } = commonWords(partA, partB);
    const anchor = (x < partA.length || y < partB.length) && sharedPhrase(partA, partB);
    if (anchor) {
      const [atA, atB] = [i + anchor[0], j + anchor[1]];
      kept[0][atA] = kept[1][atB] = 1;
      pending.push([i, atA, j, atB], [atA + 1, endA, atB + 1, endB]);
    } else {
      for (const [atA, atB] of pairs) kept[0][i + atA] = kept[1][j + atB] = 1;
      pending.push([i + x, endA, j + y, endB]);
    }
  }
  return texts.map((words, side) => runsOf(words, kept[side]));
}

// Myers' shortest edit script. After MOST_EDITS it settles for the path that got furthest, which ends at x and y.
function commonWords(a, b) {
  // rows[d][n] is how far into `a` a path gets with d edits, n of them deletions; -1 if there is no such path.
  const rows = [];
  const stepOf = (d, n) => {
    if (d === 0) return [0, 0];
    const left = n > 0 ? rows[d - 1][n - 1] : -1, above = n < d ? rows[d - 1][n] : -1;
    const deleted = left >= 0 && left < a.length ? left + 1 : -1;
    const inserted = above >= 0 && above - (2 * n - d) <= b.length ? above : -1;
    return deleted > inserted ? [deleted, n - 1] : [inserted, n];
  };
  let best = { x: -1, y: -1 };
  for (let d = 0; d <= MOST_EDITS && (best.x < a.length || best.y < b.length); d++) {
    rows.push(new Int32Array(d + 1).fill(-1));
    for (let n = 0; n <= d; n++) {
      let x = stepOf(d, n)[0], y = x - (2 * n - d);
      if (x < 0) continue;
      while (x < a.length && y < b.length && a[x] === b[y]) x++, y++;
      rows[d][n] = x;
      if (x + y > best.x + best.y) best = { x, y, d, n };
    }
  }
  const pairs = [];
  for (let { d, n } = best; d >= 0; d--) {
    const [start, from] = stepOf(d, n);
    for (let x = start; x < rows[d][n]; x++) pairs.push([x, x - (2 * n - d)]);
    n = from;
  }
  return { pairs, x: best.x, y: best.y };
}

// Where to split two very different texts: the middle one of the phrases that each has exactly once.
function sharedPhrase(a, b) {
  const [inA, inB] = [a, b].map((words) => {
    const places = new Map();
    for (let at = 0; at + ANCHOR_WORDS <= words.length; at++) {
      const phrase = words.slice(at, at + ANCHOR_WORDS).join(" ");
      places.set(phrase, places.has(phrase) ? -1 : at);
    }
    return places;
  });
  const shared = [...inA].map(([phrase, at]) => [at, inB.get(phrase)]).filter(([atA, atB]) => atA >= 0 && atB >= 0);
  return shared[shared.length >> 1];
}

function runsOf(words, kept) {
  const runs = [];
  let next = 0;
  for (const text of words) {
    // A lone space is changed only between two changed words.
    const changed = text === " " ? kept[next - 1] === 0 && kept[next] === 0 : !kept[next++];
    if (runs.at(-1)?.changed === changed) runs.at(-1).text += text;
    else runs.push({ text, changed });
  }
  return runs;
}
