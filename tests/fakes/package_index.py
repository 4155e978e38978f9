"""A Python index (PEP 503) and an npm registry on loopback, serving the wheels and tarballs that a test adds.

The real pip and npm talk to it. `environment` points them here, and away from this machine's own settings.
"""

import base64
import hashlib
import io
import json
import os
import re
import tarfile
import threading
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


def build_wheel(name, version, files, *, requires=(), extras=(), entry_points=""):
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Provides-Extra: {extra}" for extra in extras]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
    files = files | {
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": entry_points,
        f"{info}/RECORD": "",
    }
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
    return archive.getvalue()


def build_tarball(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for path, text in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue()


class PackageIndex:
    def __init__(self, password=""):
        self.requests = []
        """The path of each request that was let in."""
        self.password = password
        self.open = threading.Event()
        """While this is clear, downloads wait."""
        self.open.set()
        self._files = {}
        self._projects = defaultdict(list)
        self._npm = defaultdict(dict)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.index = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self):
        login = f"operator:{self.password}@" if self.password else ""
        return {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{self.url}/simple".replace("//", f"//{login}"),
            "PIP_EXTRA_INDEX_URL": "",
            "PIP_FIND_LINKS": "",
            "PIP_RETRIES": "0",
            "NPM_CONFIG_REGISTRY": f"{self.url}/npm/",
            "NPM_CONFIG_USERCONFIG": os.devnull,
            "NPM_CONFIG_FETCH_RETRIES": "0",
            "NO_PROXY": "127.0.0.1",
        }

    @property
    def downloads(self):
        return [path.removeprefix("/files/") for path in self.requests if path.startswith("/files/")]

    def add_wheel(self, name, version, files, **metadata):
        filename = f"{name.replace('-', '_')}-{version}-py3-none-any.whl"
        return self._add(name, filename, build_wheel(name, version, files, **metadata))

    def add_sdist(self, name, version, setup):
        tarball = build_tarball({f"{name}-{version}/setup.py": setup})
        return self._add(name, f"{name}-{version}.tar.gz", tarball)

    def add_npm(self, name, version, files, **manifest):
        manifest = {"name": name, "version": version, **manifest}
        files = files | {"package.json": json.dumps(manifest)}
        tarball = build_tarball({f"package/{path}": text for path, text in files.items()})
        path = f"/files/{name}-{version}.tgz"
        self._files[path] = tarball
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(tarball).digest()).decode()
        self._npm[name][version] = manifest | {"dist": {"tarball": self.url + path, "integrity": integrity}}
        return self.url + path

    def _add(self, name, filename, content):
        self._files[f"/files/{filename}"] = content
        link = f'<a href="/files/{filename}#sha256={hashlib.sha256(content).hexdigest()}">{filename}</a>'
        self._projects[re.sub(r"[-_.]+", "-", name).lower()].append(link)
        return f"{self.url}/files/{filename}"

    def reply(self, path):
        self.requests.append(path)
        if path in self._files:
            self.open.wait()
            return 200, "application/octet-stream", self._files[path]
        if links := self._projects.get(path.removeprefix("/simple/").rstrip("/")):
            return 200, "text/html", f"<!DOCTYPE html><html><body>{''.join(links)}</body></html>".encode()
        if versions := self._npm.get(name := path.removeprefix("/npm/")):
            document = {"name": name, "dist-tags": {"latest": list(versions)[-1]}, "versions": versions}
            return 200, "application/json", json.dumps(document).encode()
        return 404, "application/json", b'{"error": "Not found"}'


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index = self.server.index
        login = "Basic " + base64.b64encode(f"operator:{index.password}".encode()).decode()
        if index.password and self.headers["Authorization"] != login:
            status, kind, body = 401, "text/plain", b"Unauthorized"
        else:
            status, kind, body = index.reply(unquote(self.path))
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # The test killed the client.

    def log_message(self, *_):
        pass
