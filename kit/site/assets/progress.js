// The reader's place in each lesson, kept in the browser. docs/formats.md has its version.
window.kitProgress = (() => {
  "use strict";
  const FORMAT = 1;
  const key = (slug) => `kit-progress:${slug}`;
  const fresh = () => ({
    format: FORMAT,
    stage: 1, // how many stages the reader has reached
    showsAll: false,
    isFinished: false,
    choices: [], // the text of each option that was chosen, after its question's number
    guesses: {}, // for each fix, by its key
    games: {}, // by number: the moves so far, and whether it was ever won
  });

  function stored(slug) {
    try {
      return JSON.parse(localStorage.getItem(key(slug))) ?? {};
    } catch {
      return {}; // no storage, or something else's value
    }
  }

  const isNewer = (slug) => stored(slug).format > FORMAT;

  function load(slug) {
    const [progress, found] = [fresh(), isNewer(slug) ? {} : stored(slug)];
    for (const [name, usual] of Object.entries(progress)) {
      if (found[name]?.constructor === usual.constructor) progress[name] = found[name];
    }
    return progress;
  }

  // Returns why it could not, if so.
  function save(slug, progress) {
    if (isNewer(slug)) return "A newer version of this site has stored your place, so this one leaves it alone.";
    try {
      localStorage.setItem(key(slug), JSON.stringify(progress));
    } catch {
      return "This browser does not let the page keep your place.";
    }
    markLinks();
    return "";
  }

  function markLinks() {
    const standing = (link) => {
      const { isFinished, stage, choices } = load(link.dataset.lesson);
      return isFinished ? "finished" : stage > 1 || choices.length ? "begun" : "";
    };
    const links = [...document.querySelectorAll("[data-lesson]")];
    for (const link of links) link.dataset.standing = standing(link);
    const begin = document.querySelector(".begin");
    const next = links.find((link) => link.dataset.standing === "begun") ?? links.find((link) => !link.dataset.standing);
    if (begin && next && links.some((link) => link.dataset.standing)) {
      begin.href = next.href;
      begin.textContent = `Go on with lesson ${next.querySelector(".number").textContent}`;
    }
  }

  addEventListener("pageshow", markLinks);
  return { fresh, load, save };
})();
