"""`threadcrew eval`, as a process that is forked with its imports done."""

import json

import pytest

from tests.fakes.model import Fail, call
from tests.rig.deployment import Deployment


@pytest.fixture
async def run(tmp_path, model):
    settings = {"THREADCREW_MODEL": "openai:usual", "THREADCREW_SANDBOX": "none"}
    async with Deployment(tmp_path, model) as deployment:

        async def run(arguments):
            process = await deployment.cli("eval", *arguments.split(), **settings)
            return process.code, process.out, process.err

        yield run


async def test_it_prints_the_table_the_failures_and_the_cost(run, model, tmp_path):
    model.script, model.tokens = lambda _: call("ask_user", question="Which?"), (1000, 10)

    code, out, err = await run("--kind asking --model openai:new --json results.json")

    assert code == 0, err
    rows = [line.split() for line in out.splitlines()]
    assert rows[:2] == [["tuning", "held-out"], ["asking", "6/12", "50%", "3/6", "50%"]]
    assert "Failed, held-out:\n  asking/follow-up: called ask_user, though the request is clear" in out
    assert out.endswith("18 calls of openai:new: 18,000 tokens in, 180 out, $0.0180.\n")
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["complete"], len(results["cases"]), results["models"]) == (True, 18, ["openai:new"])
    assert not [path for path in (tmp_path / "home").rglob("*") if path.is_file()]


async def test_a_run_that_stops_has_no_score_and_keeps_its_finished_cases(run, model, tmp_path):
    on_file = []

    def script(_request):
        on_file.append(len(json.loads((tmp_path / "results.json").read_text())["cases"]))
        return "Hello!" if model.count < 3 else Fail(402)

    model.script = script

    code, out, err = await run("--split held-out --kind routing --concurrency 1 --json results.json")

    assert (code, on_file) == (1, [0, 1, 2])
    assert "has no credit left" in err and "Traceback" not in err
    assert out.startswith("2 calls of openai:usual") and "%" not in out
    assert json.loads((tmp_path / "results.json").read_text())["complete"] is False


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--json missing/results.json", "cannot be written: No such file"),
        ("--kind code --split examples", "There is no case to run"),
        ("--model gpt", "The model 'gpt' is not of the form provider:name"),
    ],
)
async def test_a_bad_option_is_refused_before_a_token_is_spent(run, model, arguments, message):
    code, out, err = await run(arguments)
    assert (code, out, model.count) == (1, "", 0)
    assert message in err
