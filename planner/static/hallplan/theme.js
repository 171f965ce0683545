// Runs before the first paint, so that a chosen theme never flashes. Without a choice, the system's holds.
{
  const root = document.documentElement;
  const chosen = localStorage.getItem("hallplan-theme");
  if (chosen) root.dataset.theme = chosen;

  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-toggle-theme]")) return;
    const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark;
    root.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem("hallplan-theme", root.dataset.theme);
  });
}
