"""Unpacking archives, and keeping and evicting what was unpacked."""

import io
import json
import os
import tarfile
from contextlib import ExitStack

import pytest

from agents.packages.cache import PackageCache
from agents.packages.unpack import TooLarge, Writer, unpack_tarball, unpack_wheel
from tests.fakes.package_index import build_wheel


def unpack(tmp_path, files, room=1_000_000):
    (tmp_path / "a.whl").write_bytes(build_wheel("a", "1", files))
    unpack_wheel(tmp_path / "a.whl", Writer(tmp_path / "files", room))


@pytest.mark.parametrize("path", ["../../../../escaped", "/escaped", "a-1.data/data/../escaped"])
def test_a_path_that_leaves_the_package_is_refused(tmp_path, path):
    with pytest.raises(ValueError, match="leaves"):
        unpack(tmp_path, {path: "x"})
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize("files", [{"zeros": bytes(2_000_000)}, {f"{n}": "" for n in range(300)}])
def test_an_archive_that_grows_past_the_limit_is_refused(tmp_path, files):
    with pytest.raises(TooLarge):
        unpack(tmp_path, files)


def test_a_wheels_own_script_gets_the_sandboxs_python(tmp_path):
    unpack(tmp_path, {"a-1.data/scripts/run": "#!python\nprint(1)"})
    script = tmp_path / "files/bin/run"
    assert script.read_text() == "#!/usr/bin/env python3\nprint(1)" and os.access(script, os.X_OK)


def test_a_tarballs_links_and_programs_outside_it_are_dropped(tmp_path):
    manifest = json.dumps({"bin": {"a": "../a.tgz", "../b": "package.json"}}).encode()
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as tar:
        link, file = tarfile.TarInfo("package/link"), tarfile.TarInfo("package/package.json")
        link.type, link.linkname, file.size = tarfile.SYMTYPE, str(tmp_path), len(manifest)
        tar.addfile(link)
        tar.addfile(file, io.BytesIO(manifest))
    assert unpack_tarball(tmp_path / "a.tgz", Writer(tmp_path / "files", 100_000)) == {"scripts": {}}
    assert [path.name for path in (tmp_path / "files").iterdir()] == ["package.json"]


def test_the_oldest_entries_go_but_none_in_use_and_a_killed_installs_folder_goes_too(tmp_path):
    cache = PackageCache(tmp_path, max_bytes=20)
    for age, key in enumerate("abcd"):
        with ExitStack() as stack:
            built = cache.draft(stack) / "built"
            built.mkdir()
            (built / "about.json").write_text('{"bytes": 10}')
            os.utime(cache.publish(key, built, stack).folder, (age, age))
    (tmp_path / "drafts/killed/half").mkdir(parents=True)
    with ExitStack() as stack:
        os.utime(cache.hold("a", stack).folder, (0, 0))
        working = cache.draft(stack)
        cache.evict()
        assert [key for key in "abcd" if cache.hold(key, stack)] == ["a", "d"]
        assert list((tmp_path / "drafts").iterdir()) == [working]
