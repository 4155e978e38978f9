"""The start of a `threadcrew` process. It is forked from a server that has done the slow imports once."""

import multiprocessing
import os
import sys
from importlib import import_module

forks = multiprocessing.get_context("forkserver")
forks.set_forkserver_preload(["tests.rig.warm_up"])


def launch(arguments, env, folder, stdin, stdout, stderr, constants):
    import ddgs
    import pytest_socket

    from bot.cli import main
    from tests.fakes.duckduckgo import offline

    pytest_socket.socket_allow_hosts(["127.0.0.1", "::1"], allow_unix_socket=True)
    ddgs.DDGS = offline
    for name, value in constants.items():
        module, _, constant = name.rpartition(".")
        assert hasattr(import_module(module), constant), name
        setattr(import_module(module), constant, value)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    os.dup2(os.open(stdin, os.O_RDONLY), 0)
    for number, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    sys.stdin = os.fdopen(0)
    sys.orig_argv = [sys.executable, "-m", "bot", *arguments]
    main(arguments, prog_name="threadcrew")
