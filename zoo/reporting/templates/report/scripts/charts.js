// Line charts with bands, from the Chart of zoo/reporting/parts/trends.py. Values are in percent.
const findMaximum = (values) => values.reduce((maximum, value) => Math.max(maximum, value), 0);

/** The upper limit is capped, because a period with few documents has a very wide band. */
function computeLimit(lines) {
  const maxMean = findMaximum(lines.flatMap(([means]) => means));
  const maxUpper = findMaximum(lines.flatMap(([, , uppers]) => uppers));
  return 1.05 * Math.min(Math.max(maxMean, maxUpper), 1.5 * maxMean) || 1;
}

function computeTicks(limit) {
  const magnitude = 10 ** Math.floor(Math.log10(limit / 5));
  const step = magnitude * [1, 2, 5, 10].find((factor) => limit / (magnitude * factor) <= 5);
  const length = Math.floor(limit / step) + 1;
  return Array.from({ length }, (_, index) => Number((index * step).toPrecision(3)));
}

/** Returns the runs of consecutive indices at which `values` is not null. */
function findRuns(values) {
  const runs = [];
  values.forEach((value, index) => {
    if (value === null) return;
    if (index === 0 || values[index - 1] === null) runs.push([]);
    runs.at(-1).push(index);
  });
  return runs;
}

function createLinePaths([means, lowers, uppers], lineIndex, x, limit) {
  const formatY = (value) => (1000 * Math.max(1 - value / limit, 0)).toFixed(1);
  const formatPoints = (values, run) =>
    run.map((index) => `${(1000 * x[index]).toFixed(1)} ${formatY(values[index])}`);
  const band = findRuns(uppers).map((run) => {
    const outline = [...formatPoints(uppers, run), ...formatPoints(lowers, run).reverse()];
    return `M${outline.join("L")}Z`;
  });
  const runs = findRuns(means).map((run) => formatPoints(means, run));
  const line = runs.map((points) => `M${points.join("L")}`);
  // With round caps, a segment of zero length draws an isolated value as a dot.
  const dots = runs.filter(({ length }) => length === 1).map(([point]) => `M${point}h0`);
  return Object.entries({ band, mean: line, dots }).map(([name, segments]) =>
    createSvgElement("path", { class: `${name} line-${lineIndex}`, d: segments.join("") }),
  );
}

function describeLines(lines, lineLabels) {
  const descriptions = lines.map(([means], index) => {
    const values = means.filter((value) => value !== null);
    if (!values.length) return "";
    const summary = `from ${values[0]}% to ${values.at(-1)}%, at most ${findMaximum(values)}%`;
    return `${lineLabels[index]} ${summary}`;
  });
  return `Line chart: ${descriptions.filter(Boolean).join("; ")}`;
}

/** Positions are percentages, so that text keeps its size at any width. */
function renderChart(container, sharesAxes) {
  const { trend, panel } = container.dataset;
  const chart = trend ? pageData.trendCharts[trend] : pageData.wordCharts[panel];
  const lines = chart.panels[panel];
  const limit = computeLimit(sharesAxes ? Object.values(chart.panels).flat() : lines);
  const yAxis = computeTicks(limit).flatMap((tick) => {
    const y = `${100 * (1 - tick / limit)}%`;
    return [
      createSvgElement("line", { x2: "100%", y1: y, y2: y }),
      createSvgElement("text", { class: "y-tick", x: -5, y }, `${tick}%`),
    ];
  });
  const xAxis = chart.ticks.map(([x, label]) =>
    createSvgElement("text", { x: `${100 * x}%`, y: "100%", dy: 18 }, label),
  );
  const paths = lines.map((line, index) => createLinePaths(line, index, chart.x, limit));
  const plot = createSvgElement(
    "svg",
    { viewBox: "0 0 1000 1000", preserveAspectRatio: "none" },
    ...paths.map(([band]) => band),
    ...paths.flatMap(([, ...marks]) => marks),
  );
  const attributes = { role: "img", "aria-label": describeLines(lines, chart.lines) };
  container.replaceChildren(createSvgElement("svg", attributes, ...yAxis, ...xAxis, plot));
}

for (const container of queryAll(".chart")) renderChart(container, false);
getElement("share-axes")?.addEventListener("change", ({ target }) => {
  for (const container of queryAll("#trend-views .chart")) renderChart(container, target.checked);
});
