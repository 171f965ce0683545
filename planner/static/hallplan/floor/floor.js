// One floor plan: its cursor, selection, lifted rack and search. It tells the page through events:
//   floor:pick    hall, row, number, kind
//   floor:select  hall, places, count                             (data-mode="select")
//   floor:move    hall, row, number, kind, to_row, to_number      (data-mode="drag")
//   floor:find    hall, find                                      (a name that is not in this hall)
// Before each, every <input data-floor-field="NAME"> is given its value, so that a plain form can send it.
import { View, svgElement } from "./view.js";

const READABLE_PX = 18;

export class Floor {
  constructor(root) {
    this.root = root;
    this.mode = root.dataset.mode;
    this.frame = root.querySelector(".floor-frame");
    this.svg = this.frame.querySelector("svg");
    this.view = new View(this.svg);
    this.cells = [...this.svg.querySelectorAll("g[data-row]")];
    this.selected = new Set();
    this.found = [];
    this.cursor = this.anchor = this.lifted = null;
    const overlay = this.svg.querySelector("[data-overlay]");
    this.outlines = Object.fromEntries(["cursor", "band"].map((name) => [name, overlay.appendChild(svgElement("rect", { class: name }))]));
  }

  // The same drawing again after a swap has the same key.
  get key() {
    return JSON.stringify([this.mode, this.root.dataset.hall, this.view.whole]);
  }

  boxOf(cell) {
    const rect = cell.querySelector("rect");
    return Object.fromEntries(["x", "y", "width", "height"].map((name) => [name, rect[name].baseVal.value]));
  }

  middleOf(cell) {
    const { x, y, width, height } = this.boxOf(cell);
    return { x: x + width / 2, y: y + height / 2 };
  }

  cellAt({ row, number }) {
    return this.cells.find((cell) => cell.dataset.row === row && cell.dataset.number === number);
  }

  rowOf(name) {
    return this.cells.filter((cell) => cell.dataset.row === name);
  }

  // The nearest position in a direction, and in the same line if there is one.
  neighbour(cell, dx, dy) {
    const from = this.middleOf(cell);
    let best = cell, least = Infinity;
    for (const other of this.cells) {
      const { x, y } = this.middleOf(other);
      const along = (x - from.x) * dx + (y - from.y) * dy, across = Math.abs((x - from.x) * dy + (y - from.y) * dx);
      if (along > 0.5 && along + 8 * across < least) [best, least] = [other, along + 8 * across];
    }
    return best;
  }

  between(a, b) {
    const box = { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y) };
    const cells = this.cells.filter((cell) => {
      const { x, y, width, height } = this.boxOf(cell);
      return x <= box.x + box.width && x + width >= box.x && y <= box.y + box.height && y + height >= box.y;
    });
    return { box, cells };
  }

  outline(name, box) {
    for (const key of ["x", "y", "width", "height"]) this.outlines[name].setAttribute(key, box?.[key] ?? 0);
  }

  say(text) {
    this.root.querySelector(".floor-status").textContent = text;
  }

  about(cell) {
    return cell.querySelector("title").textContent;
  }

  moveCursor(cell) {
    this.cursor = cell;
    this.outline("cursor", this.boxOf(cell));
    this.say(`${this.lifted ? "Drop on " : ""}${this.about(cell)}${this.selected.has(cell) ? " (selected)" : ""}`);
  }

  tell(name, fields) {
    const detail = { hall: this.root.dataset.hall, ...fields };
    for (const input of document.querySelectorAll("[data-floor-field]")) {
      const value = detail[input.dataset.floorField];
      if (value !== undefined) input.value = Array.isArray(value) ? JSON.stringify(value) : value;
    }
    this.root.dispatchEvent(new CustomEvent(`floor:${name}`, { bubbles: true, detail }));
  }

  pick(cell) {
    this.moveCursor(cell);
    const { row, number, kind } = cell.dataset;
    this.tell("pick", { row, number: Number(number), kind });
  }

  select(cells) {
    this.selected = new Set(cells);
    for (const cell of this.cells) cell.classList.toggle("selected", this.selected.has(cell));
    const places = this.cells.filter((cell) => this.selected.has(cell)).map(({ dataset }) => [dataset.row, Number(dataset.number)]);
    for (const counter of document.querySelectorAll("[data-floor-count]")) counter.textContent = places.length.toLocaleString("en");
    this.say(`${places.length.toLocaleString("en")} selected`);
    this.tell("select", { places, count: places.length });
  }

  // Selects them all, unless they all are selected already.
  toggle(cells) {
    const these = new Set(cells), kept = [...this.selected].filter((cell) => !these.has(cell));
    this.select(cells.every((cell) => this.selected.has(cell)) ? kept : [...kept, ...cells]);
    this.anchor = cells[0];
  }

  extendTo(cell) {
    this.anchor ??= cell;
    this.select([...this.selected, ...this.between(this.middleOf(this.anchor), this.middleOf(cell)).cells]);
  }

  canLift(cell) {
    return this.mode === "drag" && "movable" in cell.dataset;
  }

  lift(cell) {
    this.lifted = cell;
    cell.classList.add("lifted");
    this.root.classList.add("carrying");
    this.say(`Lifted ${this.about(cell)}. Choose where it goes, or press Escape.`);
  }

  // With no target, or on its own place, the rack is put back.
  drop(target) {
    const from = this.lifted;
    this.lifted = null;
    from.classList.remove("lifted");
    this.root.classList.remove("carrying");
    this.moveCursor(target ?? from);
    if (!target || target === from) return this.say("Put back.");
    const { row, number, kind } = from.dataset;
    this.tell("move", { row, number: Number(number), kind, to_row: target.dataset.row, to_number: Number(target.dataset.number) });
  }

  search(text) {
    const wanted = text.trim().toLowerCase(), nameOf = (cell) => cell.dataset.name?.toLowerCase() ?? "";
    const matches = wanted ? this.cells.filter((cell) => nameOf(cell).includes(wanted)) : [];
    this.found = matches.sort((a, b) => (nameOf(b) === wanted) - (nameOf(a) === wanted));
    const found = new Set(matches), count = found.size;
    for (const cell of this.cells) cell.classList.toggle("found", found.has(cell));
    this.root.classList.toggle("searching", count > 0);
    const elsewhere = this.root.closest("[data-searches-site]") ? " Enter looks in the other halls." : "";
    if (count) this.say(`${count} rack${count === 1 ? " matches" : "s match"}. Enter goes to the next.`);
    else this.say(wanted ? `No rack in this hall has that name.${elsewhere}` : "");
  }

  nextFound() {
    const cell = this.found[(this.found.indexOf(this.cursor) + 1) % this.found.length];
    const { width, height } = this.boxOf(cell), closer = READABLE_PX / (Math.min(width, height) * this.view.scale);
    this.view.show({ ...this.middleOf(cell), zoom: this.view.now.zoom * Math.max(1, closer) });
    this.pick(cell);
  }
}
