"use strict";
// The pages can be read without this script. It adds filters, folding, copying, arrow keys and the theme.
(() => {
  const root = document.documentElement;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const inAddress = (name) => new URLSearchParams(location.search).get(name) ?? "";

  // Storage and history are refused in some sandboxed frames, such as a CI server's viewer.
  const attempt = (action) => {
    try { return action(); } catch { return null; }
  };

  function keepInAddress(values) {
    const url = new URL(location);
    for (const [name, value] of Object.entries(values)) value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
    attempt(() => history.replaceState(history.state, "", url));
  }

  // The theme travels in the address too, since Chromium now and then gives a page on disk an empty storage.
  // After Back, the address is older than the storage.
  function restoreTheme(hasReturned) {
    const choices = [inAddress("theme"), attempt(() => localStorage.getItem("opconform-theme"))];
    root.dataset.theme = (hasReturned ? choices.reverse() : choices).find((theme) => theme === "light" || theme === "dark") ?? "";
    if (inAddress("theme")) keepInAddress({ theme: root.dataset.theme });
  }

  function switchTheme() {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    keepInAddress({ theme: root.dataset.theme });
    attempt(() => localStorage.setItem("opconform-theme", root.dataset.theme));
  }

  // A link to another page takes the filter and the theme along, so that a link back finds them again.
  function carrySettings(link) {
    const written = (link.dataset.href ??= link.getAttribute("href"));
    if (written.startsWith("#")) return;
    const url = new URL(written, location);
    const carried = { ...(url.search ? {} : { q: inAddress("q"), show: inAddress("show") }), theme: root.dataset.theme };
    for (const [name, value] of Object.entries(carried)) if (value) url.searchParams.set(name, value);
    link.href = url;
  }

  // Brackets, commas and dots between words are dropped, so that a title can be pasted as it was printed.
  const wordsOf = (text) => text.toLowerCase().split(/[\s·(),]+/).filter(Boolean);

  function setFilter(query, flag) {
    const search = document.querySelector("[name=q]");
    if (!search) return;
    search.value = query;
    const radios = all("[name=show]");
    (radios.find((radio) => radio.value === flag) ?? radios[0]).checked = true;
    applyFilter();
  }

  function applyFilter() {
    const query = document.querySelector("[name=q]").value, flag = document.querySelector("[name=show]:checked").value;
    const words = wordsOf(query);
    const isNamed = (option) => wordsOf(option.value).length > 0 && wordsOf(option.value).every((word) => words.includes(word));
    const named = all("#backends option:not([data-tag])").flatMap((option, number) => (isNamed(option) ? [`${flag}:${number}`] : []));
    const wanted = named.length ? named : [flag];
    for (const row of all("[data-words]")) {
      const text = row.dataset.words.toLowerCase(), flags = row.dataset.flags.split(" ");
      row.hidden = !words.every((word) => text.includes(word)) || (!!flag && !wanted.some((one) => flags.includes(one)));
    }
    for (const group of all("[data-group]")) group.hidden = !!group.querySelector("[data-words]") && !group.querySelector("[data-words]:not([hidden])");
    for (const output of all("h2 output")) {
      const rows = all("[data-words]:not([data-uncounted] *)", output.closest("section"));
      const shown = rows.filter((row) => !row.hidden).length;
      output.value = !(flag || words.length) ? "" : shown ? `${shown} of ${rows.length}` : "Nothing matches";
    }
    all("table").forEach((table) => keepOneTabStop(table));
    keepInAddress({ show: flag, q: query });
  }

  // A thousand cells are one stop for the Tab key, and the arrow keys move among them.
  const STOPS = "a, button";
  const isShown = (row) => !row.hidden && getComputedStyle(row).display !== "none";

  function keepOneTabStop(table, stop = table.querySelector(`tbody tr:not([hidden]) :is(${STOPS})`)) {
    for (const one of all(STOPS, table)) one.tabIndex = one === stop ? 0 : -1;
    if (stop) table.parentElement.tabIndex = -1;
  }

  function moveIn(table, event) {
    const steps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], PageUp: [-10, 0], PageDown: [10, 0], Home: [-Infinity, 0], End: [Infinity, 0] };
    if (!steps[event.key] || event.altKey || event.metaKey) return;
    const [down, across] = steps[event.key], here = event.target.closest("tr");
    const near = (list, at) => list[Math.max(0, Math.min(at, list.length - 1))];
    const rows = all("tbody tr", table).filter((row) => isShown(row) && row.querySelector(STOPS));
    const next = near(all(STOPS, near(rows, rows.indexOf(here) + down)), all(STOPS, here).indexOf(event.target) + across);
    event.preventDefault();
    next.focus();
  }

  // A browser remembers how far a page was scrolled, but not its tables, nor what was unfolded.
  const scrollers = () => [root, ...all(".flush, .scroll")];

  function rememberPlace() {
    const place = {
      open: all("details").map((one) => one.open),
      expanded: all("[aria-expanded]").map((one) => one.ariaExpanded),
      offsets: scrollers().map((one) => [one.scrollLeft, one.scrollTop]),
      focus: all(STOPS).indexOf(document.activeElement),
    };
    attempt(() => {
      history.replaceState(place, "");
      // The browser would scroll before the filter is applied again, and so end up somewhere else.
      history.scrollRestoration = "manual";
    });
  }

  function restorePlace({ open, expanded, offsets, focus }) {
    all("details").forEach((one, at) => (one.open = open[at] ?? one.open));
    all("[aria-expanded]").forEach((one, at) => (one.ariaExpanded = expanded[at] ?? one.ariaExpanded));
    all(STOPS)[focus]?.focus({ preventScroll: true });
    scrollers().forEach((one, at) => offsets[at] && one.scrollTo(...offsets[at]));
  }

  // What a link points at is shown, even if it was folded or the filter hid it.
  function revealTarget() {
    const target = document.getElementById(location.hash.slice(1));
    if (!target) return;
    if (target.closest("[hidden]")) setFilter("", "");
    for (const details of all("details")) details.open ||= details.contains(target);
    target.scrollIntoView();
  }

  // On a narrow screen a grid scrolls, and its mismatch may lie past the edge.
  function showMismatches(within) {
    for (const box of all(".grid .scroll", within)) {
      const cell = box.querySelector(".wrong");
      if (cell) box.scrollLeft += Math.max(0, cell.getBoundingClientRect().right - box.getBoundingClientRect().right);
    }
  }

  function arrive() {
    setFilter(inAddress("q"), inAddress("show"));
    history.state ? restorePlace(history.state) : revealTarget();
  }

  async function copy(button) {
    const source = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(source);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }

  root.classList.add("js");
  restoreTheme(performance.getEntriesByType("navigation")[0]?.type === "back_forward");
  addEventListener("pageshow", ({ persisted }) => persisted && restoreTheme(true));
  addEventListener("popstate", () => {
    keepInAddress({ theme: root.dataset.theme });
    arrive();
  });
  addEventListener("click", ({ target }) => {
    const link = target.closest("a[href]"), button = target.closest("button");
    if (link) carrySettings(link);
    if (link) link.href === location.href ? revealTarget() : rememberPlace();
    if (button?.matches(".theme")) switchTheme();
    if (button?.matches("[data-copy]")) copy(button);
    if (button?.matches("[aria-expanded]")) button.ariaExpanded = button.ariaExpanded !== "true";
  });
  addEventListener("toggle", ({ target }) => target.open && showMismatches(target), { capture: true });
  let pause;
  addEventListener("scroll", () => {
    clearTimeout(pause);
    pause = setTimeout(rememberPlace, 400);
  }, { capture: true, passive: true });
  addEventListener("DOMContentLoaded", () => {
    for (const table of all("table")) {
      keepOneTabStop(table);
      table.addEventListener("keydown", (event) => moveIn(table, event));
      table.addEventListener("focusin", ({ target }) => keepOneTabStop(table, target));
    }
    document.querySelector("search")?.addEventListener("input", applyFilter);
    showMismatches(document);
    arrive();
  });
})();
