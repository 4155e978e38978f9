"""The team: the built-in souls, overridden and added to by the user's folder."""

from pathlib import Path

from agents.souls import references
from agents.souls.document import read_document, subfolders
from agents.souls.fields import read_soul
from agents.souls.problems import Problems
from agents.souls.roster import delegates, leading_to
from agents.souls.soul import SPECIALISTS, Soul
from agents.souls.vocabulary import Vocabulary

# Not `import souls`, which may find the user's own ./souls in the working directory.
BUILT_IN = Path(__file__).parents[2] / "souls"
FILE = "SOUL.md"


def load_souls(folder: Path | None, vocabulary: Vocabulary) -> dict[str, Soul]:
    """Load the built-in souls and those of the folder, if it exists. One `SetupError` lists every problem."""
    problems = Problems()
    folders = subfolders(BUILT_IN, FILE, problems)
    if folder and folder.resolve() != BUILT_IN.resolve():
        folders |= subfolders(folder, FILE, problems)

    documents = {
        name: found for name, path in folders.items() if (found := read_document(path, FILE, problems))
    }
    souls = {name: read_soul(document) for name, document in documents.items()}
    for name in souls.keys() & vocabulary.replaceable_tools:
        souls = _without_calls_back(name, souls)
    for name, document in documents.items():
        if fault := references.name_fault(name, vocabulary):
            document.complain((), f"rename the folder: {fault}")
        references.check_tools(document, souls[name], souls, folders, vocabulary)
        references.check_models(document, souls[name], vocabulary)
        references.check_pattern(document, souls[name], folders, vocabulary)
    references.check_channels(documents, souls)
    references.check_cycles(documents, souls)
    problems.raise_any()
    return {name: _with_guards_spelled_out(soul, souls) for name, soul in souls.items()}


def _without_calls_back(name: str, souls: dict[str, Soul]) -> dict[str, Soul]:
    """Take a tool from the built-in souls for which its replacement, a user's soul, would make a cycle."""
    without = {
        soul.name: soul.model_copy(update={"tools": tuple(tool for tool in soul.tools if tool != name)})
        for soul in souls.values()
        if soul.folder.parent == BUILT_IN.resolve() and name in soul.tools
    }
    return souls | {key: soul for key, soul in without.items() if name in leading_to(key, souls | without)}


def _with_guards_spelled_out(soul: Soul, souls: dict[str, Soul]) -> Soul:
    """A guard is matched against a tool's name, and no tool is named `specialists`."""
    specialists = delegates(soul.model_copy(update={"tools": (SPECIALISTS,)}), souls)
    guards = {"needs_approval": soul.needs_approval, "admin_only": soul.admin_only}
    return soul.model_copy(
        update={key: (*names, *specialists) for key, names in guards.items() if SPECIALISTS in names}
    )
