// Gives every floor plan on the page its pointer, keys and buttons. All that the pointer does, the keys do too.
import { download } from "./download.js";
import { Floor } from "./floor.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5, 0: 0 };
const LEAST_DRAG_PX = 4;

const floors = new Map();
let focused = null;

function cellUnder(floor, event) {
  const cells = document.elementsFromPoint(event.clientX, event.clientY).map((element) => element.closest("g[data-row]"));
  return cells.find((cell) => floor.svg.contains(cell)) ?? null;
}

// What a drag from this press does: `move` at each step, then `end`, with null if it is called off.
function gesture(floor, press, cell, start) {
  const plain = press.button === 0 && !press.altKey;
  if (plain && cell && floor.canLift(cell)) {
    floor.lift(cell);
    return {
      move: (event) => floor.moveCursor(cellUnder(floor, event) ?? cell),
      end: (event) => floor.lifted && floor.drop(event && cellUnder(floor, event)),
    };
  }
  if (plain && floor.mode === "select") {
    const band = (event) => floor.between(start, floor.view.pointOf(event));
    return {
      move: (event) => floor.outline("band", band(event).box),
      end(event) {
        floor.outline("band", null);
        if (event) floor.select([...floor.selected, ...band(event).cells]);
      },
    };
  }
  return {
    move(event) {
      const { x, y } = floor.view.pointOf(event);
      floor.view.panBy(start.x - x, start.y - y);
    },
    end() {},
  };
}

function click(floor, press, cell) {
  const row = press.target.dataset.rowName;
  if (floor.lifted) return floor.drop(cell);
  if (floor.mode === "select" && row !== undefined) return floor.toggle(floor.rowOf(row));
  if (!cell) return;
  floor.pick(cell);
  if (floor.mode === "select") press.shiftKey ? floor.extendTo(cell) : floor.toggle([cell]);
}

function watchPointer(floor) {
  const { frame, view } = floor;
  let press = null, cell = null, start = null, drag = null;
  frame.addEventListener("pointerdown", (event) => {
    if (event.button < 2) [press, cell, start, drag] = [event, cellUnder(floor, event), view.pointOf(event), null];
  });
  frame.addEventListener("pointermove", (event) => {
    if (!press || !event.buttons) return;
    if (!drag && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) >= LEAST_DRAG_PX) {
      if (floor.lifted) floor.drop(null);
      frame.setPointerCapture(event.pointerId);
      drag = gesture(floor, press, cell, start);
    }
    drag?.move(event);
  });
  frame.addEventListener("pointerup", (event) => {
    if (drag) drag.end(event);
    else if (press?.button === 0) click(floor, press, cell);
    press = drag = null;
  });
  frame.addEventListener("pointercancel", () => {
    drag?.end(null);
    press = drag = null;
  });
  // The wheel alone scrolls the page. A pinch on a touchpad arrives as Ctrl and the wheel.
  frame.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    view.zoomBy(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), view.pointOf(event));
  }, { passive: false });
}

function zoom(floor, factor) {
  if (factor) floor.view.zoomBy(factor, floor.cursor ? floor.middleOf(floor.cursor) : undefined);
  else floor.view.fit();
}

// Returns false for a key that is not the floor's.
function pressKey(floor, { key, shiftKey, ctrlKey, metaKey, altKey }) {
  const selects = floor.mode === "select", cell = floor.cursor ?? floor.cells[0];
  if (!cell) return false;
  if (ctrlKey || metaKey || altKey) return selects && key === "a" && !altKey && floor.select(floor.cells);
  if (key in ARROWS) {
    floor.moveCursor(floor.neighbour(cell, ...ARROWS[key]));
    floor.view.reveal(floor.middleOf(floor.cursor));
    floor.anchor = shiftKey ? (floor.anchor ?? cell) : floor.cursor;
    if (selects && shiftKey) floor.extendTo(floor.cursor);
  } else if (key in ZOOMS) zoom(floor, ZOOMS[key]);
  else if (floor.lifted && [" ", "Enter", "Escape"].includes(key)) floor.drop(key === "Escape" ? null : cell);
  else if (key === " " && selects) floor.toggle([cell]);
  else if (key === " " && floor.canLift(cell)) floor.lift(cell);
  else if (key === " " || key === "Enter") floor.pick(cell);
  else if (selects && key.toLowerCase() === "r") floor.toggle(floor.rowOf(cell.dataset.row));
  else if (selects && key === "Escape") floor.select([]);
  else return false;
}

function watchSearch(floor, input) {
  input.addEventListener("input", () => floor.search(input.value));
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (floor.found.length) floor.nextFound();
    else if (input.value.trim()) floor.tell("find", { find: input.value.trim() });
  });
}

// The server has searched the whole site, and sent the hall that holds the rack.
function showFound() {
  for (const floor of floors.values()) {
    if (!floor.root.dataset.find) continue;
    floor.search(floor.root.dataset.find);
    delete floor.root.dataset.find;
    if (floor.found.length) floor.nextFound();
    else floor.say("No rack of this site has that name.");
  }
}

function activate(root) {
  const floor = new Floor(root), { frame } = floor;
  watchPointer(floor);
  frame.addEventListener("keydown", (event) => pressKey(floor, event) === false || event.preventDefault());
  frame.addEventListener("focus", () => {
    if (!floor.cursor && floor.cells.length && frame.matches(":focus-visible")) floor.moveCursor(floor.cells[0]);
  });
  for (const button of root.querySelectorAll("[data-zoom]")) button.addEventListener("click", () => zoom(floor, ZOOMS[button.dataset.zoom]));
  root.querySelector("[data-download]")?.addEventListener("click", () => download(floor));
  for (const input of root.querySelectorAll("[data-search]")) watchSearch(floor, input);
  return floor;
}

// A floor that a swap has replaced hands its view, its cursor and the focus to the one that takes its place.
function succeed(floor, before) {
  floor.view.show(before.view.now);
  const cursor = before.cursor && floor.cellAt(before.cursor.dataset);
  if (cursor) floor.moveCursor(cursor);
  if (focused === before.frame) floor.frame.focus({ preventScroll: true });
}

function activateAll() {
  const gone = [...floors.values()].filter(({ root }) => !root.isConnected);
  for (const { root } of gone) floors.delete(root);
  for (const root of document.querySelectorAll(".floor-plan:has(.floor-frame[tabindex])")) {
    if (floors.has(root)) continue;
    const floor = activate(root), before = gone.find(({ key }) => key === floor.key);
    floors.set(root, floor);
    if (before) succeed(floor, before);
    if (floor.mode === "select" && gone.some(({ selected }) => selected.size)) floor.select([]);
  }
}

document.addEventListener("htmx:beforeSwap", () => (focused = document.activeElement));
document.addEventListener("htmx:afterSwap", activateAll);
// Only now does htmx listen in the new content, for the rack that the search picks.
document.addEventListener("htmx:load", showFound);
activateAll();
