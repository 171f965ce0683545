// The pages that describe a site: ticking records, suggesting names, the floor editor's form and the wizard's errors.
(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];

  function showTicked() {
    const form = document.getElementById("selection");
    if (!form) return;
    const boxes = all('[form="selection"]');
    const ticked = boxes.filter((box) => box.checked).length;
    const matching = form.querySelector("[data-total]");
    // "All" must not stay on behind the back of someone who has unticked a record.
    if (matching && ticked < boxes.length) matching.checked = false;
    const count = matching?.checked ? Number(matching.dataset.total) : ticked;
    form.querySelector("[data-selected]").textContent = count ? `${count.toLocaleString("en")} selected` : "";
    for (const button of form.querySelectorAll("button")) button.disabled = !count;
    Object.assign(document.querySelector("[data-tick-page]"), {
      checked: ticked === boxes.length,
      indeterminate: ticked > 0 && ticked < boxes.length,
    });
  }
  document.addEventListener("change", ({ target }) => {
    if (target.matches("[data-tick-page], [data-total]")) {
      for (const box of all('[form="selection"]')) box.checked = target.checked;
    }
    showTicked();
  });
  window.addEventListener("pageshow", showTicked);

  // <input data-suggest="URL"> offers the names that hold what is typed.
  const suggestions = Object.assign(document.createElement("datalist"), { id: "suggestions" });
  let latest = 0;
  async function suggest({ target }) {
    if (!target.dataset?.suggest) return;
    document.body.append(suggestions);
    target.setAttribute("list", suggestions.id);
    const turn = ++latest;
    const query = new URLSearchParams({ q: target.value });
    // Without suggestions the field still takes a typed name.
    const answer = await fetch(`${target.dataset.suggest}?${query}`).then((reply) => reply.json()).catch(() => null);
    if (answer && turn === latest) suggestions.replaceChildren(...answer.names.map((name) => new Option("", name)));
  }
  document.addEventListener("focusin", suggest);
  document.addEventListener("input", suggest);

  // Enter in a field presses a form's first button, which in the floor editor would block the selection.
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("#floor-form details :is(input, select)")) return;
    event.preventDefault();
    event.target.closest("details").querySelector("button").click();
  });

  // The preview lists what is wrong. This repeats it at each field, which is never redrawn under the user's hands.
  function markFields() {
    for (const old of all("#wizard .field-error")) old.remove();
    for (const field of all("#wizard [aria-invalid]")) field.removeAttribute("aria-invalid");
    for (const { dataset } of all("#preview [data-error-of]")) {
      const field = document.getElementById(dataset.errorOf);
      const note = { className: "field-error", id: `${dataset.errorOf}_error`, textContent: dataset.error };
      field?.setAttribute("aria-invalid", "true");
      field?.after(Object.assign(document.createElement("p"), note));
      field?.closest("details")?.setAttribute("open", "");
    }
  }

  // The new form arrives while the old one is still there, and the browser closes the second open part of a group.
  document.addEventListener("htmx:afterSwap", ({ target }) => target.querySelector("[data-open]")?.setAttribute("open", ""));
  document.addEventListener("htmx:afterSettle", ({ target }) => {
    if (target.id === "preview") markFields();
    // The button that had the focus is gone, and the next thing to do is to select again.
    if (target.id === "floor-editor") target.querySelector('[role="application"]')?.focus({ preventScroll: true });
    if (target.id === "floor-form") target.querySelector('[aria-invalid="true"], details[open] button')?.focus();
  });
  document.addEventListener("DOMContentLoaded", () => document.querySelector('main [aria-invalid="true"]')?.focus());
})();
