"""Ordinary work, on each backend."""

import shutil

import pytest


async def test_a_file_is_written_and_run_in_one_step(coder):
    _, result = await coder.step(
        ("write_file", {"file_path": "hello.py", "content": "print(6 * 7)"}),
        ("execute", {"command": "python hello.py"}),
    )
    assert result.content == "42\n[exit 0]"
    (run,) = await coder.turn.ledger.runs()
    assert (run.turn, run.job, run.command) == (coder.turn.id, "job-1", "python hello.py")
    assert (run.exit_code, run.output, run.files, run.code) == (0, "42\n", [], {"hello.py": "print(6 * 7)"})


@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")
async def test_cpp_that_fails_to_compile_is_repaired(coder):
    assert "g++" in coder.sandbox.description
    await coder.write("a.cpp", '#include <cstdio>\nint main() { puts("sorted") }')
    failed = await coder.run("g++ /workspace/a.cpp -o /tmp/a && /tmp/a")
    assert "/workspace/a.cpp:2" in failed and failed.endswith("[exit 1]")
    await coder.call("edit_file", file_path="a.cpp", old_string=") }", new_string="); }")
    assert await coder.run("g++ /workspace/a.cpp -o /tmp/a && /tmp/a") == "sorted\n[exit 0]"


async def test_pandas_draws_a_chart(coder):
    assert "pandas" in coder.sandbox.description and "matplotlib" in coder.sandbox.description
    await coder.write("plot.py", "import pandas\npandas.Series([1, 3]).plot().figure.savefig('out/a.png')")
    assert (await coder.run("python plot.py")).endswith("[exit 0]")
    assert (await coder.receipt()).files == ["out/a.png"]
    assert (await coder.stored())["out/a.png"].startswith(b"\x89PNG")


async def test_the_shell_behaves_as_it_does_elsewhere(coder):
    result = await coder.run(
        "yes | head -1; echo two > /dev/stderr; cat; cat <(echo three); timeout 0.1 sleep 9; echo $?;"
        "python -c 'import asyncio; asyncio.run(asyncio.sleep(0))'; printf '\\377\\0'; exit 3"
    )
    assert result == "y\ntwo\nthree\n124\n\ufffd\ufffd\n[exit 3]"


async def test_a_here_document_is_stored_and_receipted_as_written(coder):
    result = await coder.run(
        "cat > /workspace/a.py <<'EOF'\nprint('/workspace')\nEOF\npython /workspace/a.py"
    )
    assert result == "/workspace\n[exit 0]"
    assert (await coder.receipt()).code == {"a.py": "print('/workspace')\n"}


async def test_a_data_folder_with_a_space_in_its_name_works(new_coder, backend, tmp_path):
    coder = await new_coder(backend, home=tmp_path / "Application Support")
    assert await coder.run("echo hi > /workspace/a; cat '/workspace/a'") == "hi\n[exit 0]"


async def test_code_that_is_removed_after_it_ran_stays_on_the_receipt(any_coder):
    await any_coder.write("a.py", "print(1)")
    await any_coder.run("python a.py > out/log; rm a.py")
    assert (await any_coder.receipt()).code["a.py"] == "print(1)"


async def test_a_command_that_cannot_be_run_is_refused_and_leaves_no_receipt(any_coder):
    assert "Use write_file" in await any_coder.run("#" * 200_000)
    for command in ("", "echo \0", "echo \ud800"):
        assert "not plain text" in await any_coder.run(command)
    assert await any_coder.turn.ledger.runs() == []
