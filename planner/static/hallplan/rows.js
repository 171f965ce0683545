// Add and remove the rows of a Django formset inside [data-rows="PREFIX"]. Without a script, the server does it.
document.addEventListener("click", (event) => {
  const table = event.target.closest("[data-rows]");
  if (event.target.closest("[data-add-row], [data-remove-row]")) event.preventDefault();
  if (event.target.closest("[data-add-row]")) {
    const total = table.querySelector("[name$='-TOTAL_FORMS']");
    const body = table.querySelector("tbody");
    body.insertAdjacentHTML("beforeend", table.querySelector("template").innerHTML.replaceAll("__prefix__", total.value++));
    body.lastElementChild.querySelector("input, select").focus();
  } else if (event.target.closest("[data-remove-row]")) {
    const row = event.target.closest("tr");
    row.querySelector("[name$='-DELETE']").value = "on";
    row.hidden = true;
    table.querySelector("[data-add-row]").focus();
  }
});

// A field that names a row of another table offers the names as they are now, saved or not.
document.addEventListener("focusin", (event) => {
  const list = event.target.list;
  const names = list?.closest("[data-rows]")?.querySelectorAll("tr:not([hidden]) [name$='-name']");
  const nameOf = (input) => input.value || input.closest("tr").querySelector("[name$='-server_profile']")?.value;
  if (names) list.replaceChildren(...Array.from(names, (input) => new Option(nameOf(input))));
});
