import datetime
import pickle
import warnings

import pytest

from kit.base.errors import KitError
from kit.base.places import INCIDENTS
from kit.course.incidents.incident import incident, load_incident
from kit.program.compile.build import build
from kit.program.source.languages import PythonProgram

TOML = """\
format = 1
title = "Café <script>"
project = "Example"
date = 2020-02-03
link = "https://example.org/1"
symptom = "It hangs."
minutes = 20
goals = ["See why"]

[[sources]]
title = "The secret fix"
url = "https://example.org/2"

[[variants]]
name = "original"
title = "As it was"
file = "a.c"
origin = "inferred"
expect = { main = "deadlock, some" }

[[variants]]
name = "first"
title = "The secret lock"
file = "b.c"
origin = "invented"
expect = { main = "passed" }

[[variants]]
name = "second"
title = "More"
file = "c.c"
base = "first"
origin = "upstream"
expect = {}
"""


@pytest.fixture
def load(tmp_path):
    def load(text=TOML, encoding="utf-8"):
        folder = tmp_path / "demo"
        folder.mkdir(exist_ok=True)
        for name, source in {"a": "int x;\nint y;", "b": "int x = 1;", "c": "int y = 2;"}.items():
            (folder / f"{name}.c").write_text(source)
        (folder / "incident.toml").write_bytes(text.encode(encoding))
        return load_incident(folder)

    return load


def test_variants_keep_their_order_bases_and_claims(load):
    demo = load()
    assert list(demo.variants) == ["original", "first", "second"]
    assert repr(demo.variants["second"].show()) == "b.c:1  int x = 1;\nc.c:1  int y = 2;"
    original = pickle.loads(pickle.dumps(demo.original))
    assert (original.title, original.origin) == ("As it was", "inferred")
    assert original.expectations == (("main", "deadlock, some"),)
    assert not hasattr(original.variant("int z;"), "expectations")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load(TOML.replace("\n", "\r\n"), encoding) == load()


@pytest.mark.parametrize(
    "date",
    ['"2020-02-03"', '"2020/2/3"', '"3 February 2020"', '"Feb 3, 2020"', "2020-02-03T23:59:00Z"],
)
def test_a_date_that_can_mean_only_one_day_is_read(load, date):
    assert load(TOML.replace("2020-02-03", date)).date == datetime.date(2020, 2, 3)


def test_an_incident_needs_no_link(load):
    card = load(TOML.replace('link = "https://example.org/1"', ""))
    assert "href" not in card._repr_html_()
    assert "20 minutes\n\nSymptom" in repr(card)


def test_the_card_escapes_text_and_spoils_nothing(load):
    demo = load()
    assert "Café &lt;script&gt;" in demo._repr_html_()
    for card in (repr(demo), demo._repr_html_()):
        assert "It hangs." in card
        assert "secret" not in card
        assert "deadlock" not in card


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("minutes = 20", "minutes = ", "not valid TOML.*line 7"),
        ("minutes = 20", 'minutes = "20"', "minutes should be a valid integer, but is '20'"),
        ("minutes = 20", "", "minutes is missing. It should be a whole number"),
        (
            "minutes = 20",
            "minutes = 20\nminute = 1",
            "minute is not a known field. The nearest is minutes",
        ),
        ("2020-02-03", '"03/02/2020"', "date should be a date such as .* but is '03/02/2020'"),
        ("2020-02-03", '"03.02.20"', "date should be a date such as"),
        ("2020-02-03", '"2020-02-30"', "date should be a date such as"),
        ("2020-02-03", "3 Feb 2020", "line 4.*\n    date = 3 Feb 2020\nThe date should be"),
        ('"Example"', "“Example”", "line 3.*\n.*\nTOML needs straight quotes"),
        ('"Example"', "Example", "line 3.*\n.*\nText goes between quotes"),
        ('"Example"', r'"C:\Windows"', "line 3.*\n.*\n.*a backslash"),
        ("minutes = 20", "minutes\u00a0= 20", "line 7.*\n.*\n.*no-break space"),
        ("format = 1", "", "format is missing. It should be 1"),
        ('origin = "invented"', "", "origin is missing. It should be 'upstream' or 'inferred' or"),
        ("expect = {}", "expect = {}\nnumber = 3", r"variants\[2\].number .* Move it above"),
        ("[[sources]]", "[sources]", "sources should be a valid list"),
        ("https://example.org/1", "javascript:x", "link should start with https://"),
        ('"invented"', '"guess"', r"variants\[1\].origin should be 'upstream', 'inferred' or"),
        ("deadlock, some", "deadlock", r'variants\[0\].expect.main should be "passed"'),
        ('"passed"', '"inconclusive"', r"variants\[1\].expect.main should be"),
        ('name = "original"', 'name = "old"', "should be 'original'"),
        ('name = "second"', 'name = "first"', "should be unique"),
        ('base = "first"', 'base = "second"', r"earlier variant \(original, first\)"),
        ('"b.c"', '"absent.c"', r"variants\[1\].file should name a file"),
    ],
)
def test_an_error_names_file_field_and_expectation(load, old, new, message):
    with pytest.raises(KitError, match=f"^demo/incident.toml.*{message}"):
        load(TOML.replace(old, new))


