// The interactive diagram. Each node's SVG is rendered and escaped by src/render/svg_nodes.cpp; this file recomputes
// the layout whenever a node is expanded or collapsed.

/** Adds `index`, `parent`, `depth`, `children` and `edgeOffset` to each of `nodes`, which is in preorder. */
function linkNodes(nodes) {
  nodes.forEach((node, index) => {
    const parent = nodes[node.parent_index];
    Object.assign(node, { index, parent, depth: (parent?.depth ?? 0) + 1, children: [], childEdgeWidth: 0 });
    if (!parent) return;
    parent.children.push(node);
    node.edgeOffset = parent.childEdgeWidth + (node.edge_width - parent.edge_width) / 2;
    parent.childEdgeWidth += node.edge_width;
  });
}

/** Sets `y`, the center of each node, as src/render/diagram_layout.cpp does (Reingold-Tilford). `nodes` is in preorder. */
function layOutNodes(nodes) {
  const rowGap = 10;
  for (const node of nodes) Object.assign(node, { childContour: [], childMidpoint: 0 });
  for (const node of [...nodes].reverse()) {
    const { childMidpoint, childContour, height, parent } = node;
    const contour = [{ top: childMidpoint - height / 2, bottom: childMidpoint + height / 2 }, ...childContour];
    const siblingContour = parent?.childContour ?? [];
    const clearances = contour
      .slice(0, siblingContour.length)
      .map((extent, depth) => siblingContour[depth].top - rowGap - extent.bottom);
    const shift = siblingContour.length > 0 ? Math.min(...clearances) : -childMidpoint;
    contour.forEach(({ top, bottom }, depth) => {
      siblingContour[depth] = { top: top + shift, bottom: siblingContour[depth]?.bottom ?? bottom + shift };
    });
    node.y = childMidpoint + shift;
    if (parent) parent.childMidpoint = node.y / 2;
  }
  for (const node of nodes) if (node.parent) node.y += node.parent.y - node.parent.childMidpoint;
}

class DiagramView {
  /** Above this count, nodes outside the viewport are culled. If more remain, only their outlines are drawn. */
  static maxDetailedNodes = 300;
  static maxInitialLeaves = 10;
  static minInitialScale = 0.7;

  constructor(element, onSelect) {
    Object.assign(this, { element, onSelect, highlightedNodes: new Set() });
    this.addEventListeners();
  }

  /** Expands `nodes` in descending order of weight, while they fit the element's width at `minInitialScale`. */
  setNodes(nodes) {
    const { maxInitialLeaves, minInitialScale } = DiagramView;
    this.nodes = nodes;
    for (const node of nodes) node.isExpanded = false;
    let leafCount = 1;
    for (const node of [...nodes].sort((a, b) => b.edge_width - a.edge_width || a.depth - b.depth)) {
      if (node.children.length === 0) continue;
      const addedLeafCount = node.children.length - 1;
      const [firstChild] = node.children;
      const fitsWidth = (firstChild.x + firstChild.width + 44) * minInitialScale <= this.element.clientWidth;
      node.isExpanded =
        !node.parent || (node.parent.isExpanded && fitsWidth && leafCount + addedLeafCount <= maxInitialLeaves);
      leafCount += node.isExpanded ? addedLeafCount : 0;
    }
    this.selectedNode = nodes[0];
    this.updateLayout();
    this.zoomToFit(minInitialScale);
    this.onSelect(this.selectedNode);
  }

  updateLayout() {
    for (const node of this.nodes) node.isVisible = !node.parent || (node.parent.isVisible && node.parent.isExpanded);
    this.visibleNodes = this.nodes.filter((node) => node.isVisible);
    layOutNodes(this.visibleNodes);
    while (!this.selectedNode.isVisible) this.onSelect((this.selectedNode = this.selectedNode.parent));
  }

  getBounds() {
    let [top, bottom, right] = [0, 0, 0];
    for (const { x, y, width, height } of this.visibleNodes) {
      top = Math.min(top, y - height / 2);
      bottom = Math.max(bottom, y + height / 2);
      right = Math.max(right, x + width);
    }
    return { x: -16, y: top - 16, width: right + 44, height: bottom - top + 32 };
  }

