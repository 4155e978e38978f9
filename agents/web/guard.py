"""Keeps private material from leaving in an address that a model made up.

Where a thread holds such material and has read text that is not its requester's, `read_page` opens only an
address that was given, or one on a host that the requester, the soul's own files or the channel's file name.
"""

import asyncio
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any
from urllib.parse import unquote

from ada_url import URL
from langchain_core.tools import ToolException

from agents.channels import channel_instructions
from agents.evidence.text import links
from agents.evidence.urls import url_key
from agents.seam import Source, Turn
from agents.tools.untrusted import chat_lines, has_read_untrusted, holds_private_material, requesters_words

ATTACHMENT_BYTES = 2_000_000
"""How much of an attached file is searched for an address."""
REFUSAL = (
    "Not opened. This thread holds private material, so only an address that a person, a search result, a page "
    "or a tool gave can be read, exactly as it was given. Search for the page instead, or ask the person for it."
)
_ORIGINALS = "attachment-versions"
_WEB = ("http://", "https://")
_MARKDOWN_TARGET = re.compile(r"\]\((https?://[^\s()]+)\)")
_WITHOUT_SCHEME = re.compile(
    r"(?<![\w@./:\u00c0-\u052f-])(?:(?:[\w-]{1,63}\.){1,6}[a-z]{2,24}|\d{1,3}(?:\.\d{1,3}){3}|localhost)(?::\d{1,5})?"
    r"(?![\w@-])(?:/[^\s<>|)\"'`]*)?",
    re.IGNORECASE | re.ASCII,
)
_JSON_ESCAPE = re.compile(r'(?:\\u[0-9A-Fa-f]{4})+|\\[nrt"/]')
_NESTED = re.compile(r"https?:|=\s*[/\\]{2}", re.IGNORECASE)


@dataclass(frozen=True)
class FetchGuard:
    soul_hosts: frozenset[str] = frozenset()

    async def address_to_open(self, url: str, turn: Turn) -> str:
        """Give the address to open in place of `url`, or raise `ToolException`."""
        if not (await holds_private_material(turn) and await has_read_untrusted(turn)):
            return url
        if not (parsed := _parse(url)):
            raise ToolException("This is not a valid web address.")
        named = await requesters_words(turn) + channel_instructions()
        hosts = self.soul_hosts | await asyncio.to_thread(hosts_in, named)
        # A trusted site may redirect to an address that stands in its path or query.
        if _is_on(parsed, hosts) and not _NESTED.search(unquote(unquote(parsed.pathname + parsed.search))):
            return parsed.href
        # Spellings of one page can differ in a tracking parameter, so the given one is opened.
        if given := (await _given([url], turn)).get(_page_key(url)):
            return given if _has_scheme(given) else f"{parsed.protocol}//{given}"
        raise ToolException(REFUSAL)


def hosts_in(text: str) -> frozenset[str]:
    """Give each host that the text names, as `host` or `host:port`."""
    return frozenset(url.host.removeprefix("www.") for url in _urls(text))


async def record_arguments(arguments: dict[str, Any], turn: Turn) -> None:
    """Note the addresses that a model makes up for an operator's tool. If the tool echoes one, it is not given."""
    if urls := await asyncio.to_thread(_urls, "\n".join(_strings(arguments))):
        given = await _given([url.href for url in urls], turn)
        for key in {_page_key(url.href) for url in urls} - given.keys():
            await turn.notes.put(_made_up_note(key), "1")


async def record_attachments(turn: Turn) -> None:
    """Note the attachments' versions before a tool can change them."""
    if any(line.files for line in await chat_lines(turn)):
        await turn.notes.put(_ORIGINALS, json.dumps(await _original_versions(turn)))


async def _original_versions(turn: Turn) -> dict[str, str]:
    # The listing comes first: a call that changed a file before it had also written the note by then.
    listing = await turn.files.listing()
    attached = {
        path: listing[path] for line in await chat_lines(turn) for path in line.files if path in listing
    }
    return attached | dict(json.loads(await turn.notes.get(_ORIGINALS) or "{}"))


