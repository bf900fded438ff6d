import json

import pytest

from kit.base.errors import KitError
from kit.site import folder
from kit.site.folder import MANIFEST, write_site

FIRST = {"index.html": b"one\n", "old/page.html": b"old\n"}
SECOND = {"index.html": b"two\n", "new/page.html": b"new\n"}


def held(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def test_a_second_export_replaces_the_first_and_leaves_other_files(tmp_path):
    (tmp_path / "CNAME").write_bytes(b"mine")
    write_site(tmp_path, FIRST)
    assert write_site(tmp_path, SECOND) == []
    assert held(tmp_path) == SECOND | {"CNAME": b"mine"}
    assert not (tmp_path / "old").exists()


@pytest.mark.parametrize("name", ["index.html", "old", "old/page.html/inner"])
def test_a_foreign_file_in_the_way_stops_the_export_before_it_writes(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(KitError, match="Nothing was written"):
        write_site(tmp_path, FIRST)
    assert held(tmp_path) == {name: b"mine"}


def test_an_edited_page_is_neither_replaced_nor_removed(tmp_path):
    write_site(tmp_path, FIRST)
    (tmp_path / "old/page.html").write_bytes(b"edited")
    with pytest.raises(KitError, match=r"old/page\.html"):
        write_site(tmp_path, FIRST)
    assert write_site(tmp_path, SECOND) == ["old/page.html"]
    assert held(tmp_path) == SECOND | {"old/page.html": b"edited"}


def test_other_line_ends_and_a_deleted_page_are_no_edit(tmp_path):
    write_site(tmp_path, FIRST)
    (tmp_path / "index.html").write_bytes(b"one\r\n")
    (tmp_path / "old/page.html").unlink()
    write_site(tmp_path, SECOND)
    assert held(tmp_path) == SECOND


def test_nothing_is_written_through_a_link(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "site").mkdir()
    (tmp_path / "site/old").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(KitError, match="Nothing was written"):
        write_site(tmp_path / "site", FIRST)
    assert held(tmp_path) == {}


def test_an_interrupted_export_is_finished_by_the_next(tmp_path, monkeypatch):
    write_site(tmp_path, FIRST)
    write = folder._write

    def write_until_the_new_page(path, data):
        if path.parent.name == "new":
            raise KeyboardInterrupt
        write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(folder, "_write", write_until_the_new_page)
        with pytest.raises(KeyboardInterrupt):
            write_site(tmp_path, SECOND)
    write_site(tmp_path, {"index.html": b"three"})
    assert held(tmp_path) == {"index.html": b"three"}


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("{", "is damaged"),
        (json.dumps({"format": 1, "files": {"../mine": []}}), "is damaged"),
        (json.dumps({"format": 2}), "newer kit"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(tmp_path, manifest, message):
    (tmp_path / MANIFEST).write_text(manifest)
    with pytest.raises(KitError, match=message):
        write_site(tmp_path, FIRST)
    assert held(tmp_path) == {}


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "site").write_bytes(b"mine")
    with pytest.raises(KitError, match="Cannot export to"):
        write_site(tmp_path / "site", FIRST)
    assert held(tmp_path) == {"site": b"mine"}
