"""The grants, encrypted in the database with a key that is kept elsewhere."""

import secrets
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from agents.oauth.grant import Grant
from agents.redaction import hide
from agents.seam import GrantRows, SetupError

KEY_VARIABLE = "THREADCREW_GRANT_KEY"
KEY_FILE = "grant.key"
NONCE_BYTES = 12


class WrongKey(SetupError):
    """The grant was stored with a key that this machine lacks."""


@dataclass(frozen=True)
class Stored:
    grant: Grant
    sealed: str
    """It differs at each write, so it is also the version that `Vault.replace` compares."""


class Vault:
    """A grant belongs to one server's URL, and cannot be decrypted for another."""

    def __init__(self, rows: GrantRows, environ: Mapping[str, str], home: Path) -> None:
        self._rows = rows
        self._configured_key = environ.get(KEY_VARIABLE, "").strip()
        self.key_file = home / KEY_FILE

    async def version(self, url: str) -> str | None:
        return await self._rows.read(_row(url))

    async def read(self, url: str) -> Stored | None:
        if not (sealed := await self.version(url)):
            return None
        grant = Grant.model_validate_json(self._unseal(url, sealed))
        _hide(url, grant)
        return Stored(grant, sealed)

    async def write(self, url: str, grant: Grant) -> None:
        await self._rows.write(_row(url), self._seal(url, grant))

    async def replace(self, url: str, old: Stored, grant: Grant) -> bool:
        """Store the grant unless somebody has written since `old` was read."""
        return await self._rows.replace(_row(url), old.sealed, self._seal(url, grant))

    async def remove(self, url: str) -> bool:
        return await self._rows.remove(_row(url))

    def ensure_key(self) -> None:
        if self._keys():
            return
        # The file appears whole, for its owner alone, and never in place of one that another process made.
        with NamedTemporaryFile("w", dir=self.key_file.parent) as draft, suppress(FileExistsError):
            print(secrets.token_hex(32), file=draft, flush=True)
            self.key_file.hardlink_to(draft.name)

    def _keys(self) -> list[str]:
        """The first key encrypts. The file's still decrypts what was stored before the setting was made."""
        keys = [self._configured_key]
        with suppress(FileNotFoundError):
            keys.append(self.key_file.read_text(encoding="utf-8-sig").strip())
        hide(KEY_FILE, *keys)
        return [key for key in keys if key]

    def _seal(self, url: str, grant: Grant) -> str:
        if not (keys := self._keys()):
            raise WrongKey(f"there is no key in {self.key_file}; remove that file, or set {KEY_VARIABLE}")
        _hide(url, grant)
        nonce = secrets.token_bytes(NONCE_BYTES)
        encrypted = _cipher(keys[0]).encrypt(nonce, grant.model_dump_json().encode(), url.encode())
        return b64encode(nonce + encrypted).decode()

    def _unseal(self, url: str, sealed: str) -> bytes:
        for key in self._keys():
            with suppress(InvalidTag, ValueError):
                data = b64decode(sealed)
                return _cipher(key).decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], url.encode())
        raise WrongKey(
            f"its sign-in was stored with another key (every machine needs the same {KEY_VARIABLE})"
        )


def _row(url: str) -> str:
    return sha256(url.encode()).hexdigest()


def _cipher(key: str) -> AESGCM:
    return AESGCM(sha256(key.encode()).digest())


def _hide(url: str, grant: Grant) -> None:
    hide(url, grant.access_token, grant.refresh_token, grant.client.secret)
