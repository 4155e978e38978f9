import pytest
from pydantic import Field, field_validator

from agents.seam import SetupError
from agents.souls import loader
from agents.souls.vocabulary import Options, Vocabulary


class Debate(Options):
    max_rounds: int = Field(2, ge=1)
    judge: str | None = None

    @field_validator("judge")
    @classmethod
    def _is_member(cls, judge, info):
        if judge not in info.context["members"]:
            raise ValueError("the judge must be a member")
        return judge


class Folder:
    """A user's souls folder."""

    vocabulary = Vocabulary(["web_search", "execute"], ["openai", "ollama"], {"debate": Debate})

    def __init__(self, path):
        self.path = path

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def soul(self, name, keys=""):
        """The keys start on line 3."""
        self.write(f"{name}/SOUL.md", f"---\ndescription: Helps.\n{keys}\n---\nYou help.\n")

    def load(self):
        return loader.load_souls(self.path, self.vocabulary)

    def problems(self):
        with pytest.raises(SetupError) as raised:
            self.load()
        return str(raised.value).replace(f"{self.path}/", "").splitlines()


@pytest.fixture
def built_in(tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "BUILT_IN", tmp_path / "built-in")
    return Folder(tmp_path / "built-in")


@pytest.fixture
def folder(tmp_path, built_in):
    return Folder(tmp_path / "souls")
