"""Runs pip as a script, so that it fetches from its index alone and starts no build.

`--only-binary` is not enough: pip fetches and builds a dependency that a wheel names by URL. pip has no option
against that, so this reaches into it. If a later pip moves these names, the script fails and nothing is fetched.
"""

import importlib.util
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

REFUSED = 70


def refuse_programs(event: str, arguments: tuple[Any, ...]) -> None:
    """A build and a checkout both need a program. `keyring` holds the operator's password for the index."""
    if event == "subprocess.Popen" and Path(arguments[0]).name != "keyring":
        raise PermissionError("pip may start no program")


def main() -> int:
    if not importlib.util.find_spec("pip"):
        # An environment made by uv has no pip, but Python carries one as a wheel.
        sys.path += map(str, Path(import_module("ensurepip").__path__[0]).glob("_bundled/pip-*.whl"))
    pip = import_module("pip._internal.cli.main")
    preparer = import_module("pip._internal.operations.prepare").RequirementPreparer
    requirement = import_module("pip._internal.req.req_install").InstallRequirement
    create, save = requirement.__init__, preparer.save_linked_requirement

    def create_unless_url(self: Any, *arguments: Any, **options: Any) -> None:
        create(self, *arguments, **options)
        if self.req and self.req.url and isinstance(parent := self.comes_from, requirement):
            print(f"\nthreadcrew-url {parent.name}", flush=True)
            os._exit(REFUSED)

    def save_and_name(self: Any, resolved: Any) -> None:
        save(self, resolved)
        print(f"\nthreadcrew-wheel {resolved.link.filename}", flush=True)

    requirement.__init__, preparer.save_linked_requirement = create_unless_url, save_and_name
    sys.addaudithook(refuse_programs)
    return int(pip.main(sys.argv[1:]))


if __name__ == "__main__":
    sys.exit(main())
