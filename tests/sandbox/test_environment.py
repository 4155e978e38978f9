"""Folders and variables that one command is given."""

from agents.sandbox import SandboxConfig
from agents.sandbox.backends import BACKENDS
from agents.sandbox.backends.environment import CommandEnvironment
from agents.sandbox.workspace import Workspace


async def test_a_shared_folder_is_read_only_and_is_there_for_that_command_alone(backend, home, tmp_path):
    shared = tmp_path / "with space"
    shared.mkdir()
    (shared / "note").write_text("hello\n")
    runner = BACKENDS[backend](SandboxConfig(home), None)
    workspace = Workspace(home / "thread", 16, runner.new_owner())
    workspace.scan()
    environment = CommandEnvironment({"/opt/a/b": shared}, {"NOTE": "/opt/a/b/note", "PATH": "/opt/a/b"})
    command = 'cat /opt/a/b/note "$NOTE"; echo "$NOTE ${PATH%%:*}"; (echo x >> "$NOTE") 2>/dev/null'
    result = await runner.run(command, workspace, 10, environment)
    assert (result.output, result.exit_code) == ("hello\nhello\n/opt/a/b/note /opt/a/b\n", 1)
    assert (await runner.run("cat /opt/a/b/note || cat ../opt/a/b/note", workspace, 10)).exit_code == 1


def test_lists_are_joined_and_otherwise_the_first_wins():
    first = CommandEnvironment(variables={"PATH": "/a", "X": "1"})
    second = CommandEnvironment(variables={"PATH": "/b", "X": "2", "Y": "3"})
    assert (first | second).variables == {"PATH": "/a:/b", "X": "1", "Y": "3"}
