// Builds the page. `reference_index` and `competitor_splits` are present only if some sample has a target.

/** Decodes one of the Base64 zlib chunks that src/render/embed_json.cpp writes for a large report. */
async function decompressChunk(chunk) {
  const binary = atob(chunk);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).blob();
}

const payload = JSON.parse(getElement("data").textContent);
const report = Array.isArray(payload)
  ? JSON.parse(await new Blob(await Promise.all(payload.map(decompressChunk))).text())
  : payload;
const { model, diagrams, samples } = report;
const createListItems = (items) => items.map((item) => html("li", {}, item));
const nodesByNumber = diagrams.map(({ nodes }) => new Map(nodes.map((node) => [node.number, node])));
for (const { nodes } of diagrams) linkNodes(nodes);
let memberIndex = 0;
let decisionPaths;

/** `number` is a node index or a rule number: 0 is the default rule, and -1 the root of a rule set. */
function getTrainingOutput(number) {
  const { nodes, rules, overall, otherwise } = model.members[memberIndex];
  return nodes ? nodes[number] : number < 0 ? overall : (rules[number - 1] ?? otherwise);
}

const getRootNumber = () => (model.members[memberIndex].nodes ? 0 : -1);

/** Returns the statistics of node or rule `number`. Those of a sample without a target are only its rows. */
function createDistributionTable(number) {
  const trainingName = samples.find((sample) => sample.is_training)?.name ?? "Training";
  const sources = [
    { name: trainingName, output: getTrainingOutput(number), total: getTrainingOutput(getRootNumber()).weight },
    ...samples
      .filter((sample) => !sample.is_training && memberIndex === 0 && number >= 0)
      .map(({ name, outputs, weight }) => ({ name, output: outputs[number], total: weight })),
  ];
  const makeColumn = (title, format, getCell) => ({
    title,
    format,
    cells: sources.map((source) => getCell(source.output, source) ?? null),
    intervals: [],
  });
  const columns = [
    makeColumn("", "text", (_, { name }) => name),
    makeColumn("rows", "count", ({ weight }) => weight),
    makeColumn("% of rows", "percent", ({ weight }, { total }) => weight / total),
  ];
  const eventClass = report.event_class;
  if (eventClass !== null) {
    columns.push(
      makeColumn(`events (${model.target.levels[eventClass]})`, "count", ({ counts }) => counts?.[eventClass]),
      makeColumn("event rate", "percent", ({ counts, weight }) => counts?.[eventClass] / weight),
    );
  } else if (model.target.levels) {
    model.target.levels.forEach((name, label) => {
      const title = html("span", {}, createSwatch(diagrams[memberIndex].class_colors[label]), name);
      const format = ({ counts, weight }) =>
        counts && weight > 0 ? `${formatCount(counts[label])} (${formatPercent(counts[label] / weight)})` : null;
      if (sources.some(({ output }) => output.counts?.[label] > 0)) columns.push(makeColumn(title, "count", format));
    });
  } else {
    const getDeviation = ({ deviance = 0, weight }) => Math.sqrt(deviance / weight);
    const hasMean = ({ mean, weight }) => Number.isFinite(mean) && weight > 0;
    columns.push(
      makeColumn("mean", "number", (output) => (hasMean(output) ? output.mean : null)),
      makeColumn("sd", "number", (output) => (hasMean(output) ? getDeviation(output) : null)),
    );
  }
  return createTransposedTable(columns);
}

/** The node's own split comes first. */
function createCompetitorList(number) {
  if (!model.members[memberIndex].nodes?.[number].split || memberIndex > 0) return null;
  if (!report.competitor_splits) {
    return html("p", { class: "notes" }, "A report with a labeled sample also lists the competing splits.");
  }
  const items = report.competitor_splits[number].map(({ branches, score }, index) =>
    html("li", {}, html(index === 0 ? "strong" : "span", {}, branches), html("span", { class: "muted" }, score)),
  );
  const title = `Competing splits on “${samples[report.reference_index].name}”`;
  return items.length > 0 ? [html("h4", {}, title), html("ol", { class: "competitors" }, items)] : null;
}

