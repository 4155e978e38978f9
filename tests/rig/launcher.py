"""The start of a `threadcrew` process. It is forked from a server that has done the slow imports once."""

import multiprocessing
import os
import sys

PRELOADED = [
    "bot.cli",
    "bot.cli.session",
    "bot.engine.worker",
    "bot.platforms.discord.adapter",
    "bot.platforms.slack.adapter",
    "bot.database.postgres",
    "ddgs",
    "deepagents",
    "langchain_openai",
    "openai.resources",
    "langgraph.checkpoint.postgres.aio",
    "langgraph.checkpoint.sqlite.aio",
    "langgraph.store.postgres.aio",
    "langgraph.store.sqlite.aio",
    "pytest_socket",
]

forks = multiprocessing.get_context("forkserver")
forks.set_forkserver_preload(PRELOADED)


def launch(arguments, env, folder, stdin, stdout, stderr):
    import ddgs
    import pytest_socket

    from bot.cli import main
    from tests.fakes.duckduckgo import offline

    pytest_socket.socket_allow_hosts(["127.0.0.1", "::1"], allow_unix_socket=True)
    ddgs.DDGS = offline
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    os.dup2(os.open(stdin, os.O_RDONLY), 0)
    for number, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    sys.stdin = os.fdopen(0)
    sys.orig_argv = [sys.executable, "-m", "bot", *arguments]
    main(arguments, prog_name="threadcrew")
