"""The operator's own cases: a YAML file for each, as `threadcrew feedback export` writes them."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationError,
    model_validator,
)

from agents.seam import Cause, SetupError

SUFFIXES = (".yaml", ".yml")
GUIDE = """\
# A case for `threadcrew eval`. Its answer may have no "unverified" mark, and has to meet each of these:
#   facts: words or figures that it holds      wrong: words or figures that it does not hold
#   link: an address that it cites             uses: souls or tools that are called on the way
#   not_again: an answer that it must not be   silent: true, if there is to be no answer
# `pages` and `messages` stand in for the web and the chat. `threadcrew forget` does not reach this file.
"""


def _as_list(value: object) -> object:
    """One value needs no list around it, and a key with nothing after it is an empty list."""
    if isinstance(value, str):
        return [value] if value else []
    return value


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
_ANY_CASE = BeforeValidator(lambda word: str(word).lower())


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Said(_Record):
    role: Annotated[Literal["person", "team", "summary"], _ANY_CASE]
    name: str = ""
    text: str


class Page(_Record):
    url: Text
    title: str = ""
    text: str


class ChatMessage(_Record):
    url: Text
    by: str = "Someone"
    channel: str = "#general"
    days_ago: float = 1
    text: str


class CaseFile(_Record):
    request: Text
    facts: Texts = ()
    wrong: Texts = ()
    link: str = ""
    uses: Texts = ()
    not_again: str = ""
    silent: bool = False
    channel: str = ""
    """The id of the channel whose lead and instructions apply."""
    soul: str = ""
    """The soul that was asked directly, as with `/code`."""
    cause: Annotated[Cause, _ANY_CASE] = "asked"
    history: Annotated[tuple[Said, ...], BeforeValidator(_as_list)] = ()
    pages: Annotated[tuple[Page, ...], BeforeValidator(_as_list)] = ()
    messages: Annotated[tuple[ChatMessage, ...], BeforeValidator(_as_list)] = ()

    @model_validator(mode="after")
    def _can_pass(self) -> Self:
        if self.silent and self.cause == "asked":
            raise ValueError("a mention always gets a post, so `silent` needs a `cause` such as follow-up")
        return self


class _Dumper(yaml.SafeDumper):
    """Writes a text of several lines as a block, which a person can edit."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def case_text(case: CaseFile) -> str:
    """Return the file's text. `facts` and `wrong` are there even when empty, to be filled in."""
    fields = {"request": "", "facts": [], "wrong": []} | case.model_dump(mode="json", exclude_defaults=True)
    return GUIDE + yaml.dump(fields, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=110)


def read_case_files(path: Path) -> dict[str, CaseFile]:
    """Read a file, or a folder's files, by the names of their cases. Raises `SetupError` with every fault."""
    found = path.rglob("*") if path.is_dir() else [path]
    root = path if path.is_dir() else path.parent
    cases, faults = {}, []
    for file in sorted(found):
        name = file.relative_to(root)
        if file != path and (file.suffix.lower() not in SUFFIXES or name.name.startswith(".")):
            continue
        try:
            key = name.with_suffix("").as_posix()
            cases[name.as_posix() if key in cases else key] = _read(file)
        except SetupError as error:
            faults.append(str(error))
    if faults:
        raise SetupError("\n".join(faults))
    return cases


def _read(file: Path) -> CaseFile:
    try:
        # This loader builds no objects, and keeps 1.50, 007 and "no" as they were typed.
        fields: Any = yaml.load(file.read_bytes(), yaml.BaseLoader)
    except OSError as error:
        raise SetupError(f"{file} cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = "Indent with spaces" if "'\\t'" in str(error.problem) else "Put the value in quotes"
        raise SetupError(f"{file}{line}: this is not YAML ({error.problem}). {advice}.") from None
    except (yaml.YAMLError, RecursionError):
        raise SetupError(f"{file} is not YAML in UTF-8. Save it as that.") from None
    if not isinstance(fields, dict):
        raise SetupError(f"{file} holds no case. A case has at least the line `request: …`.")
    try:
        return CaseFile.model_validate({str(key).lower(): value for key, value in fields.items()})
    except ValidationError as error:
        raise SetupError("\n".join(f"{file}: {_explained(fault)}" for fault in error.errors())) from None


def _explained(fault: Any) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
        return f"unknown key `{key}`; choose from {', '.join(CaseFile.model_fields)}"
    return f"`{key}`: {fault['msg']}" if key else str(fault["msg"]).removeprefix("Value error, ")
