// The document search, over the SearchIndex of zoo/reporting/parts/documents.py.
const PAGE_SIZE = 10;
// These scripts have no spaces between words, or attach particles to them.
const UNSPACED = String.raw`[\p{scx=Hani}\p{scx=Hira}\p{scx=Kana}\p{scx=Hang}\p{scx=Thai}]`;
const topicSelect = getElement("topic");
const searchInput = getElement("search");

const normaliseText = (text) => text.normalize("NFKC").toLowerCase();

async function decompressJson(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const isCompressed = typeof pageData.documents === "string";
const searchData = isCompressed ? await decompressJson(pageData.documents) : pageData.documents;
const documents = searchData.rows.map(([id, text, cells, topics]) => ({ id, text, cells, topics }));

/** Returns a pattern for each word or "quoted phrase" of `query`, at the start of a word. */
function parseQuery(query) {
  const terms = normaliseText(query).match(/(?<=["“])[^"“”\s][^"“”]*(?=["”])|[^\s"“”]+/g) ?? [];
  return terms.map((term) => {
    const literal = term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    const isAnchored = /^[\p{L}\p{N}]/u.test(term) && !new RegExp(UNSPACED, "u").test(term);
    const wordStart = String.raw`(?<![[\p{L}\p{N}]--${UNSPACED}]${literal})`;
    return new RegExp(isAnchored ? literal + wordStart : literal, "v");
  });
}

/** Returns a map from each document that has an indexed word that matches, to that word. */
function searchWordIndex(pattern) {
  const wordByDocument = new Map();
  for (const [word, gaps] of searchData.index) {
    if (!pattern.test(normaliseText(word))) continue;
    let position = 0;
    for (const gap of gaps) wordByDocument.set(documents[(position += gap)], word);
  }
  return wordByDocument;
}

function matchesListedText(entry, pattern) {
  entry.searchText ??= normaliseText([entry.id, ...entry.cells, entry.text].join("\n"));
  return pattern.test(entry.searchText);
}

function highlightMatches(text, terms) {
  if (!terms.length) return [text];
  const pattern = new RegExp(`(${terms.map(({ pattern }) => pattern.source).join("|")})`, "iv");
  const parts = text.split(pattern); // those at odd indices are the matches
  return parts.map((part, index) => (index % 2 ? createElement("mark", {}, part) : part));
}

function createTopicChip([index, thousandths]) {
  const label = createElement("bdi", { "data-label": index }, formatLabel(labels[index]));
  const link = labels[index].has_card ? { href: `#topic-${index}` } : {};
  const share = createElement("span", {}, `${Math.round(thousandths / 10)}%`);
  return createElement("a", { class: "chip", ...link }, label, " ", share);
}

function createDocumentRow(entry, terms) {
  const row = createElement("div", { class: "document", tabindex: -1 });
  row.append(createElement("b", {}, entry.id));
  entry.cells.forEach((cell, index) => {
    const value = createElement("bdi", {}, ...highlightMatches(cell, terms));
    const name = `${searchData.columns[index]}: `;
    if (cell) row.append(" ", createElement("small", { class: "cell" }, name, value));
  });
  const text = createElement("p", { dir: "auto" }, ...highlightMatches(entry.text, terms));
  for (const { pattern, wordByDocument } of terms) {
    if (matchesListedText(entry, pattern)) continue;
    const word = createElement("mark", {}, wordByDocument.get(entry));
    text.append(" ", createElement("small", {}, "Also contains: ", word));
  }
  row.append(text, ...entry.topics.flatMap((topic) => [createTopicChip(topic), " "]));
  return row;
}

function renderMatches() {
  const terms = parseQuery(searchInput.value).map((pattern) => ({
    pattern,
    wordByDocument: searchWordIndex(pattern),
  }));
  let matches = documents.filter((entry) =>
    terms.every((term) => term.wordByDocument.has(entry) || matchesListedText(entry, term.pattern)),
  );
  if (topicSelect.value) {
    const topicIndex = Number(topicSelect.value);
    const getShare = ({ topics }) => topics.find(([index]) => index === topicIndex)?.[1] ?? 0;
    matches = matches.filter(getShare).sort((a, b) => getShare(b) - getShare(a));
  }
  const list = getElement("matches");
  const appendRows = () => {
    const entries = matches.slice(list.childElementCount, list.childElementCount + PAGE_SIZE);
    const rows = entries.map((entry) => createDocumentRow(entry, terms));
    list.append(...rows);
    for (const text of rows.map((row) => row.querySelector("p"))) {
      text.scrollTop = (text.querySelector("mark")?.offsetTop ?? 0) - text.clientHeight / 2;
    }
    getElement("show-more").hidden = list.childElementCount === matches.length;
    return rows;
  };
  list.replaceChildren();
  appendRows();
  getElement("show-more").onclick = () => appendRows()[0].focus();
  getElement("match-count").textContent = `${matches.length.toLocaleString("en")} found`;
}

topicSelect.onchange = searchInput.oninput = renderMatches;
for (const link of queryAll("[data-topic]")) {
  link.onclick = () => {
    [topicSelect.value, searchInput.value] = [link.dataset.topic, ""];
    renderMatches();
  };
}
renderMatches();
