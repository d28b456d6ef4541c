"""Takes patients, or the words of their notes, out of the exports that are still on this machine.

Call these once the warehouse has been changed, or an export in between would send the old rows again.
"""

import csv
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path

import msgspec

from care_etl.export.bundles import REFERENCE, address, search
from care_etl.export.folders import MANIFEST, bulk_outputs, recover, target_folder
from care_etl.export.ledger import Entry, Ledger, ledger_names, open_ledger
from care_etl.export.links import identified_id
from care_etl.export.mappings import Json, Mappings
from care_etl.export.pending import unsee
from care_etl.export.worklist import WORKLIST, WORKLIST_HEADER, csv_line
from care_etl.home import Home
from care_etl.store.files import DRAFTS, atomically
from care_etl.store.keys import Keys
from care_etl.store.snapshot import open_session

Edit = Callable[[Json], Json | None]
"""Gives what a resource or a worklist's row becomes, or None to remove it."""


def forget_patients(home: Home, patient_keys: Collection[str]) -> None:
    """Each target's next export withdraws their Conditions, and then its ledger holds nothing of them.

    `patient_keys` must include the keys of patients who were merged into these.
    """
    for ledger, entries, folders in _holders(home, patient_keys):
        for folder in folders:
            _remove(folder, entries)
        ledger.forget(list(patient_keys))
        ledger.commit()
        with open_session(home) as con:
            unsee(con, ledger, patient_keys)


def forget_text(home: Home, patient_keys: Collection[str]) -> None:
    """The Conditions that lose words are sent again by the next export, with the words as they are by then."""
    withheld = Mappings(home).concept("code", "withheld")
    for ledger, entries, folders in _holders(home, patient_keys):
        for folder in folders:
            for path, conditions in _conditions_by_file(folder, entries):
                wordless = {_id(item): _without_words(item, withheld) for item in conditions}
                for entry in (entries[_id(item)] for item in conditions if item != wordless[_id(item)]):
                    ledger.doubt(entry)
                    ledger.add_pending([entry.patient_key])
                ledger.commit()
                _rewrite(path, partial(_replace_condition, wordless))
            _rewrite_worklist(folder, partial(_blank_uncoded, entries))


def _holders(home: Home, patient_keys: Collection[str]) -> Iterator[tuple[Ledger, dict[str, Entry], list[Path]]]:
    """Each ledger, locked, with the patients' entries by Condition id and the folders that may hold them."""
    for name in ledger_names(home) if patient_keys else ():
        keys = Keys.of(home)
        with open_ledger(home, name) as ledger:
            entries = {
                identified_id(keys, entry.problem_key) if entry.patient_id else entry.problem_key: entry
                for entry in ledger.entries(list(patient_keys))
            }
            folders = []
            for root in (target_folder(home, name, identified=identified) for identified in (False, True)):
                recover(root, ledger)
                folders += [folder for folder in root.glob("*") if folder.is_dir()]
            for draft in (draft for folder in (ledger.folder, *folders) for draft in folder.glob(DRAFTS)):
                draft.unlink()
            yield ledger, entries, folders if entries else []


def _id(condition: Json) -> str:
    return str(condition["identifier"][0]["value"])


def _conditions_by_file(folder: Path, ids: Collection[str]) -> Iterator[tuple[Path, list[Json]]]:
    for path in (*folder.glob("Condition.ndjson"), *folder.glob("bundle-*.json")):
        if found := [item for item in _resources(path) if item["resourceType"] == "Condition" and _id(item) in ids]:
            yield path, found


def _resources(path: Path) -> Iterator[Json]:
    if path.suffix == ".json":
        yield from (entry["resource"] for entry in msgspec.json.decode(path.read_bytes())["entry"])
        return
    with path.open("rb") as lines:
        yield from map(msgspec.json.decode, lines)


def _remove(folder: Path, ids: Collection[str]) -> None:
    _rewrite_worklist(folder, lambda row: None if row["condition_id"] in ids else row)
    found = dict(_conditions_by_file(folder, ids))
    stubs = {reference.decode() for reference in REFERENCE.findall(msgspec.json.encode(list(found.values())))}

    def keep(resource: Json) -> Json | None:
        if resource["resourceType"] == "Condition":
            return None if _id(resource) in ids else resource
        if resource["resourceType"] == "Provenance":
            return None if resource["meta"]["tag"][0]["code"] in ids else resource
        return None if search(resource) in stubs or ("id" in resource and address(resource) in stubs) else resource

    if found:
        # Stubs are found through the Conditions, so those go last and a second try can finish the job.
        for path in sorted((*folder.glob("*.ndjson"), *folder.glob("bundle-*.json")), key=found.__contains__):
            _rewrite(path, keep)
        _recount(folder)
    if not any(folder.iterdir()):
        folder.rmdir()


def _without_words(condition: Json, withheld: Json) -> Json:
    code = condition["code"]
    if "text" in code:
        codings = code.get("coding")
        code = {"coding": codings, "text": codings[0].get("display", codings[0]["code"])} if codings else withheld
    evidence = [{name: item[name] for name in item if name != "code"} for item in condition.get("evidence", ())]
    return condition | {"code": code} | ({"evidence": evidence} if evidence else {})


def _replace_condition(replacements: dict[str, Json], resource: Json) -> Json:
    return replacements.get(_id(resource), resource) if resource["resourceType"] == "Condition" else resource


def _blank_uncoded(ids: Collection[str], row: Json) -> Json:
    return row | {"problem": ""} if row["condition_id"] in ids and not row["code"] else row


def _rewrite(path: Path, edit: Edit) -> None:
    if path.suffix == ".ndjson":
        _write(path, (msgspec.json.encode(item) + b"\n" for item in map(edit, _resources(path)) if item))
        return
    bundle = msgspec.json.decode(path.read_bytes())
    entries = [entry | {"resource": item} for entry in bundle["entry"] if (item := edit(entry["resource"]))]
    if entries != bundle["entry"]:
        _write(path, iter([msgspec.json.encode(bundle | {"entry": entries})] if entries else []))


def _rewrite_worklist(folder: Path, edit: Edit) -> None:
    if (path := folder / WORKLIST).exists():
        with path.open(encoding="utf-8", newline="") as lines:
            _write(path, (csv_line(row.values()) for row in map(edit, csv.DictReader(lines)) if row), WORKLIST_HEADER)


def _recount(folder: Path) -> None:
    if (path := folder / MANIFEST).exists():
        outputs = bulk_outputs({file.stem: sum(1 for _ in _resources(file)) for file in folder.glob("*.ndjson")})
        manifest = msgspec.json.decode(path.read_bytes()) | {"output": outputs}
        _write(path, iter([msgspec.json.encode(manifest)] if outputs else []))


def _write(path: Path, parts: Iterator[bytes], header: bytes = b"") -> None:
    """A file with nothing left in it is removed, since FHIR has no empty bundle."""
    if (first := next(parts, None)) is None:
        path.unlink()
        return
    with atomically(path, path.stat().st_mode & 0o777) as draft, draft.open("wb") as file:
        file.write(header + first)
        file.writelines(parts)
