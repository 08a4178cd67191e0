// The topic map. topic_map.html wraps this file and dom.js in a function.
const host = document.currentScript.parentElement;
const root = host.shadowRoot;
const data = JSON.parse(host.querySelector("script").textContent);
const { layout, topics } = data;
const getElement = (id) => root.getElementById(id);
const slider = getElement("relevance");
const topicSelect = getElement("topic-select");
const circles = []; // by topic index: { element, cx, cy }

// Indices into `topics` and `data.words`, or null. A preview is a hover or keyboard focus.
let selectedTopic = null;
let pinnedWord = null;
let previewedWord = null;

const formatPercent = (share) => (share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
const formatCount = (count) =>
  count < 0.1
    ? "<0.1"
    : count.toLocaleString("en", { maximumFractionDigits: count < 10 ? 1 : 0 });

/** `fractions` maps each bar's class name to its width, from 0 to 1. */
function createBars(fractions) {
  const bars = Object.entries(fractions).map(([className, fraction]) => {
    const bar = createElement("i", { class: className });
    bar.style.width = `${100 * fraction}%`;
    return bar;
  });
  return createElement("span", { class: "bars" }, ...bars);
}

/** A topic's ranking at a relevance weight, as { word, topicCount } records. */
function getRanking(topicIndex, weight) {
  const { rankings, words, counts } = topics[topicIndex];
  const ranking = rankings[Math.round(weight * (rankings.length - 1))];
  return ranking.map((index) => ({ word: words[index], topicCount: counts[index] }));
}

// Each topic's title and first three words, at the slider's initial value.
function getCaption(index) {
  const ranking = getRanking(index, Number(slider.defaultValue)).slice(0, 3);
  return `${topics[index].title}: ${ranking.map(({ word }) => data.words[word]).join(", ")}`;
}

function renderMap() {
  const { size, fontSize } = layout;
  getElement("circles").replaceChildren();
  fillElement(getElement("map"), { viewBox: `0 0 ${size} ${size}`, "font-size": fontSize }, []);
  getElement("axes").setAttribute("d", `M0 ${size / 2}H${size}M${size / 2} 0V${size}`);
  for (const { topic, label, centre, radius, labelSize } of layout.circles) {
    const [cx, cy] = centre;
    const [width, height] = labelSize;
    const tooltip = `Topic ${getCaption(topic)} (${formatPercent(topics[topic].share)})`;
    const element = createSvgElement(
      "g",
      { class: "topic", role: "button", "data-index": topic },
      createSvgElement("title", {}, tooltip),
      createSvgElement("circle", { cx, cy, r: radius }),
      createSvgElement("rect", { x: cx - width / 2, y: cy - height / 2, width, height, rx: 3 }),
      createSvgElement("text", { x: cx, y: cy }, label),
    );
    circles[topic] = { element, cx, cy };
    getElement("circles").append(element);
  }
}

function createWordRow({ word, topicCount }, maxCount) {
  const corpusCount = data.counts[word];
  const fractions = { "corpus-bar": corpusCount / maxCount };
  let value = formatCount(corpusCount);
  if (topicCount !== undefined) {
    fractions["topic-bar"] = topicCount / maxCount;
    value = `${formatCount(topicCount)} of ${value}`;
  }
  const row = createElement(
    "button",
    { class: "row", type: "button", "data-index": word },
    createElement("bdi", { class: "label", title: data.words[word] }, data.words[word]),
    createBars(fractions),
    createElement("span", { class: "value" }, value),
  );
  row.onpointerenter = row.onfocus = () => previewWord(word);
  row.onclick = () => {
    pinnedWord = pinnedWord === word ? null : word;
    previewWord(null);
    row.scrollIntoView({ block: "nearest" }); // on a narrow screen, above the sticky panel
  };
  return row;
}

function renderWords() {
  const ranking =
    selectedTopic === null
      ? data.salientWords.map((word) => ({ word }))
      : getRanking(selectedTopic, slider.valueAsNumber);
  const maxCount = Math.max(...ranking.map(({ word }) => data.counts[word]));
  getElement("words").replaceChildren(...ranking.map((entry) => createWordRow(entry, maxCount)));
  getElement("relevance-value").textContent = slider.valueAsNumber.toFixed(2);
  previewWord(null);
}

/** Lists [topic index, share] pairs, with the share that they leave out. */
function renderShares(shares) {
  const maxShare = Math.max(...shares.map(([, share]) => share));
  const createCells = (label, share) => [
    createElement("span", { class: "label", title: label }, label),
    createElement("span", { class: "value" }, formatPercent(share)),
  ];
  const rows = shares.map(([topic, share]) => {
    // These rows are not tab stops: the topic menu and the map select topics by keyboard.
    const attributes = { class: "row", type: "button", tabindex: -1 };
    const row = createElement("button", attributes, ...createCells(getCaption(topic), share));
    row.append(createBars({ "topic-bar": share / maxShare }));
    row.ariaCurrent = topic === selectedTopic;
    row.onmousedown = (event) => event.preventDefault(); // a focus change would replace the row
    row.onclick = () => selectTopic(topic);
    return row;
  });
  if (shares.length < topics.length) {
    const remainder = shares.reduce((total, [, share]) => total - share, 1);
    rows.push(createElement("div", { class: "row" }, ...createCells("Other topics", remainder)));
  }
  getElement("shares").replaceChildren(...rows);
}

/** Shows the distribution of `word`, or else of the pinned word, or else of all tokens. */
function previewWord(word) {
  previewedWord = word;
  const activeWord = word ?? pinnedWord;
  const hasWord = activeWord !== null;
  const shares = hasWord
    ? data.distributions[activeWord].map(([topic, thousandths]) => [topic, thousandths / 1000])
    : topics.map(({ share }, topic) => [topic, share]);
  const markers = (hasWord ? shares : []).map(([topic, share]) => {
    const { cx, cy } = circles[topic];
    return createSvgElement("circle", { cx, cy, r: layout.wordRadius * Math.sqrt(share) });
  });
  if (word !== null) getElement("shares").scrollTop = 0;
  getElement("word-markers").replaceChildren(...markers);
  renderShares(shares);
  getElement("share-heading").textContent = hasWord ? `“${data.words[activeWord]}”` : "Topics";
  getElement("share-note").textContent = hasWord
    ? "Share of this word in each topic"
    : "Share of all tokens in each topic";
  getElement("panels").classList.toggle("has-word", hasWord);
  getElement("panels").classList.toggle("has-pinned-word", hasWord && activeWord === pinnedWord);
  getElement("clear").disabled = selectedTopic === null && pinnedWord === null;
  for (const row of getElement("words").children) {
    row.classList.toggle("active", Number(row.dataset.index) === activeWord);
    row.ariaPressed = Number(row.dataset.index) === pinnedWord;
  }
}

function selectTopic(topic) {
  selectedTopic = topic;
  topicSelect.value = topic ?? "";
  slider.disabled = getElement("topic-legend").hidden = topic === null;
  circles.forEach(({ element }, index) => {
    element.ariaPressed = index === topic;
    element.tabIndex = index === (topic ?? 0) ? 0 : -1; // the map is one tab stop
  });
  const [heading, note] =
    topic === null
      ? ["Most salient words", "in all topics"]
      : [`Topic ${topics[topic].title}`, `${formatPercent(topics[topic].share)} of tokens`];
  getElement("word-heading").replaceChildren(
    createElement("bdi", {}, heading),
    " ",
    createElement("span", { class: "note" }, note),
  );
  renderWords();
}

function selectAdjacentTopic(step, start = selectedTopic ?? (step > 0 ? -1 : 0)) {
  selectTopic((start + step + topics.length) % topics.length);
}

function clearSelection() {
  const hadWordFocus = getElement("words").contains(root.activeElement);
  pinnedWord = null;
  selectTopic(null);
  if (hadWordFocus) topicSelect.focus(); // the focused row has been replaced
}

const getArrowStep = ({ key }) =>
  ({ ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 })[key];

getElement("map").onclick = ({ target }) => {
  const element = target.closest(".topic");
  selectTopic(element && Number(element.dataset.index));
};
getElement("circles").onkeydown = (event) => {
  const step = ["Enter", " "].includes(event.key) ? 0 : getArrowStep(event);
  if (step === undefined) return;
  event.preventDefault();
  selectAdjacentTopic(step, Number(event.target.dataset.index));
  circles[selectedTopic].element.focus();
};
getElement("words").onkeydown = (event) => {
  const step = getArrowStep(event);
  if (step === undefined) return;
  event.preventDefault();
  (step > 0 ? event.target.nextElementSibling : event.target.previousElementSibling)?.focus();
};
getElement("words").onpointerleave = () => previewWord(null);
getElement("words").addEventListener("focusout", ({ target }) => {
  if (Number(target.dataset.index) === previewedWord) previewWord(null);
});
root.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") clearSelection();
});
getElement("previous").onclick = () => selectAdjacentTopic(-1);
getElement("next").onclick = () => selectAdjacentTopic(1);
getElement("clear").onclick = clearSelection;
topicSelect.onchange = () => selectTopic(topicSelect.value ? Number(topicSelect.value) : null);
slider.oninput = renderWords;

/** For the including page. */
host.renameTopic = (index, title) => {
  topics[index].title = title;
  topicSelect.options[index + 1].text = getCaption(index);
  if (layout.maxTitleLength) {
    const circle = layout.circles.find(({ topic }) => topic === index);
    circle.label = truncateText(title, layout.maxTitleLength);
  }
  renderMap();
  selectTopic(selectedTopic);
};

topicSelect.append(...topics.map((_, index) => new Option(getCaption(index), index)));
renderMap();
selectTopic(null);
