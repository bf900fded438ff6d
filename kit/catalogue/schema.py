"""What incident.toml may say."""

import datetime
import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from kit.snippet.declared import Origin
from kit.snippet.files import read_text
from kit.trace.errors import KitError
from kit.trace.verdict import Verdict

FORMAT = 1
_FAILURES = [verdict.value for verdict in Verdict if verdict.is_failure]
_PLAIN_WORDS = {
    "missing": "is missing",
    "extra_forbidden": "is not a known field",
    "date_type": "should be a date without quotes, such as 2025-11-04",
}


def _finding(text: str) -> str:
    words = [word.strip() for word in text.split(",")]
    if words == ["passed"] or (words[0] in _FAILURES and words[1:] in (["some"], ["every"])):
        return ", ".join(words)
    raise ValueError(
        'should be "passed", "VERDICT, some" or "VERDICT, every", '
        f"where VERDICT is one of {', '.join(_FAILURES)}"
    )


def _web_address(text: str) -> str:
    if not text.startswith(("https://", "http://")):
        raise ValueError("should start with https:// or http://")
    return text


type Text = Annotated[str, Field(min_length=1)]
type WebAddress = Annotated[str, AfterValidator(_web_address)]


class _Table(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, str_strip_whitespace=True)


class Reference(_Table):
    title: Text
    url: WebAddress


class VariantEntry(_Table):
    name: Text
    title: Text
    file: Text
    base: Text | None = None
    origin: Origin
    expect: dict[str, Annotated[str, AfterValidator(_finding)]]


class IncidentFile(_Table):
    format: Literal[1]
    title: Text
    project: Text
    date: datetime.date
    link: WebAddress
    symptom: Text
    minutes: Annotated[int, Field(gt=0)]
    goals: list[Text]
    sources: list[Reference]
    hardware: Text | None = None
    variants: Annotated[list[VariantEntry], Field(min_length=1)]


def read_incident_file(path: Path, label: str) -> IncidentFile:
    """`label` names the file in errors."""
    try:
        content = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise KitError(f"{label} is not valid TOML: {error}.") from None
    if isinstance(version := content.get("format"), int) and version > FORMAT:
        raise KitError(f"{label}: format is {version}, but this kit reads {FORMAT}. Update it.")
    try:
        incident = IncidentFile.model_validate(content)
        problems = _variant_problems(incident.variants, path.parent)
        if incident.hardware and not (path.parent / incident.hardware).is_file():
            problems.append(f"hardware should name a file beside it, but is {incident.hardware!r}")
    except ValidationError as error:
        problems = _field_problems(error)
    if problems:
        raise KitError("\n".join(f"{label}: {problem}." for problem in problems))
    return incident


def _field_problems(error: ValidationError) -> list[str]:
    problems = []
    for each in error.errors():
        field = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in each["loc"])
        message = each["msg"].removeprefix("Value error, ").removeprefix("Input ")
        message = f"{message[0].lower()}{message[1:]}, but is {each['input']!r}"
        problems.append(f"{field[1:]} {_PLAIN_WORDS.get(each['type'], message)}")
    return problems


def _variant_problems(variants: list[VariantEntry], folder: Path) -> list[str]:
    problems = []
    if variants[0].name != "original":
        problems.append(f"variants[0].name should be 'original', but is {variants[0].name!r}")
    for index, variant in enumerate(variants):
        field = f"variants[{index}]"
        earlier = [each.name for each in variants[:index]]
        if variant.name in earlier:
            problems.append(f"{field}.name should be unique, but {variant.name!r} is taken")
        if variant.base is not None and variant.base not in earlier:
            problems.append(
                f"{field}.base should name an earlier variant "
                f"({', '.join(earlier) or 'there is none'}), but is {variant.base!r}"
            )
        if not (folder / variant.file).is_file():
            problems.append(f"{field}.file should name a file beside it, but is {variant.file!r}")
    return problems
