// The form in which JupyterLab loads an extension, written out so that it needs no build.
(() => {
  const folder = document.currentScript.src;
  // A browser may keep each of these files for a year, and only this one is named for its content.
  const address = (name) => new URL(`${name}?${Date.now()}`, folder).href;
  let shared = null;

  async function plugins() {
    const style = { rel: "stylesheet", href: address("player.css") };
    document.head.append(Object.assign(document.createElement("link"), style));
    const names = ["cells", "figures", "scrolling", "player"];
    const [cells, figures, scrolling] = await Promise.all(
      names.map((name) => import(address(`${name}.js`))),
    );
    const [rendermime] = Object.values(shared["@jupyterlab/rendermime"]);
    const { IRenderMimeRegistry } = (await rendermime.get())();
    return [
      { id: "postmortem-kit:cells", ...cells },
      { id: "postmortem-kit:figures", ...figures, requires: [IRenderMimeRegistry] },
      { id: "postmortem-kit:scrolling", ...scrolling },
    ].map((plugin) => ({ ...plugin, autoStart: true }));
  }

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB["postmortem-kit"] = {
    init: (scope) => void (shared = scope),
    get: () => plugins().then((all) => () => ({ __esModule: true, default: all })),
  };
})();
