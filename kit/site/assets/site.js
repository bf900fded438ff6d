// The theme, the menu, the outline, tables and listings. It runs before the page is drawn, so nothing flashes.
(() => {
  "use strict";
  const root = document.documentElement;
  root.classList.add("scripted");

  function withStorage(use) {
    try {
      use(localStorage);
    } catch {
      // Some browsers keep none for file://. The choice then lasts for this page.
    }
  }
  withStorage((storage) => (root.style.colorScheme = storage.getItem("kit-theme") ?? ""));

  function switchTheme() {
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const wanted = (root.style.colorScheme || preferred) === "dark" ? "light" : "dark";
    root.style.colorScheme = wanted === preferred ? "" : wanted;
    withStorage((storage) => storage.setItem("kit-theme", root.style.colorScheme));
  }

  function showMenu(isOpen) {
    root.classList.toggle("menu-open", isOpen);
    document.querySelector(".menu").setAttribute("aria-expanded", isOpen);
    if (isOpen) document.querySelector("#Navigation a").focus();
  }

  // On a phone each row becomes a card, in which a cell needs the name of its column.
  function labelCells(table) {
    const names = [...(table.tHead?.rows[0]?.cells ?? [])].map((cell) => cell.textContent.trim());
    if (names.length < 3 || table.querySelector("[colspan], [rowspan]")) return;
    table.classList.add("stacks");
    for (const cell of table.querySelectorAll("tbody :is(td, th)")) {
      if (cell.cellIndex) cell.dataset.column = names[cell.cellIndex] ?? "";
    }
  }

  // A call that is too long for a phone then breaks at its bracket, and not within a name.
  function allowBreaks(listing) {
    const walker = document.createTreeWalker(listing, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const bracket = walker.currentNode.data.search(/\((?!\))/);
      if (bracket < 0) continue;
      walker.currentNode.splitText(bracket + 1).before(document.createElement("wbr"));
    }
  }

  function followSections() {
    const links = [...document.querySelectorAll(".margin a")];
    const heading = (link) => document.getElementById(link.getAttribute("href").slice(1));
    const mark = () => {
      const shown = links.filter((link) => heading(link).checkVisibility());
      const current = shown.findLast((link) => heading(link).getBoundingClientRect().top < 140);
      for (const link of links) link.ariaCurrent = link === current ? "location" : null;
    };
    addEventListener("scroll", mark, { passive: true });
    mark();
  }

  addEventListener("DOMContentLoaded", () => {
    document.querySelector(".theme").addEventListener("click", switchTheme);
    document
      .querySelector(".menu")
      .addEventListener("click", () => showMenu(!root.classList.contains("menu-open")));
    addEventListener("keydown", (event) => {
      const search = document.querySelector("header input");
      if (event.key === "Escape") showMenu(false);
      if (event.key === "/" && event.target !== search) {
        event.preventDefault();
        search.focus();
      }
    });
    const outline = document.querySelector(".outline");
    addEventListener("click", ({ target }) => {
      if (outline && !target.closest(".outline summary")) outline.open = false;
    });
    const navigation = document.getElementById("Navigation");
    const here = navigation.querySelector("[aria-current]");
    if (here && here.offsetTop > navigation.clientHeight - 80) {
      navigation.scrollTop = here.offsetTop - navigation.clientHeight / 2;
    }
    followSections();
    document.querySelectorAll("article table").forEach(labelCells);
    document.querySelectorAll(":is(.listing, .change) pre").forEach(allowBreaks);
  });
})();
