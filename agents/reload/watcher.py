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
from agents.souls.problems import Problem, described
from agents.souls.snapshot import SavedFile, Scan, Snapshot, Stamp, stamp

log = logging.getLogger(__name__)

SAVE_SECONDS = 0.05
"""How long a file may be absent or empty in the middle of an editor's save."""
DISK_SHARE = 0.05
BURST_SECONDS = 1
"""In a flood of calls, `recent` spends this share of the time on the disk, taken over this long."""
NOT_APPLIED = "The edit is not applied, and the last good version stays in use."
LEFT_OUT = "It is left out until that is put right."


class Watcher:
    def __init__(self, reader: DefinitionReader) -> None:
        """Raise `SetupError` for a faulty file other than a skill, since at the start there is no earlier version."""
        self._reader = reader
        self._scan = reader.scan()
        self._tried: Snapshot = self._scan.files
        loaded = reader.load(self._tried)
        self._definitions = reader.for_start_up(loaded)
        self._refused: dict[Path, tuple[SavedFile | None, Stamp]] = {}
        self._logged: set[Problem] = set()
        self._paid_until = 0.0
        self._log(loaded)

    def current(self) -> Definitions:
        """Give the definitions with every edit so far. They are the same object until something changes."""
        started = time.monotonic()
        scan = self._reader.scan() if self._scan.is_outdated() else None
        cost = min((time.monotonic() - started) / DISK_SHARE, BURST_SECONDS / 2)
        self._paid_until = min(max(self._paid_until, started), started + BURST_SECONDS) + cost
        if scan:
            self._scan = self._settled(scan)
            self._apply()
        return self._definitions

    def recent(self) -> Definitions:
        """Do as `current` does, except in a flood of calls, when the answer may be half a second old."""
        flooded = self._paid_until > time.monotonic() + BURST_SECONDS
        return self._definitions if flooded else self.current()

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
        warnings, faults = {*loaded.problems.warnings}, {*loaded.problems.found}
        for line in described(warnings - self._logged):
            log.warning("%s", line)
        for path, number, text in sorted(faults - self._logged):
            effect = NOT_APPLIED if path in self._definitions.files else LEFT_OUT
            log.error("%s:%d: %s%s %s", path, number, text, "" if text.endswith("?") else ".", effect)
        self._logged = warnings | faults
