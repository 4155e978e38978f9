"""The definitions as the files give them now, with the last good version of each faulty file.

It asks the disk when it is asked. A notification could arrive after the turn that should see the edit, and
some mounts send none.
"""

import logging
import time
from collections.abc import Collection
from pathlib import Path

from agents.definitions import DefinitionReader, Definitions
from agents.reload.last_good import changed_paths, sound_part, with_versions
from agents.souls.problems import described
from agents.souls.snapshot import SavedFile, Scan, Snapshot, Stamp, stamp

log = logging.getLogger(__name__)

SAVE_SECONDS = 0.05
"""How long a file may be absent or empty in the middle of an editor's save."""
REST_FACTOR = 20
"""`recent` rests this many times as long as a look at the disk takes."""
LONGEST_REST_SECONDS = 0.5
NOT_APPLIED = "The edit is not applied, and the last good version stays in use."


class Watcher:
    def __init__(self, reader: DefinitionReader) -> None:
        """Raise `SetupError` for a faulty file, since at the start there is no earlier version."""
        self._reader = reader
        self._scan = reader.scan()
        self._tried: Snapshot = self._scan.files
        self._definitions = reader.load(self._tried)
        self._definitions.problems.raise_any()
        self._refused: dict[Path, tuple[SavedFile | None, Stamp]] = {}
        self._logged: set[str] = set()
        self._rest_until = 0.0
        self._log(self._definitions)

    def current(self) -> Definitions:
        """Give the definitions with every edit so far. They are the same object until something changes."""
        started = time.thread_time()
        scan = self._reader.scan() if self._scan.is_outdated() else None
        rest = min((time.thread_time() - started) * REST_FACTOR, LONGEST_REST_SECONDS)
        if scan:
            self._scan = self._settled(scan)
            self._apply()
        self._rest_until = 0 if scan else time.monotonic() + rest
        return self._definitions

    def recent(self) -> Definitions:
        """Do as `current` does, but in a flood of calls spend only a small share of the time on the disk."""
        return self._definitions if time.monotonic() < self._rest_until else self.current()

    def refuse(self, failed: Definitions, paths: Collection[Path], running: Definitions, reason: str) -> None:
        """Go back to the running version of files that passed their checks and then failed, until their next save."""
        log.error("%s. %s", reason.rstrip("."), NOT_APPLIED)
        edited = changed_paths(running.files, failed.files)
        for path in [path for path in edited if path in paths] or edited:
            self._refused[path] = failed.files.get(path), stamp(path)
        self._definitions, self._tried = running, running.files
        self._apply()

    def _settled(self, scan: Scan) -> Scan:
        """Look again if a file has just gone or been emptied. That is rare, so the wait may hold up the loop."""
        for path, saved in self._scan.files.items():
            if saved.text and not (path in scan.files and scan.files[path].text):
                time.sleep(SAVE_SECONDS)
                return self._reader.scan()
        return scan

    def _apply(self) -> None:
        good, files = self._definitions, self._scan.files
        self._refused = {
            path: version
            for path, version in self._refused.items()
            if version == (files.get(path), stamp(path))
        }
        wanted = with_versions(files, self._refused, good.files) if self._refused else files
        if wanted == self._tried:
            return
        self._tried = wanted
        loaded = self._reader.load(wanted)
        self._log(loaded)
        if loaded.problems.found:
            loaded = sound_part(good, loaded, self._reader.load)
        if loaded.files != good.files:
            self._definitions = loaded

    def _log(self, loaded: Definitions) -> None:
        """Log each problem once, until it has been put right."""
        levels = dict.fromkeys(described(loaded.problems.warnings), logging.WARNING)
        for line in described(loaded.problems.found):
            levels[f"{line}{'' if line.endswith('?') else '.'} {NOT_APPLIED}"] = logging.ERROR
        for line, level in levels.items():
            if line not in self._logged:
                log.log(level, "%s", line)
        self._logged = set(levels)
