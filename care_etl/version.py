"""The version of everything that decides a note's results, as a hash of its content."""

import hashlib
from pathlib import Path

import msgspec

from care_etl.deidentify.settings import DeidentifySettings
from care_etl.resources import ModelFiles, content_hash

_STAGES = ("text", "learning", "deidentify", "categories", "assertions", "coding", "relations", "problems", "systems")


def model_version(files: ModelFiles, settings: DeidentifySettings) -> str:
    data = [path for path in files.all("*", "*/*") if path.is_file() and path.suffix != ".md"]
    rules = [path for stage in _STAGES for path in sorted((Path(__file__).parent / stage).glob("*.py"))]
    return hashlib.sha256(content_hash([*data, *rules]).encode() + msgspec.json.encode(settings)).hexdigest()[:12]
