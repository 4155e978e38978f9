"""LangChain's sandbox suite, which drives a backend's commands through deepagents' `BaseSandbox`."""

import asyncio
import shlex

import pytest
from deepagents.backends.protocol import ExecuteResponse, FileDownloadResponse, FileUploadResponse
from deepagents.backends.sandbox import BaseSandbox
from langchain_tests.integration_tests import SandboxIntegrationTests as Suite

from agents.sandbox import SandboxConfig
from agents.sandbox.backends import BACKENDS
from agents.sandbox.workspace import Workspace
from tests.sandbox.backends import skip_unless_available

ERRORS = {"Is a directory": "is_directory", "Permission denied": "permission_denied"}


class Adapter(BaseSandbox):
    id = "test"

    def __init__(self, backend, workspace, tmp):
        self.backend, self.workspace, self.tmp = backend, workspace, tmp

    async def aexecute(self, command, *, timeout=None):
        result = await self.backend.run(command.replace(self.tmp, "/tmp"), self.workspace, timeout or 60)
        return ExecuteResponse(result.output.replace("/tmp/suite", f"{self.tmp}/suite"), result.exit_code)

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


class OnBackend:
    """The cases of one operation differ in what deepagents' script does, which no backend affects.

    So a backend runs each operation once, and the cases whose paths, sizes or failures could meet its rules.
    """

    backend_name = ""
    has_sync = has_async = True
    sandbox_path = Suite.sandbox_path

    @pytest.fixture(scope="class")
    @classmethod
    def sandbox(cls, tmp_path_factory):
        skip_unless_available(cls.backend_name)
        home = tmp_path_factory.mktemp("home")
        backend = BACKENDS[cls.backend_name](SandboxConfig(home), None)
        workspace = Workspace(home / "thread", 256, backend.new_owner())
        workspace.scan()
        # The suite encodes paths, so where nothing is mounted it has to use the folder's own.
        cls.root = "/tmp" if cls.backend_name == "bubblewrap" else str(workspace.folder / "tmp")
        return Adapter(backend, workspace, cls.root)

    @pytest.fixture
    def sandbox_backend(self, sandbox):
        return sandbox

    @pytest.fixture
    def sandbox_test_root(self, request, sandbox):
        return self.sandbox_path(request.node.originalname)

    @property
    def sandbox_root_dir(self):
        return f"{self.root}/suite/"

    test_write_creates_parent_dirs = Suite.test_write_creates_parent_dirs
    test_write_path_with_spaces = Suite.test_write_path_with_spaces
    test_write_special_characters = Suite.test_write_special_characters
    test_write_consecutive_slashes_in_path = Suite.test_write_consecutive_slashes_in_path
    test_read_unicode_content = Suite.test_read_unicode_content
    test_read_binary_file_100_kib = Suite.test_read_binary_file_100_kib
    test_read_nonexistent_file = Suite.test_read_nonexistent_file
    test_edit_multiline_support = Suite.test_edit_multiline_support
    test_ls_unicode_filenames = Suite.test_ls_unicode_filenames
    test_ls_special_characters_in_filenames = Suite.test_ls_special_characters_in_filenames
    test_grep_across_nested_directories = Suite.test_grep_across_nested_directories
    test_glob_recursive_pattern = Suite.test_glob_recursive_pattern
    test_execute_large_stdout_payload = Suite.test_execute_large_stdout_payload
    test_upload_binary_content_roundtrip = Suite.test_upload_binary_content_roundtrip
    test_download_error_is_directory = Suite.test_download_error_is_directory
    test_download_error_permission_denied = Suite.test_download_error_permission_denied
    test_aupload_adownload_large_file_roundtrip = Suite.test_aupload_adownload_large_file_roundtrip


class TestOnLandlock(OnBackend):
    backend_name = "landlock"


class TestOnBubblewrap(OnBackend):
    backend_name = "bubblewrap"

    test_write_very_long_content = Suite.test_write_very_long_content
    test_awrite_aread_large_text_payload = Suite.test_awrite_aread_large_text_payload
    test_aexecute_large_stdout_payload = Suite.test_aexecute_large_stdout_payload
    test_ls_large_directory = Suite.test_ls_large_directory
