// Behaviour that any page can ask for with an attribute.

// <input type="range" data-names="field"> puts the label of its step in that field, and in its form's output.
document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-names]")) return;
  const { label } = target.list.options[target.value];
  target.form.elements[target.dataset.names].value = target.form.querySelector("output").value = label;
});

// <select data-submit> sends its form when it changes.
document.addEventListener("change", (event) => {
  if (event.target.matches("[data-submit]")) event.target.form.requestSubmit();
});

// <details class="menu"> closes on a click elsewhere, and on Escape.
function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}
document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

// <button data-print> prints the page, and <button data-close-panel> empties the panel that it is in.
document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-print]")) print();
  if (!target.closest("[data-close-panel]")) return;
  const panel = target.closest(".panel");
  panel.replaceChildren();
  panel.parentElement.querySelector("[tabindex]")?.focus({ preventScroll: true });
});