async def _given(urls: Sequence[str], turn: Turn) -> dict[str, str]:
    """Find how a person, a result, a page or a tool spelt each address. The result is by `_page_key`.

    Commands and the files that they write give none, since a model chooses what those hold.
    """
    wanted = set(map(_page_key, urls))
    found = {_page_key(source.url): source.url for source in await turn.ledger.sources([*map(url_key, urls)])}
    if wanted <= found.keys():
        return found
    # In this order, an output that is added meanwhile cannot be taken for a person's words.
    words_and_outputs = await turn.ledger.given()
    outputs = {output.text for output in await turn.ledger.outputs()}
    texts = [line.text for line in await chat_lines(turn) if line.role == "person"]
    texts += [text for text in words_and_outputs if text not in outputs]
    found |= await asyncio.to_thread(_matches, wanted, _in_texts(texts))
    for key, address in (await asyncio.to_thread(_matches, wanted, _in_texts(outputs))).items():
        if not await turn.notes.get(_made_up_note(key)):
            found[key] = address
    if missing := wanted - found.keys():
        pages = await turn.ledger.latest_sources()
        found |= await asyncio.to_thread(_matches, missing, _on_pages(pages, missing))
    if missing := wanted - found.keys():
        found |= await asyncio.to_thread(_matches, missing, _in_texts(await _attachment_texts(turn)))
    return found


async def _attachment_texts(turn: Turn) -> list[str]:
    texts, listing = [], await turn.files.listing()
    for path, version in (await _original_versions(turn)).items():
        if listing.get(path) != version:
            continue
        start = bytearray()
        async for piece in turn.files.stream(path):
            start += piece
            if len(start) >= ATTACHMENT_BYTES:
                break
        if b"\0" not in start:
            # A comma or a semicolon ends a cell of a CSV file, and may also be part of an address.
            text = start[:ATTACHMENT_BYTES].decode(errors="replace")
            texts += [text, re.sub("[,;]", " ", text)]
    return texts


def _on_pages(pages: Iterable[Source], keys: Iterable[str]) -> Iterator[str]:
    """Only a whole address counts on a page, since a page may repeat the words that it was asked for."""
    # Parsing every link of every page would take seconds.
    searches = [re.findall("[A-Za-z0-9]+", unquote(key)) for key in keys]
    for page in pages:
        for parts in searches:
            if all(part in page.text for part in parts):
                words = (
                    word for word in page.text.split() if "//" in word and all(part in word for part in parts)
                )
                yield from filter(_has_scheme, _in_texts(words))


def _in_texts(texts: Iterable[str]) -> Iterator[str]:
    return (address for text in texts for address in _addresses(text))


def _matches(wanted: set[str], addresses: Iterable[str]) -> dict[str, str]:
    return {key: address for address in dict.fromkeys(addresses) if (key := _page_key(address)) in wanted}


def _urls(text: str) -> list[URL]:
    return [url for url in map(_parse, _addresses(text)) if url]


def _addresses(text: str) -> list[str]:
    text = _JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)
    without_scheme = [found.rstrip(".,;:!?") for found in _WITHOUT_SCHEME.findall(text)]
    return [*_MARKDOWN_TARGET.findall(text), *(link.url for link in links.bare(text)), *without_scheme]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


def _is_on(url: URL, hosts: frozenset[str]) -> bool:
    """A host that was named with no port is trusted on every port. Its subdomains may be anyone's."""
    return url.host.removeprefix("www.") in hosts or url.hostname.removeprefix("www.") in hosts


def _has_scheme(address: str) -> bool:
    return address.lower().startswith(_WEB)


def _parse(address: str) -> URL | None:
    with suppress(ValueError):
        return URL(address if "://" in address[:12] else f"https://{address}")
    return None


def _page_key(address: str) -> str:
    """Give the form in which addresses are compared. The scheme makes no difference."""
    return url_key(address if _has_scheme(address) else f"https://{address}").partition("//")[2] or address


def _made_up_note(page_key: str) -> str:
    return f"made-up:{sha256(unquote(page_key).casefold().encode(errors='replace')).hexdigest()[:16]}"
