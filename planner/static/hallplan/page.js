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

// htmx drops a failed answer silently, which would leave a stale page looking live.
document.addEventListener("htmx:afterRequest", (event) => {
  const notice = document.getElementById("offline");
  const status = event.detail.xhr.status;
  notice.hidden = status > 0 && status < 400;
  notice.textContent = status ? `The server answered with error ${status}. Reload the page.` : "The server does not answer.";
});
