import pytest

from agents.definitions import DefinitionReader
from agents.reload import watcher
from agents.souls import loader, snapshot
from agents.souls.problems import described
from tests.souls.conftest import Folder
from tests.tools.conftest import team

__all__ = ["team"]


class Files(Folder):
    """An operator's folder, with `souls` and `channels` in it."""

    def soul(self, name, keys="", body="You help."):
        return self.write(f"souls/{name}/SOUL.md", f"---\ndescription: Helps.\n{keys}\n---\n{body}\n")

    def channel(self, keys, name="help", body="Be brief."):
        """The keys start on line 2."""
        return self.write(f"channels/{name}.md", f"---\n{keys}\n---\n{body}\n")

    def reader(self):
        return DefinitionReader(self.path / "souls", self.path / "channels", ["Acme/API", "acme/web"])

    def load(self):
        definitions = self.reader().load(self.reader().scan().files)
        definitions.problems.raise_any()
        return definitions

    def warnings(self):
        return [line.replace(f"{self.path}/", "") for line in described(self.load().problems.warnings)]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "BUILT_IN", tmp_path / "built-in")
    monkeypatch.setattr(watcher, "SAVE_SECONDS", 0)
    files = Files(tmp_path)
    files.write(
        "built-in/orchestrator/SOUL.md", "---\ndescription: Leads.\ntools: specialists\n---\nYou lead."
    )
    return files


@pytest.fixture
def trusted_stamps(monkeypatch):
    """Files count as old, so that only their stamps can show an edit."""
    monkeypatch.setattr(snapshot, "CLOCK_TICK_NS", 0)
