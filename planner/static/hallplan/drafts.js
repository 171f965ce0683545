// The editor's shortcuts. Dragging and the floor's keys are floor.js's.

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || event.target.matches("input")) return;
  event.preventDefault();
  document.getElementById(key === "y" || event.shiftKey ? "redo" : "undo")?.click();
});

// A build comes with its usual server count, and a support rack has none.
document.addEventListener("change", (event) => {
  if (event.target.id !== "contents") return;
  const servers = document.getElementById("servers");
  const usual = event.target.selectedOptions[0].dataset.servers;
  servers.disabled = !usual;
  servers.value = usual ?? "";
});

// The button that made an edit may be gone or disabled after it, which would send the keyboard to the top of the page.
document.addEventListener("htmx:afterSettle", () => {
  if (document.activeElement === document.body) document.getElementById("position")?.focus({ preventScroll: true });
});
