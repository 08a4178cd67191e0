// Renaming topics, and saving the table that --names reads.
const topicMap = document.querySelector("zoo-topic-map");
const formulaPattern = new RegExp(`^${pageData.formulaPattern}`);

const formatLabel = ({ id, name, words }, wordCount) =>
  `${id}: ${name || words.slice(0, wordCount).join(", ")}`;

/** Collapses whitespace as `Fit.named` does. Control characters count as whitespace. */
const normaliseName = (text) => text.replace(/[\s\p{Cc}]+/gu, " ").trim().toWellFormed();

/** Quotes a cell, with an apostrophe before a formula as in zoo/io/spreadsheets.py. */
function formatCsvCell(text) {
  return `"${formulaPattern.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function formatNameTable() {
  const rows = labels.map(({ id, name }) => `${formatCsvCell(id)},${formatCsvCell(name)}`);
  return ["\ufefftopic,name", ...rows, ""].join("\r\n");
}

let savedTable = formatNameTable();
const hasUnsavedNames = () => formatNameTable() !== savedTable;

function renameTopic(input) {
  const index = Number(input.dataset.name);
  const label = Object.assign(labels[index], { name: normaliseName(input.value) });
  for (const element of queryAll(`[data-label="${index}"]`)) {
    const { prefix = "", maxLength = Infinity, wordCount } = element.dataset;
    element.textContent = prefix + truncateText(formatLabel(label, wordCount), maxLength);
  }
  for (const other of queryAll(`[data-name="${index}"]`)) {
    if (other !== input) other.value = label.name;
  }
  topicMap.renameTopic(index, `${label.id} ${label.name}`.trim());
  getElement("name-status").textContent = hasUnsavedNames() ? "Not saved." : "";
}

function saveNames() {
  savedTable = formatNameTable();
  const href = `data:text/csv;charset=utf-8,${encodeURIComponent(savedTable)}`;
  createElement("a", { href, download: "names.csv" }).click();
  getElement("name-status").textContent = "Saved.";
}

for (const input of queryAll("[data-name]")) input.oninput = () => renameTopic(input);
getElement("save-names").onclick = saveNames;
getElement("rename").onclick = ({ target }) => {
  target.ariaPressed = document.body.classList.toggle("renaming");
  document.querySelector("[data-name]").focus();
};
addEventListener("beforeunload", (event) => {
  if (hasUnsavedNames()) event.preventDefault();
});
