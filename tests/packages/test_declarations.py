"""What may be asked for, and what is read from a repository's manifests."""

import json

import pytest

from agents.packages.declarations import Declarations, Manifests
from agents.packages.errors import PackageError, PackageNotFound
from agents.packages.names import is_allowed, parse_request
from agents.packages.npm_manifests import read_npm_manifests
from agents.packages.python_manifests import poetry_versions, read_python_manifests
from agents.packages.resolution import combine
from agents.packages.unknown_names import UnknownNames


async def declared(files):
    async def read(path):
        return files[path] if isinstance(files[path], bytes) else files[path].encode()

    found, manifests = Declarations(), Manifests(files.keys(), read)
    await read_python_manifests(manifests, found)
    await read_npm_manifests(manifests, found)
    return found


def texts(requests):
    return [str(request) for request in requests]


@pytest.mark.parametrize(
    "text",
    [
        *("", "-r x", "--pre", "./a", "/a", "a.whl", "a.tar.gz", "a b", "a\n--pre", "a===../b", "a" * 81),
        *("a @ https://example.com/a.whl", "git+https://example.com/a", "https://u:secret@example.com/a"),
        *("npm:", "npm:-g", "npm:../a", "npm:user/repo", "npm:a@user/repo", "npm:a@file:b", "npm:a@ .."),
        *("npm:a.tgz", "npm:a@b.tgz", "npm:a@npm:b", "npm:a@git+ssh://example.com/a", "npm:a@1\n" + "2"),
    ],
)
def test_urls_paths_and_flags_are_refused(text):
    with pytest.raises(PackageError, match="flags are refused") as refusal:
        parse_request(text)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        (" Zope.Interface [Test] >= 5 ", "zope-interface[test]>=5"),
        ("NPM:@a/b.js@^1 || 2", "npm:@a/b.js@^1 || 2"),
    ],
)
def test_a_request_is_normalised(text, normal):
    assert str(parse_request(text)) == normal


def test_a_list_keeps_python_and_npm_apart_and_ignores_spelling():
    assert is_allowed(parse_request("Typing-Extensions"), ["typing_extensions"])
    assert is_allowed(parse_request("npm:@acme/a"), ["npm:@acme/*"])
    assert not is_allowed(parse_request("npm:six"), ["six", "*"])
    assert not is_allowed(parse_request("sixty"), ["six"])


def test_a_later_version_replaces_an_earlier_one_and_a_bare_name_does_not():
    earlier = [*map(parse_request, ["a[x]==1", "b==1", "npm:c@1", "npm:d@1"])]
    later = [*map(parse_request, ["a==2", "b", "npm:c@2", "npm:d"])]
    assert texts(combine(earlier, later)) == ["a[x]", "b==1", "npm:c", "npm:d@1", "a==2", "b", "npm:c@2"]


def test_a_turn_may_try_only_a_few_unknown_names():
    names = UnknownNames()
    for _ in range(5):
        names.check("turn")
        names.count("turn", PackageError("a conflict"))
        names.count("turn", PackageNotFound("unknown"))
    names.check("another turn")
    with pytest.raises(PackageError, match="Too many"):
        names.check("turn")


async def test_pyproject_gives_dependencies_test_extras_and_groups():
    pyproject = """
        [project]
        name = "Shop"
        dependencies = ["a>=1", "win; sys_platform == 'win32'", "ours"]
        optional-dependencies = {test = ["shop[fast]", "b"], fast = ["c", "shop[test]"], docs = ["sphinx"]}
        [dependency-groups]
        dev = [{include-group = "lint"}, "d"]
        lint = ["e", {include-group = "dev"}]
        [tool.uv.sources]
        ours = {git = "https://example.com/ours"}
    """
    lock = '[[package]]\nname = "a"\nversion = "1.5"'
    found = await declared({"pyproject.toml": pyproject, "uv.lock": lock, "src/shop/a.py": ""})
    assert sorted(texts(found.requests)) == ["a>=1", "b", "c", "d", "e"]
    assert (found.locked, found.project.sources) == ({"a": "1.5"}, ["src"])
    assert found.skipped == ["ours comes from git, a path or a URL, which is refused."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_requirements_files_are_read_as_people_save_them(encoding):
    main = (
        "a==1 \\\r\n  --hash=sha256:00  # why\r\n\r\n-r deps/more.txt\r\n-r ../../outside.txt\r\n"
        "--index-url=https://u:secret@example.com\r\n-e .[fast]\r\n-c pins.txt"
    )
    files = {"requirements.txt": main.encode(encoding), "deps/more.txt": "-r ../requirements.txt\nb"}
    files |= {"pins.txt": "Z_z==3", "setup.cfg": "[options.extras_require]\nfast =\n  c\ndocs = d"}
    found = await declared(files)
    assert (texts(found.requests), found.locked) == (["a==1", "b", "c"], {"z-z": "3"})
    assert len(found.skipped) == 2 and "secret" not in str(found.skipped)


async def test_setup_py_is_read_and_not_run_and_a_broken_manifest_spoils_no_other():
    setup = "raise SystemExit\nNEEDS = ['a']\n"
    setup += "setup(name='x', version=f(), install_requires=NEEDS, package_dir={'': 'lib'})"
    found = await declared({"setup.py": setup, "pyproject.toml": "[", "lib/x.py": "", "package.json": "[]"})
    assert (texts(found.requests), found.project.sources) == (["a"], ["lib"])
    assert [line.split()[0] for line in found.skipped] == ["pyproject.toml", "package.json"]


def test_poetrys_constraints_are_written_as_pips():
    given = ["^1.2.3", "^0.2.3", "^0.0.3", "^0.0", "~1.2.3", "~1", "1.2.*", "*", ">= 1.2, < 1.5"]
    assert [*map(poetry_versions, given)] == [
        *(">=1.2.3,<2", ">=0.2.3,<0.3", ">=0.0.3,<0.0.4", ">=0.0,<0.1", ">=1.2.3,<1.3", ">=1,<2"),
        *("==1.2.*", "", ">=1.2,<1.5"),
    ]


@pytest.mark.parametrize(
    ("location", "entry", "is_used"),
    [
        ("node_modules/a/node_modules/b", {"resolved": "https://example.com/b/-/b-2.0.0.tgz"}, True),
        ("node_modules/../../b", {}, False),
        ("node_modules/b", {"resolved": "git+ssh://example.com/b"}, False),
        ("node_modules/b", {"name": "../b"}, False),
    ],
)
async def test_a_lock_is_used_whole_only_if_all_of_it_comes_from_a_registry(location, entry, is_used):
    package = {"dependencies": {"a": "^1"}}
    packages = {"": package, "node_modules/a": {"version": "1.1.0"}, location: {"version": "2.0.0", **entry}}
    found = await declared(
        {"package.json": json.dumps(package), "package-lock.json": json.dumps({"packages": packages})}
    )
    assert (len(found.modules), found.locked) == (2 if is_used else 0, {"npm:a": "1.1.0"})
