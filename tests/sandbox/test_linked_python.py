"""An environment that was made by a link to Python, as `uv python install` puts one in `~/.local/bin`."""

import asyncio
import subprocess
import sys
from pathlib import Path


async def test_commands_get_that_python_and_nothing_else_of_the_links_folder(
    new_coder, backend, tmp_path, monkeypatch
):
    (links := tmp_path / "local/bin").mkdir(parents=True)
    (links / "python3").symlink_to(Path(sys.executable).resolve())
    (links / "notes").write_text("Ada's own")
    venv = tmp_path / "venv"
    await asyncio.to_thread(
        subprocess.run, [links / "python3", "-m", "venv", "--without-pip", venv], check=True
    )
    monkeypatch.setattr(sys, "executable", str(venv / "bin/python"))
    monkeypatch.setattr(sys, "prefix", str(venv))
    coder = await new_coder(backend)

    result = await coder.run(
        "python -c 'import sys; print(sys.prefix)'; cat $(dirname $(readlink $(which python3)))/notes"
    )

    assert result.startswith(f"{venv}\n") and "Ada's own" not in result
