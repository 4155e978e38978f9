"""The ledger as a tool sees it: what the tool adds is stored without the operator's secrets."""

from dataclasses import asdict, dataclass, replace
from typing import Any, cast

from agents.redaction import Redactor
from agents.seam import Ledger, LedgerEntry


def redacting(ledger: Ledger, redact: Redactor) -> Ledger:
    return cast(Ledger, _RedactingLedger(ledger, redact))


@dataclass(frozen=True)
class _RedactingLedger:
    ledger: Ledger
    redact: Redactor

    async def add(self, *entries: LedgerEntry) -> None:
        await self.ledger.add(*(replace(entry, **self._redacted(asdict(entry))) for entry in entries))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.ledger, name)

    def _redacted(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._redacted(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self._redacted, value))
        return self.redact(value) if isinstance(value, str) else value
