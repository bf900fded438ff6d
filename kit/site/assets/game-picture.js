// Draws a position of a game as HTML, which can wrap to a phone's width where an image would shrink.
// Everything is inserted as text, except lines of source, which the export has escaped and coloured.
window.kitGamePicture = (() => {
  "use strict";
  const LINES_AFTER = 6;
  const MARKS = { step: "•", write: "◆", failure: "✕" };

  function element(tag, kind, ...children) {
    const made = document.createElement(tag);
    if (kind) made.className = kind;
    made.append(...children);
    return made;
  }

  function button(text, action) {
    const made = element("button", "", text);
    made.type = "button";
    made.addEventListener("click", action);
    return made;
  }

  const panel = (title, ...children) => element("div", "panel", element("small", "", title), ...children);

  function listing(sources, [file, line]) {
    const row = (number, kind) => {
      const code = element("span", "");
      code.innerHTML = (Object.hasOwn(sources, file) && sources[file][number - 1]) || "";
      return element("div", kind, element("i", "", number > 0 ? String(number) : ""), code);
    };
    const after = Array.from({ length: LINES_AFTER }, (_, index) => line + index + 1);
    const rest = after.filter((number) => number <= sources[file]?.length).map((number) => row(number, ""));
    return [row(line - 1, ""), row(line, "current"), element("div", "after", ...rest)];
  }

  // `entry` is where the thread first comes into the program's own code.
  // Buttons are relabelled and never replaced, so that the keyboard's focus stays on them.
  function threadCard(name, entry, sources, press) {
    const [holds, calls, code] = ["holds", "calls", "code"].map((kind) => element("div", kind));
    const options = element("div", "options");
    const run = button("Run until blocked", () => press(name, 0, true));
    run.ariaLabel = `Run ${name} until blocked`;
    const heading = element("div", "heading", element("b", "", name), holds);
    const root = element("div", "thread", heading, element("div", "buttons", options, run), code, calls);
    root.role = "group";
    root.ariaLabel = name;

    function showButtons({ moves, state }, hinted) {
      const caveat = state && ` (it ${state})`;
      const texts = moves.map((move) => `${move === hinted ? "★ " : ""}${move.label}${caveat}`);
      if (!texts.length) texts.push(state);
      for (let index = options.children.length; index < texts.length; index++) {
        options.append(button("", () => press(name, index, false)));
      }
      const focused = document.activeElement;
      [...options.children].forEach((each, index) => {
        each.hidden = index >= texts.length;
        each.textContent = texts[index] ?? "";
        each.ariaDisabled = !moves.length;
        each.classList.toggle("hinted", moves[index] === hinted);
        if (each.hidden && each === focused) options.firstChild.focus();
      });
      run.ariaDisabled = !moves.length;
    }

    function show(thread, hinted, position) {
      thread ??= { state: "has not been started", moves: [], holds: [], stack: [] };
      const { waiting, stack, moves } = thread;
      const isStuck = waiting && (waiting.target || waiting.in_cycle || position.failure);
      root.dataset.tone = isStuck || thread.has_failed ? "red" : moves.length ? "blue" : "";
      showButtons(thread, hinted);
      holds.replaceChildren(...thread.holds.map((lock) => element("span", "lock", `holds ${lock}`)));
      const place = stack[0] ?? entry;
      code.replaceChildren(...(place ? listing(sources, place) : []));
      code.classList.toggle("ahead", !stack.length);
      calls.textContent = stack.length ? `in ${stack.map(([, , called]) => called).join(" ← ")}` : entry ? `will begin in ${entry[2]}` : "";
    }
    return { name, root, show };
  }

  function waitRow({ name, waiting: { target, holder, in_cycle } }) {
    const arrow = (text) => element("span", "arrow", text);
    const parts = [element("span", "node", name), arrow("waits for ⇢")];
    if (target) parts.push(element("span", "lock", target));
    if (target && holder) parts.push(arrow("held by →"));
    if (holder) parts.push(element("span", "node", holder));
    return element("div", in_cycle ? "wait ring" : "wait", ...parts);
  }

  function history({ variable, stores, oldest_visible }) {
    const row = (heading, cells) => element("tr", "", element("th", "", heading), ...cells);
    const chips = stores.map(([value, thread]) =>
      element("td", "store", element("b", "", value), element("div", "legend", thread || "initial")),
    );
    const seers = oldest_visible.map(([thread, oldest]) =>
      row(`${thread} can read`, stores.map((_, at) => element("td", "seen", at >= oldest ? "●" : ""))),
    );
    const box = element("div", "history", element("table", "", row(variable, chips), ...seers));
    box.tabIndex = 0; // it may have to scroll
    return box;
  }

  function situation(position, before) {
    const waits = position.threads.filter((thread) => thread.waiting).map(waitRow);
    if (position.threads.some((thread) => thread.waiting?.in_cycle)) {
      waits.push(element("b", "", "The marked waits form a ring, so none can end."));
    }
    const known = new Map(before.values);
    const values = position.values.map(([name, value]) =>
      element("div", known.get(name) === value ? "value" : "value fresh", element("span", "", name), element("span", "", value)),
    );
    const histories = position.histories.map(history);
    return [
      ...(histories.length ? [panel("Stores, oldest first", ...histories)] : []),
      panel("Who waits for whom", ...(waits.length ? waits : ["Nobody is waiting."])),
      panel("Variables", ...(values.length ? values : ["None has been used yet."])),
    ];
  }

  function lane(name, moves, positions) {
    const cells = moves.map((move) => {
      const thread = positions[move.to].threads.find((each) => each.name === name);
      const kinds = move.deeds.filter((deed) => deed.thread === name).map((deed) => deed.kind);
      const mark = ["failure", "write", "step"].find((kind) => kinds.includes(kind));
      const kind = `${thread?.holds.length ? "holding" : ""} ${thread?.waiting ? "waiting" : ""}`;
      return element("span", kind, MARKS[mark] ?? "");
    });
    return [element("span", "", name), element("div", "lane", ...cells)];
  }

  function timeline(names, moves, positions, isOpen) {
    const lanes = element("div", "lanes", ...names.flatMap((name) => lane(name, moves, positions)));
    lanes.ariaHidden = true; // the list says the same
    const told = moves.flatMap((move) => move.deeds).map(({ thread, text, place }) =>
      element("li", "", `${thread} ${text}.${place && ` (${place})`}`),
    );
    const list = element("details", "", element("summary", "", "Every step so far"), element("ol", "", ...told));
    list.open = isOpen;
    const legend = element("div", "legend", "• a step, ◆ a write. A bar is a lock held, and hatching is a wait.");
    return panel("Timeline", lanes, legend, list);
  }

  return { element, button, threadCard, situation, timeline };
})();