  /** Shows the whole diagram, or its top left part if that would need a scale below `minScale`. */
  zoomToFit(minScale = 0) {
    const { x, y, width, height } = this.getBounds();
    const { clientWidth, clientHeight } = this.element;
    const scale = Math.max(Math.min(clientWidth / width, clientHeight / height, 1.15), minScale);
    const computeMargin = (clientSize, contentSize) => Math.max(clientSize / scale - contentSize, 0) / 2;
    this.view = { x: x - computeMargin(clientWidth, width), y: y - computeMargin(clientHeight, height), scale };
    this.render();
  }

  getViewport() {
    const { x, y, scale } = this.view;
    return { x, y, width: this.element.clientWidth / scale, height: this.element.clientHeight / scale };
  }

  setViewBox({ x, y, width, height }) {
    this.element.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
  }

  /** Applies a pan or zoom. Rendering again is necessary only if nodes are culled. */
  updateViewport() {
    this.setViewBox(this.getViewport());
    if (this.visibleNodes.length <= DiagramView.maxDetailedNodes) return;
    cancelAnimationFrame(this.frameRequestId);
    this.frameRequestId = requestAnimationFrame(() => this.render());
  }

  /** The point (`left`, `top`), in pixels from the element's corner, stays fixed. */
  zoomBy(factor, left = this.element.clientWidth / 2, top = this.element.clientHeight / 2) {
    const { x, y, scale } = this.view;
    const newScale = Math.min(Math.max(scale * factor, 0.0002), 4);
    this.view = { x: x + left / scale - left / newScale, y: y + top / scale - top / newScale, scale: newScale };
    this.updateViewport();
  }

  static formatEdgePath({ parent, x, y, edgeOffset }) {
    const [startX, startY] = [parent.x + parent.width, parent.y + edgeOffset];
    const controlX = (startX + x) / 2;
    return `M${startX} ${startY}C${controlX} ${startY} ${controlX} ${y} ${x} ${y}`;
  }

  render() {
    const viewport = this.getViewport();
    const { maxDetailedNodes, formatEdgePath } = DiagramView;
    const isCullingEnabled = this.visibleNodes.length > maxDetailedNodes;
    const isRendered = (top, bottom) =>
      !isCullingEnabled || (bottom >= viewport.y && top <= viewport.y + viewport.height);
    const nodes = this.visibleNodes.filter(({ y, height }) => isRendered(y - height, y + height));
    // An edge is represented by its child node.
    const edges = this.visibleNodes.filter(
      ({ y, parent }) => parent && isRendered(Math.min(y, parent.y), Math.max(y, parent.y)),
    );
    const getHighlightClass = (node) => (this.highlightedNodes.has(node) ? " highlighted" : "");
    const renderEdge = (node) =>
      `<path class="edge${getHighlightClass(node)}" d="${formatEdgePath(node)}" stroke="${node.color}" ` +
      `stroke-width="${Math.max(node.edge_width, this.highlightedNodes.has(node) ? 3 : 1)}"/>`;
    const renderToggle = (node) =>
      `<g class="toggle" transform="translate(${node.width + 3} ${node.height / 2})" aria-hidden="true">` +
      `<circle r="8"/><path d="M-4 0h8${node.isExpanded ? "" : "M0 -4v8"}" stroke="#1b2530" stroke-width="1.5"/></g>`;
    const renderNode = (node) =>
      `<g id="node-${node.index}" ` +
      `class="node${getHighlightClass(node)}${node === this.selectedNode ? " selected" : ""}" ` +
      `role="treeitem" aria-level="${node.depth}" ` +
      (node.children.length > 0 ? `aria-expanded="${node.isExpanded}" ` : "") +
      `transform="translate(${node.x} ${node.y - node.height / 2})">` +
      `${node.svg}${node.children.length > 0 ? renderToggle(node) : ""}</g>`;
    const formatOutlinePath = ({ x, y, width, height }) => `M${x} ${y - height / 2}h${width}v${height}h${-width}z`;
    const renderMergedPath = (paths, fill) =>
      `<path d="${paths.join("")}" fill="${fill}" stroke="#9aa3ad" vector-effect="non-scaling-stroke"/>`;
    this.element.innerHTML =
      (edges.length <= 2 * maxDetailedNodes
        ? edges.map(renderEdge).join("")
        : renderMergedPath(edges.map(formatEdgePath), "none")) +
      (nodes.length <= maxDetailedNodes
        ? nodes.map(renderNode).join("")
        : renderMergedPath(nodes.map(formatOutlinePath), "#e3e7eb"));
    this.element.classList.toggle("has-highlight", this.highlightedNodes.size > 0);
    this.element.setAttribute("aria-activedescendant", `node-${this.selectedNode.index}`);
    this.setViewBox(viewport);
  }

