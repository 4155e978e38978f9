"""The sandbox's probe, run once for many starts. It is a third of the cost of a start."""

import json
import os
from dataclasses import asdict

from agents.sandbox.probe import Inventory, probe


class RememberedProbe:
    """Keeps what each backend's real probe found in `folder`, where other processes find it."""

    def __init__(self, folder):
        self.folder = folder

    async def __call__(self, backend, workspace, packages):
        if packages or not backend.confines_locally:
            return await probe(backend, workspace, packages)
        found = self.folder / type(backend).__name__
        if not found.exists():
            draft = found.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(asdict(await probe(backend, workspace, packages))))
            draft.replace(found)
        return Inventory(**json.loads(found.read_text()))
