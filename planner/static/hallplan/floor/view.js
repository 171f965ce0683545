// Pan and zoom of an SVG, by its viewBox.
const MOST_ZOOM = 24;

export class View {
  constructor(svg) {
    this.svg = svg;
    const [x, y, width, height] = svg.getAttribute("viewBox").split(" ").map(Number);
    this.whole = { x, y, width, height };
    this.fit();
  }

  fit() {
    this.show({ x: 0, y: 0, zoom: 1 });
  }

  // `x` and `y` are the middle of what is shown. The drawing cannot be pushed out of sight.
  show({ x, y, zoom }) {
    const { whole } = this;
    zoom = Math.min(MOST_ZOOM, Math.max(1, zoom));
    const width = whole.width / zoom, height = whole.height / zoom;
    x = Math.min(whole.x + whole.width - width / 2, Math.max(whole.x + width / 2, x));
    y = Math.min(whole.y + whole.height - height / 2, Math.max(whole.y + height / 2, y));
    this.now = { x, y, zoom };
    this.svg.setAttribute("viewBox", [x - width / 2, y - height / 2, width, height].join(" "));
    this.svg.classList.toggle("zoomed", zoom > 1);
  }

  // The point `around` stays where it is on the screen.
  zoomBy(factor, around = this.now) {
    const { x, y, zoom } = this.now;
    const kept = zoom / Math.min(MOST_ZOOM, Math.max(1, zoom * factor));
    this.show({ x: around.x + (x - around.x) * kept, y: around.y + (y - around.y) * kept, zoom: zoom / kept });
  }

  panBy(dx, dy) {
    this.show({ ...this.now, x: this.now.x + dx, y: this.now.y + dy });
  }

  // Pans only if the point is near the edge or beyond it.
  reveal(point) {
    const { x, y, zoom } = this.now;
    const far = Math.abs(point.x - x) > (0.42 * this.whole.width) / zoom || Math.abs(point.y - y) > (0.42 * this.whole.height) / zoom;
    if (far) this.show({ x: point.x, y: point.y, zoom });
  }

  // How many pixels of the screen one unit of the drawing takes.
  get scale() {
    return this.svg.getScreenCTM().a;
  }

  pointOf(event) {
    return new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
  }
}

export function svgElement(name, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}