def test_unknown_names_list_the_known_ones(load):
    variants = load().variants
    with pytest.raises(KitError, match=r"^There is no variant 'x'.*original, first, second"):
        variants["x"]
    assert variants.get("x") is None
    with pytest.raises(KitError, match=next(INCIDENTS.iterdir()).name):
        incident("absent")


@pytest.mark.parametrize("slug", sorted(path.name for path in INCIDENTS.iterdir()))
def test_every_shipped_variant_compiles_without_warnings(slug):
    variants = incident(slug).variants.values()
    if isinstance(incident(slug).original.program, PythonProgram):
        texts = {"".join(f"{row.text}\n" for row in each.show().rows) for each in variants}
        with warnings.catch_warnings(action="error"):
            libraries = {compile(text, slug, "exec") for text in texts}
    else:
        libraries = {build(variant, compile_flags=["-Werror"]) for variant in variants}
    assert len(libraries) == len(variants)


def test_every_variant_gets_the_hardware(load, tmp_path):
    text = TOML.replace("minutes = 20", 'minutes = 20\nhardware = "card.c"')
    with pytest.raises(KitError, match=r"hardware should name a file beside it, but is 'card\.c'"):
        load(text)
    (tmp_path / "demo" / "card.c").write_text("void poke(void) {}")
    assert {each.program.hardware_sources for each in load(text).variants.values()} == {("card.c",)}


TEACHING = """
[[questions]]
id = "first"
text = "Will it hang?"
options = [
    { text = "Yes", correct = true, explanation = "The secret reason" },
    { text = "No", explanation = "Look again" },
]

[exercise]
task = "Mend it."
merged = "first"
scenarios = "a.c"
replace = ["x"]
hints = ["The secret hint"]
"""


def test_questions_and_the_exercise_load_and_print_no_answers(load):
    demo = load('number = 0\nprerequisites = ["other"]\n' + TOML + TEACHING)
    assert (demo.number, demo.prerequisites, demo.original.incident) == (0, ("other",), "demo")
    assert [option.correct for option in demo.questions["first"].options] == [True, False]
    assert (demo.exercise.base, demo.exercise.solution) == ("original", "int x = 1;")
    for secret in ("secret", "True", "x = 1"):
        assert secret not in repr((demo.questions, demo.exercise))
    assert (load().number, load().questions, load().exercise) == (None, {}, None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("correct = true, ", "", r"questions\[0\].options should have one with correct = true"),
        (', explanation = "Look again"', "", r"options\[1\].explanation is missing"),
        ("[exercise]", TEACHING.partition("task")[0], r"questions\[1\].id should be unique"),
        ('merged = "first"', "", "exercise.merged should name a variant"),
        ('merged = "first"', 'merged = "second"', "exercise.solution is needed"),
        ('scenarios = "a.c"', "", "exercise.scenarios should name a file.*'exercise.py'"),
        ("hints", 'solution = "absent.c"\nhints', "exercise.solution should name a file"),
        ('["x"]', "[]", "exercise.replace list should have at least 1 item"),
        ("minutes = 20", 'minutes = 20\nprerequisites = ["demo"]', "names this one"),
    ],
)
def test_a_mistake_in_the_teaching_data_is_named(load, old, new, message):
    with pytest.raises(KitError, match=f"^demo/incident.toml.*{message}"):
        load((TOML + TEACHING).replace(old, new))
