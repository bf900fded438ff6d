import base64
import json

import pytest
from nbformat import v4

from kit.base.errors import KitError
from kit.site import notebook, prose
from kit.site.build import build_site
from kit.site.content import Content
from kit.site.page import Group, Page, content_beside


def shown(markdown, content=None):
    content = content or Content()
    content.add(prose.markdown(markdown))
    return content.html(lambda target: target)


def test_an_anchor_depends_on_its_heading_alone():
    content = Content()
    shown('# Title\n## "It `hangs`", again?\n## Café\n## Café\n## …', content)
    anchors = [section.anchor for section in content.sections[1:]]
    assert anchors == ["title", "it-hangs-again", "café", "café-1", "section"]


def test_prose_keeps_harmless_tags_and_shows_the_others():
    html = shown("Press <kbd onclick='x'>A</kbd> for a vector<int>.\n\n<script>x()</script>")
    assert "<kbd>A</kbd> for a vector&lt;int&gt;." in html
    assert "&lt;script&gt;x()&lt;/script&gt;" in html


def test_an_output_cannot_run_load_or_break_out_of_its_box():
    content = Content()
    content.add(
        '</div></main><script>x()</script><iframe src="a"></iframe>'
        '<b id="Content" style="background:url(a)">bold<details><i style="color:red">open',
        "output",
    )
    assert content.html(str).strip() == (
        '<div class="output"><b>bold<details><i style="color:red">open</i></details></b></div>'
    )


def test_a_local_picture_is_embedded_and_a_remote_one_becomes_a_link(tmp_path):
    (tmp_path / "a b.png").write_bytes(b"pixels")
    markdown = "![near](a%20b.png) ![far](https://example.org/a.png)"
    html = shown(markdown, content_beside(tmp_path / "lesson.ipynb"))
    assert f'<img src="data:image/png;base64,{base64.b64encode(b"pixels").decode()}"' in html
    assert '<a href="https://example.org/a.png">far</a>' in html


def test_links_lead_to_pages_or_are_reported(tmp_path):
    def page(name, markdown):
        content = Content()
        shown(markdown, content)
        return Page(f"in/{name}.html", name, content, tmp_path / f"{name}.md", Group.PATTERNS)

    links = "[1](b.md#The-End) [2](b.md#gone) [3](c.md) <a href='javascript:x'>4</a>"
    site = build_site([page("a", links), page("b", "## The end")])
    assert (
        '<a href="b.html#the-end">1</a> <a href="b.html">2</a> <a>3</a> <a>4</a>'
        in site.files["in/a.html"].decode()
    )
    assert [each.split()[3] for each in site.warnings] == ["b.md#gone,", "c.md,", "javascript:x,"]


def test_the_outputs_of_any_notebook_are_shown():
    outputs = [
        v4.new_output("stream", text="a < b\n"),
        v4.new_output("error", ename="E", evalue="", traceback=["\x1b[31mKeyError\x1b[0m"]),
        v4.new_output("display_data", {"image/png": "AAAA\n", "text/plain": "a chart"}),
        v4.new_output("display_data", {"text/markdown": "*so*"}),
    ]
    content = Content()
    notebook.add_source(content, "%%c answer\nint a;")
    for output in outputs:
        notebook.add_output(content, output)
    html = content.html(str)
    assert '<span class="tok-kt">int</span>' in html
    for part in "a &lt; b", "<pre>KeyError</pre>", 'base64,AAAA" alt="a chart"', "<em>so</em>":
        assert part in html


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"nbformat": 4.0, "nbformat_minor": 5.0, "cells": [], "metadata": {}}',
        "<<<<<<< HEAD",
        '{"nbformat": 9}',
        '{"nbformat": 4, "cells": [{}]}',
    ],
)
def test_a_damaged_notebook_is_named(tmp_path, text):
    (tmp_path / "a.ipynb").write_text(text)
    with pytest.raises(KitError, match=r"a\.ipynb is not a valid notebook"):
        notebook.read_cells(tmp_path / "a.ipynb")


def test_a_notebook_is_read_however_it_was_saved(tmp_path):
    saved = v4.new_notebook(cells=[v4.new_markdown_cell("Café")])
    del saved.cells[0]["id"]
    text = json.dumps(saved, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "a.ipynb").write_text(text, encoding="utf-8-sig")
    assert [cell["source"] for cell in notebook.read_cells(tmp_path / "a.ipynb")] == ["Café"]
