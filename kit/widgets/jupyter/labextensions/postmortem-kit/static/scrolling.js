// Shift+Enter goes on to the next cell, and so scrolls past the top of a tall output: a game's
// goal, or a verdict. This keeps that top in view until the reader does something else.
const COMMAND = "notebook:run-cell-and-select-next";
const OURS = ".kit-panel, .player, .kit-verdict";
const ACTIONS = ["keydown", "pointerdown", "wheel", "touchstart"];

export function activate(app) {
  let stop = () => {};
  for (const action of ACTIONS) addEventListener(action, () => stop(), { capture: true, passive: true });
  app.commands.commandExecuted.connect((_, { id }) => {
    if (id !== COMMAND) return;
    stop();
    const notebook = app.shell.currentWidget?.content;
    const cell = notebook?.widgets?.[notebook.activeCellIndex - 1]; // the command has moved on
    if (cell?.outputArea) stop = follow(cell.outputArea.node, notebook.outerNode);
  });
}

function follow(output, pane) {
  function reveal() {
    if (!output.querySelector(OURS)) return;
    const [box, view] = [output, pane].map((node) => node.getBoundingClientRect());
    // As much of it as fits, from its top.
    const wanted = Math.min(box.top - view.top, Math.max(box.bottom - view.bottom, 0));
    if (Math.abs(wanted) >= 1) pane.scrollTop += wanted;
  }
  const observer = new ResizeObserver(reveal);
  observer.observe(output);
  pane.addEventListener("scroll", reveal);
  return () => {
    observer.disconnect();
    pane.removeEventListener("scroll", reveal);
  };
}
