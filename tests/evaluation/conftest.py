import os
from dataclasses import replace

import pytest

from agents.config import TeamConfig
from agents.evaluation import KINDS, SPLITS
from agents.evaluation.cases import chosen_cases
from agents.evaluation.runner import run_cases
from agents.evaluation.scores import Limits
from agents.models.config import ModelConfig
from agents.redaction import Redactor
from agents.sandbox import SandboxConfig
from agents.web.config import WebConfig
from tests.fakes.model import FakeModel


class Operator:
    """Runs chosen cases against the fake model, with the souls in `souls`."""

    def __init__(self, folder, model):
        self.souls, self.home = folder / "souls", folder / "home"
        self.models = ModelConfig("openai:fake", openai_url=model.url, patience=0)
        self.limits = Limits(seconds=120, tokens=10**9, concurrency=4)
        self.results = []

    def add_soul(self, name, front_matter, **files):
        (self.souls / name).mkdir(parents=True)
        (self.souls / name / "SOUL.md").write_text(f"---\n{front_matter}\n---\nYou are the {name}.\n")
        for stem, text in files.items():
            (self.souls / name / f"{stem}.py").write_text(text)

    def cases(self):
        return chosen_cases(self.souls, KINDS, SPLITS)

    async def evaluate(self, *names, sandbox=None, **limits):
        """Why each case failed, by name. With no names, every case."""
        cases = [case for case in self.cases()[0] if case.name in names or not names]
        assert len(cases) >= len(names)
        return await self.run(cases, sandbox, **limits)

    async def evaluate_in_turn(self, names):
        """One team takes these cases one after another. A name may come several times."""
        cases = {case.name: case for case in self.cases()[0]}
        copies = [cases[name].model_copy(update={"id": str(number)}) for number, name in enumerate(names)]
        await self.run(copies, None, concurrency=1)

    async def run(self, cases, sandbox, **limits):
        sandbox = sandbox or (None if any(case.asserts for case in cases) else "none")
        config = TeamConfig(
            self.souls, self.models, WebConfig(), SandboxConfig(self.home, sandbox), Redactor({}), os.environ
        )
        self.results = []
        await run_cases(config, cases, replace(self.limits, **limits), [], self.results.append)
        assert len(self.results) == len(cases)
        return {result.case.name: result.why for result in self.results if result.verdict != "passed"}


@pytest.fixture
async def model():
    async with FakeModel() as model:
        yield model


@pytest.fixture
def operator(tmp_path, model):
    return Operator(tmp_path, model)
