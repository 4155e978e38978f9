"""The team: the built-in souls, overridden and added to by the user's folder."""

from dataclasses import dataclass
from pathlib import Path

from agents.souls import references
from agents.souls.document import Document, read_document
from agents.souls.fields import read_soul
from agents.souls.functions import functions_in
from agents.souls.pasted_servers import json_as_yaml
from agents.souls.problems import Problems
from agents.souls.roster import delegates, leading_to
from agents.souls.skills import read_skill, without_other_keys
from agents.souls.snapshot import SOUL_FILE, TOOLS_FILE, Kind, Scan, Snapshot
from agents.souls.soul import SPECIALISTS, Soul
from agents.souls.subagents import indent_examples
from agents.souls.vocabulary import Vocabulary

# Not `import souls`, which may find the user's own ./souls in the working directory.
BUILT_IN = Path(__file__).parents[2] / "souls"
BUILT_IN_NAMES = (
    "coder",
    "orchestrator",
    "report",
    "report-analyst",
    "report-collector",
    "report-planner",
    "report-reviewer",
    "report-writer",
    "researcher",
    "summariser",
)
"""In a clone the user's souls lie in the same folder, so only the name tells them apart."""
FILE = SOUL_FILE


@dataclass(frozen=True)
class Loaded:
    souls: dict[str, Soul]
    paths: dict[str, Path]
    """Each soul's file, also of those that could not be read."""


def load_souls(folder: Path | None, vocabulary: Vocabulary) -> dict[str, Soul]:
    """Load the built-in souls and those of the folder, if it exists. One `SetupError` lists every problem."""
    scan, problems = Scan(), Problems()
    if folder:
        scan.add_souls(folder)
    loaded = souls_from({**built_in_files(folder), **scan.files}, vocabulary, problems)
    problems.raise_any()
    return loaded.souls


def is_built_in(soul: Soul) -> bool:
    return soul.folder.parent.resolve() == BUILT_IN.resolve()


def built_in_files(own_folder: Path | None) -> Snapshot:
    """Read the built-in souls, unless they are the user's own folder, as in a clone."""
    scan = Scan()
    if not own_folder or own_folder.resolve() != BUILT_IN.resolve():
        scan.add_souls(BUILT_IN)
    return scan.files


def souls_from(files: Snapshot, vocabulary: Vocabulary, problems: Problems) -> Loaded:
    """Load the souls of a snapshot. Of two with one name, the later wins."""
    for path, saved in files.items():
        if saved.fault:
            (problems.warn if saved.kind is Kind.IGNORED else problems.add)(path, *saved.fault)
    paths = {path.parent.name: path for path, saved in files.items() if saved.kind is Kind.SOUL}
    documents = {
        name: document
        for name, path in paths.items()
        if not files[path].fault
        and (document := read_document(path, files[path].text, problems, tidy=_as_yaml))
    }
    souls = {name: _with_its_files(document, files) for name, document in documents.items()}
    for name in souls.keys() & vocabulary.replaceable_tools:
        souls = _without_calls_back(name, souls)
    for name, document in documents.items():
        if fault := references.name_fault(name, vocabulary):
            document.complain((), f"rename the folder: {fault}")
        references.check_tools(document, souls[name], souls, paths, vocabulary)
        references.check_models(document, souls[name], vocabulary)
        references.check_pattern(document, souls[name], paths, vocabulary)
    references.check_channels(documents, souls)
    references.check_cycles(documents, souls)
    return Loaded({name: _with_guards_spelled_out(soul, souls) for name, soul in souls.items()}, paths)


def _as_yaml(front_matter: str) -> str:
    return json_as_yaml(indent_examples(front_matter))


def _with_its_files(document: Document, files: Snapshot) -> Soul:
    folder = document.path.parent
    skills_folder = folder / "skills"
    skill_documents = (
        read_document(path, saved.text, document.problems, tidy=without_other_keys)
        for path, saved in files.items()
        if saved.kind is Kind.SKILL and not saved.fault and path.parents[1] == skills_folder
    )
    skills = {skill.name: skill for skill in map(read_skill, filter(None, skill_documents))}
    code = files.get(folder / TOOLS_FILE)
    functions = functions_in(folder / TOOLS_FILE, code.text, document.problems) if code else {}
    return read_soul(document, functions).model_copy(update={"skills": skills, "code": code})


def _without_calls_back(name: str, souls: dict[str, Soul]) -> dict[str, Soul]:
    """Take a tool from the built-in souls for which its replacement, a user's soul, would make a cycle."""
    without = {
        soul.name: soul.model_copy(update={"tools": tuple(tool for tool in soul.tools if tool != name)})
        for soul in souls.values()
        if name in soul.tools and is_built_in(soul)
    }
    return souls | {key: soul for key, soul in without.items() if name in leading_to(key, souls | without)}


def _with_guards_spelled_out(soul: Soul, souls: dict[str, Soul]) -> Soul:
    """A guard is matched against a tool's name, and no tool is named `specialists`."""
    specialists = delegates(soul.model_copy(update={"tools": (SPECIALISTS,)}), souls)
    guards = {"needs_approval": soul.needs_approval, "admin_only": soul.admin_only}
    return soul.model_copy(
        update={key: (*names, *specialists) for key, names in guards.items() if SPECIALISTS in names}
    )
