"""The site's secret, and the pseudonyms and date shifts that come from it."""

import hmac
import os
import secrets
from dataclasses import dataclass, field
from datetime import timedelta

from filelock import FileLock

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.store.files import atomically
from care_etl.store.manifest import retained_loads

_SHORTEST_KEY = 16


@dataclass(frozen=True)
class Keys:
    secret: bytes = field(repr=False)

    @classmethod
    def of(cls, home: Home) -> "Keys":
        """`CARE_ETL_KEY`, or the vault's key, which is made at first use."""
        if given := os.environ.get("CARE_ETL_KEY", "").strip():
            if len(given) < _SHORTEST_KEY:
                raise CareEtlError(f"CARE_ETL_KEY is too easy to guess. Give it at least {_SHORTEST_KEY} characters.")
            return cls(given.encode())
        path = home.vault / "key"
        if not path.exists():
            if home.catalog.exists() or any(retained_loads(home)):
                raise CareEtlError(f"{path} is missing. Restore it, or set CARE_ETL_KEY to this warehouse's key.")
            home.create()
            with FileLock(home.vault / "key.lock", mode=0o600):
                if not path.exists():
                    with atomically(path, 0o600) as draft:
                        draft.write_text(secrets.token_hex(32))
        return cls(path.read_bytes().strip())

    def derive(self, purpose: str, *parts: str) -> str:
        message = "".join(f"{len(part)}:{part}" for part in (purpose, *parts))
        return hmac.digest(self.secret, message.encode(), "sha256")[:16].hex()

    @property
    def fingerprint(self) -> str:
        return self.derive("fingerprint")

    def patient(self, patient_id: str) -> str:
        return self.derive("patient", patient_id)

    def note(self, source: str, note_id: str) -> str:
        return self.derive("note", source, note_id)

    def date_shift(self, patient_key: str) -> timedelta:
        """What to add to each of the patient's dates: 1 to 52 whole weeks, backwards."""
        return -timedelta(weeks=1 + int(self.derive("shift", patient_key), 16) % 52)
