// The floor as a file that stands alone: whole, in light colours, with its title and legend, and with no style sheet.
import { svgElement } from "./view.js";

const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "opacity"];
const TYPE = ["font-size", "font-weight", "text-anchor", "dominant-baseline"];
const LINE = 20, MARGIN = 16, LEAST_WIDTH = 560;

function painted(original) {
  const copy = original.cloneNode(true), copies = copy.querySelectorAll("*");
  original.querySelectorAll("*").forEach((element, index) => {
    copies[index].removeAttribute("class");
    if (!element.matches("rect, text, circle, path")) return;
    const style = getComputedStyle(element);
    for (const name of element.matches("text") ? [...PAINT, ...TYPE] : PAINT) {
      const value = style.getPropertyValue(name);
      copies[index].setAttribute(name, value.startsWith("url") ? "url(#hatch)" : value.replaceAll("px", ""));
    }
  });
  copy.querySelector("[data-overlay]")?.remove();
  return [...copy.children];
}

function placed(x, y, children) {
  const group = svgElement("g", { transform: `translate(${x} ${y})` });
  group.append(...children);
  return group;
}

function drawing({ root, svg, view: { whole } }) {
  const entries = [...root.querySelectorAll(".legend li")], top = MARGIN + 2 * LINE;
  const width = Math.max(whole.width + 2 * MARGIN, LEAST_WIDTH), height = top + whole.height + (entries.length + 1) * LINE + MARGIN;
  const file = svgElement("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "Inter, Arial, sans-serif", "font-size": 12 });
  file.append(
    svgElement("rect", { width, height, fill: "#fff" }),
    svgElement("text", { x: MARGIN, y: MARGIN + 10, "font-size": 15, "font-weight": 600 }, root.dataset.title),
    svgElement("text", { x: MARGIN, y: MARGIN + 8 + LINE }, root.dataset.size),
    placed(MARGIN - whole.x, top - whole.y, painted(svg)),
  );
  entries.forEach((entry, index) => {
    const words = svgElement("text", { x: 22, y: 11 }, entry.textContent.trim().replace(/\s+/g, " "));
    file.append(placed(MARGIN, top + whole.height + (index + 1) * LINE, [...painted(entry.querySelector("svg")), words]));
  });
  return file;
}

export function download(floor) {
  floor.root.classList.add("always-light", "exporting");
  const text = new XMLSerializer().serializeToString(drawing(floor));
  floor.root.classList.remove("always-light", "exporting");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  link.download = `${floor.root.dataset.title.replace(/[^\p{L}\p{N}]+/gu, "-")}.svg`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
