// The printed diagrams show every node of every member, whatever is expanded on the screen. A tree that would be
// illegible on one page is divided into parts, each of which starts at a node of an earlier part.

/** The size of a part in diagram units, which fits an A4 or Letter page at a scale of at least 0.5. */
const [maxPartWidth, maxPartHeight] = [1380, 1650];
const continuationLabelWidth = 62;

/**
 * Returns the nodes of `part` in preorder, and appends its continuations to `parts`. A part is `{ root, firstChild }`;
 * `firstChild` is not 0 if the children of `root` need several parts.
 */
function selectPartNodes({ root, firstChild }, parts) {
  const getHeight = (nodes) => sum(nodes.map(({ height }) => height + 10));
  let lastChild = firstChild + 1;
  const fitsPart = (end) => getHeight(root.children.slice(firstChild, end)) <= maxPartHeight;
  while (lastChild < root.children.length && fitsPart(lastChild + 1)) lastChild += 1;
  const shownChildren = new Map([[root, root.children.slice(firstChild, lastChild)]]);
  const queue = [...shownChildren.get(root)];
  let height = getHeight(queue);
  for (const node of queue) {
    const [child] = node.children;
    const addedHeight = Math.max(getHeight(node.children) - getHeight([node]), 0);
    if (child && child.x + child.width - root.x <= maxPartWidth && height + addedHeight <= maxPartHeight) {
      shownChildren.set(node, node.children);
      queue.push(...node.children);
      height += addedHeight;
    }
  }
  const nodes = [];
  for (const stack = [[root, undefined]]; stack.length > 0; ) {
    const [node, parent] = stack.pop();
    const copy = { ...node, parent };
    nodes.push(copy);
    if (node.children.length > 0 && !shownChildren.has(node)) copy.nextPart = parts.push({ root: node, firstChild: 0 });
    for (const child of (shownChildren.get(node) ?? []).toReversed()) stack.push([child, copy]);
  }
  if (lastChild < root.children.length) nodes[0].nextPart = parts.push({ root, firstChild: lastChild });
  return nodes;
}

function createPartImage(nodes) {
  layOutNodes(nodes);
  const left = nodes[0].x - 2;
  const top = Math.min(...nodes.map(({ y, height }) => y - height / 2)) - 2;
  const width = Math.max(...nodes.map((node) => node.x + node.width)) + continuationLabelWidth + 8 - left;
  const height = Math.max(...nodes.map((node) => node.y + node.height / 2)) + 20 - top;
  const image = svg("svg", { viewBox: `${left} ${top} ${width} ${height}`, width: Math.round(0.65 * width) });
  const renderEdge = (node) =>
    `<path class="edge" d="${DiagramView.formatEdgePath(node)}" stroke="${node.color}" ` +
    `stroke-width="${Math.max(node.edge_width, 1)}"/>`;
  const renderContinuation = ({ nextPart, parent, width, height }) =>
    parent
      ? `<text x="${width + 4}" y="${height / 2 + 4}">→ part ${nextPart}</text>`
      : `<text y="${height + 15}">more in part ${nextPart}</text>`;
  const renderNode = (node) =>
    `<g class="printed-node" transform="translate(${node.x} ${node.y - node.height / 2})">` +
    `${node.svg}${node.nextPart ? renderContinuation(node) : ""}</g>`;
  image.innerHTML = nodes.slice(1).map(renderEdge).join("") + nodes.map(renderNode).join("");
  return image;
}

function createPrintedDiagrams(diagrams) {
  return diagrams.map(({ nodes, legend, footnotes }, memberIndex) => {
    const parts = [{ root: nodes[0], firstChild: 0 }];
    const images = [];
    for (const part of parts) images.push(createPartImage(selectPartNodes(part, parts)));
    const figures = images.map((image, index) =>
      html("figure", {}, images.length > 1 ? html("h4", {}, `Part ${index + 1} of ${images.length}`) : null, image),
    );
    return [
      diagrams.length > 1 ? html("h3", {}, `Member ${memberIndex + 1}`) : null,
      html("ul", { class: "legend" }, ...legend.map(({ color, text }) => createLegendItem(color, text))),
      ...figures,
      html("ul", { class: "notes" }, ...footnotes.map((footnote) => html("li", {}, footnote))),
    ];
  });
}
