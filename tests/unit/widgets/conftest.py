import pytest

from kit.course.workspace import progress


@pytest.fixture(autouse=True)
def recorded(monkeypatch):
    """What the panels report as progress."""
    records = []
    monkeypatch.setattr(progress, "record", lambda *record: records.append(record))
    return records
