"""Reads from a `package-lock.json` which version goes where. Its URLs are never used."""

import platform
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agents.packages.errors import PackageError
from agents.packages.names import NPM, NPM_NAME, parse_request

LOCATION = re.compile(f"node_modules/{NPM_NAME}(?:/node_modules/{NPM_NAME})*")
VERSION = re.compile(r"\d+\.\d+\.\d+(?:[-+][A-Za-z0-9.+-]+)?")
PROCESSORS = {"x86_64": "x64", "aarch64": "arm64"}
MAX_MODULES = 3000


@dataclass(frozen=True)
class NodeModule:
    location: str
    """Such as `node_modules/a/node_modules/b`."""
    name: str
    version: str
    os: Sequence[str] = ()
    cpu: Sequence[str] = ()

    @property
    def suits_this_machine(self) -> bool:
        processor = PROCESSORS.get(platform.machine(), platform.machine())
        return _admits(self.os, sys.platform) and _admits(self.cpu, processor)


def read_lock(lock: Mapping[str, Any]) -> list[NodeModule]:
    """Raise `PackageError` if anything in it does not come from a registry."""
    modules = []
    for location, package in lock["packages"].items():
        if not location or package.get("inBundle"):
            continue
        name = package.get("name") or location.rpartition("node_modules/")[2]
        version, source = package.get("version", ""), package.get("resolved", "")
        is_from_registry = not source or re.fullmatch(r"https?://\S+-\d\S*\.tgz", source)
        if not (LOCATION.fullmatch(location) and VERSION.fullmatch(version) and is_from_registry):
            raise PackageError("The lock file holds a package that does not come from a registry.")
        if parse_request(f"{NPM}{name}@{version}") and re.fullmatch(NPM_NAME, name):
            systems, processors = ([*map(str, package.get(field, ()))] for field in ("os", "cpu"))
            modules.append(NodeModule(location, name, version, systems, processors))
    if len(modules) > MAX_MODULES:
        raise PackageError(f"They come to more than {MAX_MODULES} npm packages.")
    return modules


def _admits(listed: Sequence[str], value: str) -> bool:
    wanted = [entry for entry in listed if not entry.startswith("!") and entry != "any"]
    return f"!{value}" not in listed and (not wanted or value in wanted)
