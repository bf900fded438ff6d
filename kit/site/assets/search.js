// Ranks the sections in search-index.js as the reader types. Text is only ever inserted as text.
(() => {
  "use strict";
  const MOST_RESULTS = 30;
  const EXCERPT_LENGTH = 220;
  const FILLERS = new Set("a an and at by for in is it my of on or the to when with".split(" "));
  const WEIGHTS = { Patterns: 1.5, "Design review": 1.3, "Using the kit": 0.7 };
  const REPEAT = 0.7; // what each further section of one page is worth, so that others get a turn
  // What people type, and what the course calls it.
  const SYNONYMS = [
    [/^(segfault|segv|sigsegv|sigbus|segmentation-fault|core-dump|access-violation)/, "crash", "use-after-free"],
    [/^race-condition/, "data-race", "check-then-act"],
    [/^toctou/, "check-then-act"],
    [/^(uaf|dangling)$/, "use-after-free"],
    [/^(freez|frozen)/, "hang"],
    [/^abba$/, "lock-order"],
  ];
  const PHRASES = /\b(segmentation|core|access|race) +(?=fault|dump|violation|condition)/g;
  const JOINT = "\u200b"; // marks where each part of a name like WriteStatusCheck starts

  const input = document.querySelector("header input");
  const jointed = (text) => text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, JOINT);
  const entries = window.SEARCH_INDEX.entries.map((entry) => ({
    ...entry,
    text: jointed(entry.text),
    heading: jointed(entry.heading),
  }));

  // A term matches at the start of a word or of a part of a name, so "hangs" finds "hanging".
  // Hyphens do not count, so "wakeup" and "wake-up" find each other.
  function spelling(word) {
    const parts = word.replace(/(?<=.{4})(ing|ed|es|s)$/u, "").split("-");
    return parts.map((part) => [...part].join(`[-${JOINT}]?`)).join(`,?[- ${JOINT}]?`);
  }

  function termsOf(query) {
    const typed = query.toLowerCase().replace(PHRASES, "$1-");
    const words = typed.match(/[\p{L}\p{N}_]+(-[\p{L}\p{N}_]+)*/gu) ?? [];
    const telling = words.filter((word) => !FILLERS.has(word));
    return [...new Set(telling.length ? telling : words)].map((word) => {
      const others = SYNONYMS.find(([asked]) => asked.test(word))?.slice(1) ?? [];
      return `(?<![\\p{L}\\p{N}])(?:${[word, ...others].map(spelling).join("|")})\\p{L}*`;
    });
  }

  function score(entry, patterns, phrase) {
    const count = (text, pattern) => text.match(pattern)?.length ?? 0;
    const scores = patterns.map((pattern) => {
      const inText = count(entry.text, pattern);
      return (
        (count(entry.heading || entry.page, pattern) ? (entry.heading ? 3 : 5) : 0) +
        (count(entry.terms, pattern) ? 3 : 0) +
        (count(entry.page, pattern) ? 1 : 0) +
        (3 * inText) / (inText + 1 + entry.text.length / 1500)
      );
    });
    const bonus = `${entry.heading} ${entry.text}`.toLowerCase().includes(phrase) ? 3 : 0;
    return {
      entry,
      matched: scores.filter(Boolean).length,
      total: scores.reduce((sum, each) => sum + each, bonus) * (WEIGHTS[entry.group] ?? 1),
    };
  }

  // A section that the lesson stops in has an entry for each stage, of which the best is kept.
  function ranked(scored) {
    const byTotal = (first, second) => second.total - first.total;
    const headings = new Map();
    const kept = [];
    for (const each of scored.sort(byTotal)) {
      const earlier = headings.get(each.entry.page) ?? new Set();
      if (earlier.has(each.entry.heading)) continue;
      kept.push({ ...each, total: each.total * REPEAT ** earlier.size });
      headings.set(each.entry.page, earlier.add(each.entry.heading));
    }
    return kept.sort(byTotal);
  }

  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  function marked(text, anyTerm) {
    const parts = text.split(anyTerm).map((part) => part.replaceAll(JOINT, ""));
    return parts.map((part, index) => (index % 2 ? element("mark", part) : part));
  }

  // The stretch of the text that holds the most different terms.
  function excerpt(text, patterns, anyTerm) {
    let best = { start: 0, count: 0 };
    for (const { index } of text.matchAll(anyTerm)) {
      const start = index < 60 ? 0 : text.lastIndexOf(" ", index - 50) + 1;
      const stretch = text.slice(start, start + EXCERPT_LENGTH);
      const count = patterns.filter((pattern) => stretch.match(pattern)).length;
      if (count > best.count) best = { start, count };
    }
    const end = text.indexOf(" ", best.start + EXCERPT_LENGTH);
    const stretch = end < 0 ? text.slice(best.start) : `${text.slice(best.start, end)} …`;
    return best.start ? `… ${stretch}` : stretch;
  }

  function show() {
    const terms = termsOf(input.value);
    const patterns = terms.map((term) => new RegExp(term, "giu"));
    const anyTerm = new RegExp(`(${terms.join("|")})`, "giu");
    const phrase = input.value.trim().toLowerCase();
    const scored = entries.map((entry) => score(entry, patterns, phrase));
    const most = Math.max(1, ...scored.map(({ matched }) => matched));
    const found = ranked(scored.filter(({ matched }) => matched === most));

    const items = found.slice(0, MOST_RESULTS).map(({ entry }) => {
      const title = entry.heading ? `${entry.page} › ${entry.heading}` : entry.page;
      const link = element("a", ...marked(title, anyTerm));
      link.href = entry.address;
      const text = marked(excerpt(entry.text, patterns, anyTerm), anyTerm);
      return element("li", element("small", entry.group), link, element("p", ...text));
    });
    document.getElementById("Results").replaceChildren(...items);
    document.getElementById("Status").textContent = status(found.length, most, terms.length);
  }

  function status(found, matched, asked) {
    if (!asked) return "Type a symptom, a function or a few words in the box above.";
    if (!found) return "Nothing matches. Folded answers, hints and solutions are not searched.";
    const sections = found === 1 ? "1 section has" : `${found} sections have`;
    const words = matched < asked ? `${matched} of your ${asked} words` : "what you typed";
    return `${sections} ${words}.${found > MOST_RESULTS ? ` Here are the best ${MOST_RESULTS}.` : ""}`;
  }

  input.value = new URLSearchParams(location.search).get("q") ?? "";
  input.addEventListener("input", () => {
    show();
    history.replaceState(null, "", `?${new URLSearchParams({ q: input.value })}`);
  });
  const toFirstResult = (event) => {
    event.preventDefault();
    document.querySelector("#Results a")?.focus();
  };
  input.form.addEventListener("submit", toFirstResult);
  input.addEventListener("keydown", (event) => event.key === "ArrowDown" && toFirstResult(event));
  // A search from another page arrives with the focus here, where the same keys must work.
  const summary = document.getElementById("Status");
  summary.addEventListener("keydown", (event) => ["Enter", "ArrowDown"].includes(event.key) && toFirstResult(event));
  show();
  (input.value ? summary : input).focus();
})();
