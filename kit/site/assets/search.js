// Ranks the sections in search-index.js as the reader types. Text is only ever inserted as text.
(() => {
  "use strict";
  const MOST_RESULTS = 30;
  const EXCERPT_LENGTH = 220;
  const FILLERS = new Set("a an and at by for in is it my of on or the to when with".split(" "));
  const WEIGHTS = { Patterns: 1.5, "Design review": 1.3, "Using the kit": 0.7 };

  const input = document.querySelector("header input");
  const { entries } = window.SEARCH_INDEX;

  // A term matches at the start of a word or of a part of a name, so "hangs" finds "hanging".
  function termsOf(query) {
    const words = query.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
    const telling = words.filter((word) => !FILLERS.has(word));
    return [...new Set(telling.length ? telling : words)].map(
      (word) => `(?<![\\p{L}\\p{N}])${word.replace(/(?<=.{4})(ing|ed|es|s)$/u, "")}\\p{L}*`,
    );
  }

  function score(entry, patterns, phrase) {
    const count = (text, pattern) => text.match(pattern)?.length ?? 0;
    const scores = patterns.map((pattern) => {
      const inText = count(entry.text, pattern);
      return (
        (count(entry.heading || entry.page, pattern) ? (entry.heading ? 3 : 5) : 0) +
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

  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  function marked(text, anyTerm) {
    return text.split(anyTerm).map((part, index) => (index % 2 ? element("mark", part) : part));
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
    const found = scored.filter(({ matched }) => matched === most);
    found.sort((first, second) => second.total - first.total);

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
  if (!input.value) input.focus();
  show();
})();
