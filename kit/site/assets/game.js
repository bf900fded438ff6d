// Be the scheduler, over positions that were recorded from the engine. It knows no rule of threads.
// `saved` is what `onChange` was last given: for each press of a button, the moves that it made.
function kitGame(root, saved, onChange) {
  "use strict";
  const { element, button, threadCard, situation, timeline } = kitGamePicture;
  const { positions, sources } = JSON.parse(root.querySelector("script").textContent);
  const MOST_TOLD = 3;
  const movesOf = (position) => position.threads.flatMap((thread) => thread.moves);

  // Each move leads to an earlier position, so one pass finds how far each is from a win.
  for (const position of positions) {
    const moves = movesOf(position);
    const distance = (move) => positions[move.to]?.distance ?? Infinity;
    position.distance = position.failure ? 0 : 1 + Math.min(...moves.map(distance));
    position.best = moves.find((move) => distance(move) + 1 === position.distance);
    position.isWhole = moves.every((move) => positions[move.to]?.isWhole);
  }

  const turns = []; // each a list of {thread, index, move}
  let hints = 0; // asked for at this position
  const here = () => positions[turns.at(-1)?.at(-1).move.to ?? positions.length - 1];
  const threadAt = (position, name) => position.threads.find((thread) => thread.name === name);

  const fromTheStart = positions.toReversed().flatMap((position) => position.threads);
  const names = [...new Set(fromTheStart.map(({ name }) => name))];
  const entry = (name) => fromTheStart.find((each) => each.name === name && each.stack.length)?.stack[0];
  const cards = names.map((name) => threadCard(name, entry(name), sources, press));
  const message = element("div", "message");
  message.role = "status";
  const tools = {
    undo: button("Undo", () => goBack(turns.length - 1)),
    hint: button("Hint", giveHint),
    reset: button("Reset", () => goBack(0)),
  };
  const below = element("div", "situation");
  root.append(
    element("div", "threads", ...cards.map((card) => card.root)),
    below,
    element("div", "desk", message, element("div", "tools", ...Object.values(tools))),
  );

  function say(tone, heading, text) {
    message.dataset.tone = tone;
    message.replaceChildren(element("b", "", heading), ` ${text}`);
  }

  function press(name, index, runsOn) {
    if (here().is_over) return; // one tap too many must not take the win off the screen
    let thread = threadAt(here(), name);
    if (!thread?.moves[index]) {
      return say("", `${name} ${thread?.state ?? "has not been started"}.`, "Choose another move.");
    }
    const turn = [];
    let move;
    do {
      move = thread.moves[index];
      if (move.to === null) break;
      turn.push({ thread: name, index, move });
      thread = threadAt(positions[move.to], name);
    } while (runsOn && thread?.runs_on);
    if (turn.length) {
      turns.push(turn);
      changed();
    }
    if (move.to === null) {
      const advice = "Choose another move, or play the whole game in the notebook.";
      say("amber", `${name}: “${move.label}” leaves the part of the game that this page holds.`, advice);
    }
  }

  function goBack(length) {
    turns.length = Math.max(0, length);
    changed();
  }

  function changed() {
    hints = 0;
    draw();
    narrate();
    const made = turns.map((turn) => turn.map(({ thread, index }) => [thread, index]));
    onChange(made, Boolean(here().failure));
  }

  function giveHint() {
    const { is_over, distance, best, isWhole, threads } = here();
    if (is_over) return;
    if (distance === Infinity) {
      const advice = turns.length ? "Undo a move and ask again." : "";
      if (isWhole) return say("blue", "No failure can be reached from here.", advice);
      return say("blue", "This page holds only part of the game from here, and no failure in it.", advice);
    }
    hints += 1;
    draw();
    if (hints === 1) return say("blue", "A failure can still be reached from here.", "Ask again for the move.");
    const { name } = threads.find((thread) => thread.moves.includes(best));
    say("amber", "This move is on the way to a failure.", `${name}: ${best.label}. Its button is marked with ★.`);
    root.querySelector(".hinted").scrollIntoView({ block: "nearest" });
  }

  function narrate() {
    const { failure, is_over } = here();
    if (failure) return say("green", "✓ You broke it!", failure);
    if (is_over) {
      return say("amber", "The program ended, and nothing failed.", "Undo goes back a move, and Reset starts again.");
    }
    if (!turns.length) {
      return say("", "You are the scheduler.", "No thread moves until you press its button, which says what it will do next.");
    }
    const deeds = turns.at(-1).flatMap(({ move }) => move.deeds).slice(-MOST_TOLD);
    const lines = deeds.map(({ thread, text }) => element("div", "", element("b", "", thread), ` ${text}.`));
    if (!lines.length) {
      const text = "The picture has no step for that, but a thread that moves now comes after it.";
      return say("", `${turns.at(-1)[0].thread} has moved on.`, text);
    }
    message.dataset.tone = "";
    message.replaceChildren(...lines);
  }

  function draw() {
    const position = here();
    const moves = turns.flat().map(({ move }) => move);
    const before = positions[turns.at(-2)?.at(-1).move.to ?? positions.length - 1];
    for (const card of cards) card.show(threadAt(position, card.name), hints > 1 ? position.best : null, position);
    const wasOpen = below.querySelector("details")?.open ?? false;
    below.replaceChildren(...situation(position, before), timeline(names, moves, positions, wasOpen));
    tools.undo.ariaDisabled = tools.reset.ariaDisabled = !turns.length;
    tools.hint.ariaDisabled = position.is_over;
    tools.hint.textContent = hints ? "Which move?" : "Hint";
  }

  // The lesson may have changed since, so this goes only as far as the moves still fit.
  function restore(made) {
    let position = here();
    const turn = [];
    for (const [thread, index] of made) {
      const move = threadAt(position, thread)?.moves[index];
      if (!(position = positions[move?.to])) return false;
      turn.push({ thread, index, move });
    }
    return turn.length && turns.push(turn);
  }
  const isList = (value) => Array.isArray(value) && value.every(Array.isArray);
  if (isList(saved) && saved.every(isList)) saved.every(restore);
  draw();
  narrate();
}
