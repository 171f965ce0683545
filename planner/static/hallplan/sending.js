// Sending forms and htmx requests: once, with what was typed kept, and with a word where it fails.
(() => {
  const CONFLICT = 409;
  const SIGNED_OUT = 401;
  const DOUBLE_CLICK_MS = 2000;

  const newKey = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

  // Signing in again in another tab changes the cookie, and clearing the cookies removes it. Neither may cost a form.
  function csrfToken() {
    const present = document.cookie.match(/(?:^|; )hallplan_csrf=(\w+)/)?.[1];
    if (present) return present;
    const made = newKey();
    document.cookie = `hallplan_csrf=${made}; path=/; samesite=lax${location.protocol === "https:" ? "; secure" : ""}`;
    return made;
  }

  // The notice floats over the page, since the top of the page may be far from where the user looks.
  function tell(kind, text) {
    const notice = document.getElementById("notice");
    if (!notice) return;
    notice.dataset.kind = kind;
    notice.className = `alert floating ${kind === "units" ? "info" : "error"}`;
    notice.querySelector("span").textContent = text;
    notice.querySelector("a").hidden = kind !== "signed-out";
    notice.hidden = false;
  }
  document.addEventListener("click", ({ target }) => {
    if (target.closest("#notice button")) target.closest("#notice").hidden = true;
  });

  const edited = new Set();
  document.addEventListener("input", ({ target }) => target.form?.matches('[method="post"], [hx-post]') && edited.add(target));
  // A page that answers a POST, such as a refusal, holds input that its address would not bring back.
  const holdsInput = () => "answer" in document.body.dataset || [...edited].some((field) => field.isConnected);

  // <form data-confirm="Question?"> asks first.
  let last = {};
  document.addEventListener("submit", (event) => {
    const { target: form, submitter } = event;
    if (event.defaultPrevented || !form.matches('[method="post"]')) return;
    if (form.matches("#units") && holdsInput()) {
      event.preventDefault();
      htmx.ajax("POST", form.action, { values: { system: submitter.value, stay: "on" }, swap: "none" });
      return;
    }
    // The server acts once anyway, but the first answer may bring a new session, which a second request would drop.
    const repeated = last.form === form && last.submitter === submitter && event.timeStamp - last.at < DOUBLE_CLICK_MS;
    if (repeated || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
    last = { form, submitter, at: performance.now() };
    const { csrfmiddlewaretoken: token, "form-pressed": pressed } = form.elements;
    if (token) token.value = csrfToken();
    if (pressed && submitter && form.matches(":not(.narrow *)")) {
      pressed.value = `“${submitter.ariaLabel ?? submitter.textContent.trim()}” on the page “${document.title.replace(/ · Hallplan$/, "")}”`;
    }
  });

  // Whoever comes back to a page and presses its button again means it.
  window.addEventListener("pageshow", ({ persisted }) => {
    last = {};
    if (!persisted && performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return;
    for (const key of document.querySelectorAll('[name="form-key"]')) key.value = newKey();
  });

  document.addEventListener("units-chosen", () => {
    for (const button of document.querySelectorAll("#units button")) button.hidden = !button.hidden;
    tell("units", "Your units change from the next page on. This one keeps its own, and what you have entered.");
  });

  // A form keeps its key until it is answered, so that trying again after a lost answer acts once.
  const keys = new WeakMap();
  document.addEventListener("htmx:configRequest", ({ detail: { elt, verb, headers, formData } }) => {
    if (verb !== "post") return;
    headers["X-CSRFToken"] = csrfToken();
    formData.delete("csrfmiddlewaretoken");
    if (!elt.matches("form")) return;
    if (!keys.has(elt)) keys.set(elt, newKey());
    headers["X-Form-Key"] = keys.get(elt);
  });

  // A conflict comes with the piece of the page that explains it.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.xhr.status === CONFLICT) Object.assign(detail, { shouldSwap: true, isError: false });
  });

  // htmx drops a failed answer silently, which would leave a stale page looking live.
  document.addEventListener("htmx:sendError", () => tell("failure", "The server does not answer. What you entered is still here: try again shortly."));
  document.addEventListener("htmx:beforeOnLoad", (event) => {
    const { xhr: { status }, requestConfig: { elt, verb } } = event.detail;
    if (status === SIGNED_OUT && (verb === "post" || holdsInput())) {
      event.preventDefault();
      tell("signed-out", "Your session has expired. What you entered is still here: sign in, come back, and try again.");
    } else if (status < 400 || status === CONFLICT) {
      keys.delete(elt);
      document.querySelector('#notice:not([data-kind="units"])')?.setAttribute("hidden", "");
    } else if (status !== SIGNED_OUT) {
      tell("failure", `The server answered with error ${status}. Try again, or reload the page.`);
    }
  });
})();