function showDetails(node) {
  const kind = !model.members[memberIndex].nodes ? "Rule" : node.children.length > 0 ? "Node" : "Leaf";
  setChildren(
    getElement("details"),
    html("h3", {}, node.number < 0 ? "All rows" : `${kind} #${node.number}: ${node.prediction}`),
    html("p", { id: "rule" }, node.conditions),
    node.equation ? html("p", {}, `${model.target.name} = ${node.equation}`) : null,
    createDistributionTable(node.number),
    createCompetitorList(node.number),
  );
}

const diagramView = new DiagramView(getElement("diagram"), showDetails);

function highlightDecisionPath() {
  const nodes = decisionPaths?.[memberIndex].map((number) => nodesByNumber[memberIndex].get(number));
  diagramView.highlightNodes(nodes ? [diagrams[memberIndex].nodes[0], ...nodes] : []);
}

function showMember(index) {
  getElement("member").selectedIndex = memberIndex = index;
  const { legend, footnotes, nodes } = diagrams[memberIndex];
  setChildren(
    getElement("legend"),
    legend.map(({ text, color }) => createLegendItem(color, text)),
  );
  setChildren(getElement("footnotes"), createListItems(footnotes));
  diagramView.setNodes(nodes);
  highlightDecisionPath();
}

/** Selects leaf or rule `number` of the first member. */
function focusNode(number) {
  if (memberIndex > 0) showMember(0);
  diagramView.selectNode(nodesByNumber[0].get(number));
  getElement("diagram").focus();
}

function showHeader() {
  getElement("title").textContent = document.title = report.title;
  getElement("subtitle").textContent = report.subtitle;
  const createTile = ({ name, color, headline, caption }) =>
    html("div", {}, html("dt", {}, createSwatch(color), name), html("dd", {}, headline), html("dd", {}, caption));
  setChildren(getElement("samples"), samples.map(createTile));
  setChildren(getElement("warnings"), createListItems(report.notes));
}

function createSection({ title, paragraphs, charts, tables, listings }) {
  const createBlock = ({ id, title, caption }, content) =>
    html("div", { id, class: "block" }, html("h3", {}, title), html("p", {}, caption), content);
  const blocks = [
    charts.map(createChart),
    tables.map((table) => createBlock(table, createTable(table, focusNode))),
    listings.map((listing) => createBlock(listing, html("pre", {}, listing.lines.join("\n")))),
  ];
  const introduction = paragraphs.map((text) => html("p", { class: "muted" }, text));
  return html("section", {}, html("h2", {}, title), introduction, html("div", { class: "blocks" }, blocks));
}

showHeader();
setChildren(
  getElement("member"),
  diagrams.map((_, index) => html("option", {}, `Member ${index + 1}`)),
);
getElement("member").hidden = diagrams.length === 1;
getElement("member").onchange = ({ target }) => showMember(target.selectedIndex);
getElement("expand-all").onclick = () => diagramView.setAllExpanded(true);
getElement("collapse-all").onclick = () => diagramView.setAllExpanded(false);
getElement("zoom-in").onclick = () => diagramView.zoomBy(1.4);
getElement("zoom-out").onclick = () => diagramView.zoomBy(1 / 1.4);
getElement("zoom-to-fit").onclick = () => diagramView.zoomToFit();
showMember(0);
setUpForm(report, (paths) => {
  decisionPaths = paths;
  highlightDecisionPath();
});
document.querySelector("main").append(...report.sections.map(createSection));
addPrintListener((isPrinting) =>
  setChildren(getElement("printed-diagrams"), isPrinting ? createPrintedDiagrams(diagrams) : null),
);
