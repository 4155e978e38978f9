"""LangChain's sandbox suite, which drives a backend's commands through deepagents' `BaseSandbox`."""

import asyncio
import shlex

import pytest
from deepagents.backends.protocol import ExecuteResponse, FileDownloadResponse, FileUploadResponse
from deepagents.backends.sandbox import BaseSandbox
from langchain_tests.integration_tests import SandboxIntegrationTests

from agents.sandbox import SandboxConfig
from agents.sandbox.backends import BACKENDS
from agents.sandbox.workspace import Workspace

ERRORS = {"Is a directory": "is_directory", "Permission denied": "permission_denied"}
OUT_OF_DATE = pytest.mark.xfail(reason="deepagents now globs to absolute paths and lets write overwrite")


class Adapter(BaseSandbox):
    id = "test"

    def __init__(self, backend, workspace, tmp):
        self.backend, self.workspace, self.tmp = backend, workspace, tmp

    async def aexecute(self, command, *, timeout=None):
        finished = await self.backend.run(command.replace(self.tmp, "/tmp"), self.workspace, timeout or 60)
        return ExecuteResponse(finished.output.replace("/tmp/suite", f"{self.tmp}/suite"), finished.exit_code)

    def execute(self, command, *, timeout=None):
        return asyncio.run(self.aexecute(command, timeout=timeout))

    def upload_files(self, files):
        responses = []
        for path, content in files:
            (self.workspace.tmp / "up").write_bytes(content)
            responses.append(FileUploadResponse(path, self._copy(path, "install -D -m 644 /tmp/up {}")))
        return responses

    def download_files(self, paths):
        responses = []
        for path in paths:
            error = self._copy(path, "cat {} > /tmp/down")
            content = None if error else (self.workspace.tmp / "down").read_bytes()
            responses.append(FileDownloadResponse(path, content, error))
        return responses

    def _copy(self, path, command):
        if not path.startswith("/"):
            return "invalid_path"
        result = self.execute(command.format(shlex.quote(path)))
        errors = (error for text, error in ERRORS.items() if text in result.output)
        return next(errors, "file_not_found") if result.exit_code else None


class TestStandardSuite(SandboxIntegrationTests):
    @pytest.fixture(scope="class")
    def sandbox(self, backend, tmp_path_factory):
        home = tmp_path_factory.mktemp("home")
        runner = BACKENDS[backend](SandboxConfig(home), None)
        workspace = Workspace(home / "thread", 256, runner.new_owner())
        workspace.scan()
        # The suite encodes paths, so where nothing is mounted it has to use the folder's own.
        type(self).root = "/tmp" if backend == "bubblewrap" else str(workspace.folder / "tmp")
        return Adapter(runner, workspace, self.root)

    @pytest.fixture(autouse=True)
    def sandbox_test_root(self, request, sandbox):
        return self.sandbox_path(request.node.originalname)

    @property
    def sandbox_root_dir(self):
        return f"{self.root}/suite/"

    @OUT_OF_DATE
    def test_glob(self, sandbox_backend, sandbox_test_root):
        super().test_glob(sandbox_backend, sandbox_test_root)

    @OUT_OF_DATE
    def test_glob_basic_pattern(self, sandbox_backend, sandbox_test_root):
        super().test_glob_basic_pattern(sandbox_backend, sandbox_test_root)

    @OUT_OF_DATE
    def test_glob_with_directories(self, sandbox_backend, sandbox_test_root):
        super().test_glob_with_directories(sandbox_backend, sandbox_test_root)

    @OUT_OF_DATE
    def test_glob_hidden_files_explicitly(self, sandbox_backend, sandbox_test_root):
        super().test_glob_hidden_files_explicitly(sandbox_backend, sandbox_test_root)

    @OUT_OF_DATE
    def test_glob_with_character_class(self, sandbox_backend, sandbox_test_root):
        super().test_glob_with_character_class(sandbox_backend, sandbox_test_root)

    @OUT_OF_DATE
    def test_glob_with_question_mark(self, sandbox_backend, sandbox_test_root):
        super().test_glob_with_question_mark(sandbox_backend, sandbox_test_root)

    @OUT_OF_DATE
    def test_write_existing_file_fails(self, sandbox_backend, sandbox_test_root):
        super().test_write_existing_file_fails(sandbox_backend, sandbox_test_root)
