import ipywidgets
from nbformat import v4

from kit.course.incidents.teaching import Choice, Question
from kit.widgets.predict import Prediction
from kit.widgets.saving import drop_live_panels


def test_a_panel_is_saved_as_html_and_another_widget_as_it_is():
    panel = Prediction(Question("a", "Safe?", (Choice("No", True, "Indeed."),)), print)
    bundles = panel._repr_mimebundle_(), ipywidgets.Button()._repr_mimebundle_()
    lookalike = {"text/plain": repr(panel), "text/html": "mine"}
    outputs = [v4.new_output("display_data", bundle) for bundle in (*bundles, lookalike)]
    cells = [v4.new_markdown_cell("Hello"), v4.new_code_cell(outputs=outputs)]
    drop_live_panels(model={"type": "notebook", "content": v4.new_notebook(cells=cells)}, path="a")
    drop_live_panels(model={"type": "file", "content": "text"}, path="b")
    assert set(cells[1].outputs[0].data) == {"text/html", "text/plain"}
    saved = cells[1].outputs[0].data["text/html"]
    assert ("Safe?" in saved, "Run this cell" in saved, "Indeed." in saved) == (True, True, False)
    assert cells[1].outputs[1].data == bundles[1]
    assert cells[1].outputs[2].data == lookalike