  /** Expands or collapses `node`, which keeps its position on the screen. */
  toggleNode(node) {
    const previousY = node.y;
    node.isExpanded = !node.isExpanded && node.children.length > 0;
    this.updateLayout();
    this.view.y += node.y - previousY;
    this.render();
  }

  /** The root always stays expanded. */
  setAllExpanded(isExpanded) {
    for (const node of this.nodes) node.isExpanded = node.children.length > 0 && (isExpanded || !node.parent);
    this.updateLayout();
    this.zoomToFit();
  }

  /** Expands the ancestors of `nodes`, and pans until the last of `nodes` is in the viewport. */
  revealNodes(nodes) {
    for (const node of nodes) {
      for (let ancestor = node.parent; ancestor; ancestor = ancestor.parent) ancestor.isExpanded = true;
    }
    this.updateLayout();
    const { x, y, width, height } = nodes.at(-1);
    this.view.scale = Math.max(this.view.scale, 0.5);
    const viewport = this.getViewport();
    this.view.x = Math.min(Math.max(viewport.x, x + width + 28 - viewport.width), x - 16);
    if (y - height < viewport.y || y + height > viewport.y + viewport.height) this.view.y = y - viewport.height / 2;
    this.render();
  }

  selectNode(node) {
    this.onSelect((this.selectedNode = node));
    this.revealNodes([node]);
  }

  highlightNodes(nodes) {
    this.highlightedNodes = new Set(nodes);
    if (nodes.length > 0) this.revealNodes(nodes);
    else this.render();
  }

  /** Returns true if `key` is bound to an action. */
  handleKey(key) {
    const node = this.selectedNode;
    const sameDepthNodes = this.visibleNodes.filter(({ depth }) => depth === node.depth);
    const trySelect = (target) => target && this.selectNode(target);
    const actions = {
      ArrowUp: () => trySelect(sameDepthNodes[sameDepthNodes.indexOf(node) - 1]),
      ArrowDown: () => trySelect(sameDepthNodes[sameDepthNodes.indexOf(node) + 1]),
      ArrowLeft: () => trySelect(node.parent),
      ArrowRight: () => trySelect(node.children[0]),
      Home: () => trySelect(this.nodes[0]),
      Enter: () => this.toggleNode(node),
      " ": () => this.toggleNode(node),
      "+": () => this.zoomBy(1.25),
      "=": () => this.zoomBy(1.25),
      "-": () => this.zoomBy(0.8),
      0: () => this.zoomToFit(),
    };
    actions[key]?.();
    return key in actions;
  }

  addEventListeners() {
    const { element } = this;
    let drag = null;
    element.addEventListener("pointerdown", (event) => {
      drag = { x: event.clientX, y: event.clientY, hasMoved: false };
    });
    element.addEventListener("pointermove", (event) => {
      if (!drag || event.buttons === 0) return;
      const [deltaX, deltaY] = [event.clientX - drag.x, event.clientY - drag.y];
      if (!drag.hasMoved && Math.hypot(deltaX, deltaY) < 4) return;
      element.setPointerCapture(event.pointerId);
      drag = { x: event.clientX, y: event.clientY, hasMoved: true };
      this.view.x -= deltaX / this.view.scale;
      this.view.y -= deltaY / this.view.scale;
      this.updateViewport();
    });
    element.addEventListener("click", ({ target }) => {
      const node = drag?.hasMoved ? undefined : this.nodes[target.closest(".node")?.id.slice("node-".length)];
      if (node && target.closest(".toggle")) this.toggleNode(node);
      else if (node) this.selectNode(node);
    });
    element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const { left, top } = element.getBoundingClientRect();
      const factor = Math.exp(-Math.min(Math.max(event.deltaY, -30), 30) / 120);
      this.zoomBy(factor, event.clientX - left, event.clientY - top);
    });
    element.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.handleKey(event.key)) event.preventDefault();
    });
    addEventListener("resize", () => matchMedia("print").matches || this.updateViewport());
  }
}
