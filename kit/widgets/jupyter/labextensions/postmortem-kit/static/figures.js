// Shows the kit's figures in its player. Plotly's own renderer has no keys, and saves a PNG that
// it then shows in the figure's place, in the wrong colours. It still draws every other figure.
const PLOTLY_TYPE = "application/vnd.plotly.v1+json";
const SPARE_HEIGHT = 16;
const LINE_BELOW = 36; // a game's schedule, or the transcript's fold

export function activate(app, registry) {
  // By then plotly's extension has registered, and no notebook has been drawn.
  app.started.then(() => {
    const factory = registry.getFactory(PLOTLY_TYPE);
    if (factory) takeOver(factory);
  });
}

function takeOver(factory) {
  const create = factory.createRenderer;
  let loading = null;
  factory.createRenderer = (options) => {
    const renderer = create(options);
    const render = renderer.renderModel.bind(renderer);
    renderer.renderModel = async (model) => {
      const figure = model.data[PLOTLY_TYPE];
      if (!figure?.layout?.meta?.kit) return render(model);
      // That renderer holds the only copy of plotly.js, and loads it for its first figure.
      loading ??= create(options).renderModel({ data: { [PLOTLY_TYPE]: { layout: {} } } });
      await loading;
      await show(renderer, figure, model.data["text/plain"]);
    };
    return renderer;
  };
}

async function show(renderer, figure, text) {
  const player = Object.assign(document.createElement("figure"), { className: "player" });
  renderer.onUpdateRequest = () => {};
  renderer.removeClass("jp-RenderedPlotly");
  renderer.node.replaceChildren(player);
  await kitPlayer(player, structuredClone(figure), () => tallest(player));
  const label = figure.frames ? "An animation of the run" : text;
  Object.assign(player.querySelector(".player-stage"), { role: "img", ariaLabel: label });
  const redraw = () => requestAnimationFrame(player.redraw);
  addEventListener("resize", redraw);
  renderer.disposed.connect(() => removeEventListener("resize", redraw));
}

function tallest(player) {
  const pane = player.closest(".jp-WindowedPanel-outer")?.clientHeight || innerHeight;
  const before = player.closest(".jp-OutputArea-child")?.previousElementSibling;
  // A game's buttons, or the verdict that the figure explains, must fit the pane with it.
  const head = player.closest(".kit-game") ?? (before?.querySelector(".kit-verdict") && before);
  const top = (node) => node.getBoundingClientRect().top;
  return pane - SPARE_HEIGHT - (head ? top(player) - top(head) + LINE_BELOW : 0);
}
