// Behaviour that any page can ask for with an attribute.

// <form data-confirm="Question?">
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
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

// A conflict comes with the piece of the page that explains it.
const CONFLICT = 409;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.status === CONFLICT) Object.assign(detail, { shouldSwap: true, isError: false });
});

// <button data-print> prints the page, and <button data-close-panel> empties the panel that it is in.
document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-print]")) print();
  if (!target.closest("[data-close-panel]")) return;
  const panel = target.closest(".panel");
  panel.replaceChildren();
  panel.parentElement.querySelector("[tabindex]")?.focus({ preventScroll: true });
});

// htmx drops a failed answer silently, which would leave a stale page looking live.
document.addEventListener("htmx:afterRequest", (event) => {
  const notice = document.getElementById("offline");
  const status = event.detail.xhr.status;
  notice.hidden = (status > 0 && status < 400) || status === CONFLICT;
  notice.textContent = status ? `The server answered with error ${status}. Reload the page.` : "The server does not answer.";
});
