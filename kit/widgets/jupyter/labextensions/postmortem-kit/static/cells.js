// Sends the text of every code cell along with the one that is run, for kit/api/cells.py.
// A kernel hears nothing else of a cell that was edited and not run, or that was emptied.
function cellsOf(app, kernel) {
  const notebooks = [...app.shell.widgets("main")].filter((w) => w.model?.sharedModel?.cells);
  const kernelOf = (widget) => widget.sessionContext?.session?.kernel;
  // A notebook's console has a connection of its own to the notebook's kernel.
  const notebook =
    notebooks.find((each) => kernelOf(each) === kernel) ??
    notebooks.find((each) => kernelOf(each)?.id === kernel.id);
  return notebook?.model.sharedModel.cells
    .filter((cell) => cell.cell_type === "code")
    .map((cell) => [cell.getId(), cell.getSource()]);
}

export function activate(app) {
  const kernels = app.serviceManager.kernels;
  const connectTo = kernels.connectTo.bind(kernels);
  kernels.connectTo = (options) => {
    const kernel = connectTo(options);
    const execute = kernel.requestExecute.bind(kernel);
    kernel.requestExecute = (content, disposeOnDone, metadata) =>
      execute(content, disposeOnDone, { ...metadata, kit_cells: cellsOf(app, kernel) });
    return kernel;
  };
}
