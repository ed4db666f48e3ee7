"use strict";

// The page is whole without this script, which keeps a live page fresh and filters a report.
const live = "live" in document.body.dataset;
const refreshMilliseconds = 5000;

// What the reader has opened or closed, by data-key, outlasts a refresh.
const unfolded = new Map();

function readerIsBusy() {
  return !getSelection().isCollapsed || document.activeElement.matches("main input, main select");
}

function replaceMain(page) {
  const main = page.querySelector("main");
  const focusable = () => [...document.querySelectorAll("main a, main summary")];
  const focused = focusable().indexOf(document.activeElement);
  for (const row of main.querySelectorAll("details")) {
    row.open = unfolded.get(row.dataset.key) ?? row.open;
  }
  document.querySelector("main").replaceWith(main);
  document.title = page.title;
  focusable()[focused]?.focus({ preventScroll: true });
}

async function refresh() {
  const offline = document.getElementById("offline");
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(2 * refreshMilliseconds) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    offline.hidden = "live" in page.body.dataset;
    if (offline.hidden && !readerIsBusy()) replaceMain(page);
  } catch {
    offline.hidden = false;
  }
  setTimeout(refresh, refreshMilliseconds);
}

function filterRows(form) {
  const { q, ...exact } = Object.fromEntries(new FormData(form));
  const text = q.trim().toLowerCase();
  for (const row of form.closest("section").querySelectorAll("details")) {
    const named = [...row.querySelectorAll(".name, dd code")].some((part) => part.textContent.toLowerCase().includes(text));
    row.hidden = !named || Object.entries(exact).some(([key, value]) => !["", "all", row.dataset[key]].includes(value));
  }
}

if (live) {
  setTimeout(refresh, refreshMilliseconds);
  addEventListener("click", ({ target }) => {
    const row = target.closest("summary")?.parentElement;
    if (row) unfolded.set(row.dataset.key, !row.open);
  });
  addEventListener("change", ({ target }) => {
    if (target.matches("select")) target.form.requestSubmit();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input")) return;
    event.preventDefault();
    document.getElementById("search").select();
  });
} else {
  addEventListener("input", ({ target }) => filterRows(target.form));
  addEventListener("submit", (event) => event.preventDefault());
}
