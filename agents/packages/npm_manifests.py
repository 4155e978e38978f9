"""Reads `package.json` and its lock. The repository's `.npmrc` is never read."""

import json

from agents.packages.declarations import MAX_LOCK_MB, Declarations, Manifests
from agents.packages.names import NPM
from agents.packages.npm_lock import VERSION, read_lock
from agents.sandbox.threads import in_thread

FIELDS = ("peerDependencies", "dependencies", "optionalDependencies", "devDependencies")
LOCKS = ("npm-shrinkwrap.json", "package-lock.json")


async def read_npm_manifests(manifests: Manifests, found: Declarations) -> None:
    if "package.json" not in manifests.paths:
        return
    wanted: dict[str, str] = {}
    with found.reading("package.json"):
        package = json.loads(await manifests.text("package.json"))
        wanted = {name: versions for field in FIELDS for name, versions in package.get(field, {}).items()}
        for name, versions in wanted.items():
            found.add(f"{NPM}{name}@{versions}")
        if package.get("workspaces"):
            found.skipped.append("The packages of npm workspaces are not read, only the top package.json.")
    if not (path := next((path for path in LOCKS if path in manifests.paths), "")):
        return
    with found.reading(path):
        lock = await in_thread(json.loads, await manifests.text(path, MAX_LOCK_MB))
        packages = lock.get("packages", {})
        root = packages.get("", {})
        recorded = {name: versions for field in FIELDS for name, versions in root.get(field, {}).items()}
        for name, versions in wanted.items():
            version = packages.get(f"node_modules/{name}", {}).get("version", "")
            if recorded.get(name) == versions and VERSION.fullmatch(version):
                found.locked[NPM + name] = version
        if packages and recorded == wanted:
            found.modules = await in_thread(read_lock, lock)
