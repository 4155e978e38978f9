"""The files of a new soul. A folder in `templates/` holds its SOUL.md, and one file for each of its members."""

import shutil
from pathlib import Path
from string import Template

from agents.seam import SetupError
from agents.souls.loader import BUILT_IN, FILE
from agents.souls.problems import unknown
from agents.souls.references import name_fault
from agents.souls.vocabulary import Vocabulary

TEMPLATES = Path(__file__).with_name("templates")


def write_soul(folder: Path, name: str, pattern: str | None, vocabulary: Vocabulary) -> list[Path]:
    """Write a soul and give its files. A built-in soul's name, with no pattern, gives a copy to edit."""
    if pattern and pattern not in vocabulary.patterns:
        raise SetupError(unknown("pattern", pattern, vocabulary.patterns))
    if fault := name_fault(name, vocabulary):
        raise SetupError(fault)
    copying = not pattern and (BUILT_IN / name / FILE).exists()
    files = _copy_of(name) if copying else _from_template(name, pattern)
    souls = sorted({path.parts[0] for path in files})
    for soul in souls:
        if name_fault(soul, vocabulary):
            raise SetupError(f"The member `{soul}` would have too long a name. Choose a shorter one.")
        if (folder / soul).exists():
            raise SetupError(f"{folder / soul} is there already. Choose another name, or edit that soul.")
        if not copying and (BUILT_IN / soul).exists():
            raise SetupError(f"`{soul}` is a built-in soul. Choose another name.")
    try:
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
    except OSError as error:
        # None of these folders was there before, and half a soul would stop the next start.
        for soul in souls:
            shutil.rmtree(folder / soul, ignore_errors=True)
        raise SetupError(
            f"{folder} cannot be written to: {error.strerror}. Set THREADCREW_SOULS to a folder that can."
        ) from error
    return [folder / path for path in files]


def _copy_of(name: str) -> dict[Path, bytes]:
    paths = sorted(path for path in (BUILT_IN / name).rglob("*") if path.is_file())
    return {path.relative_to(BUILT_IN): path.read_bytes() for path in paths}


def _from_template(name: str, pattern: str | None) -> dict[Path, bytes]:
    files = {}
    for path in sorted((TEMPLATES / (pattern or "plain")).glob("*.md")):
        soul = name if path.name == FILE else f"{name}-{path.stem}"
        files[Path(soul, FILE)] = Template(path.read_text(encoding="utf-8")).substitute(name=name).encode()
    return files
