"""Clinical notes to a de-identified warehouse of coded problem lists and FHIR Conditions."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Annotation", "CareEtlError", "Warehouse", "annotate_text"]

if TYPE_CHECKING:
    from care_etl.api import Annotation, Warehouse, annotate_text
    from care_etl.errors import CareEtlError
else:

    def __getattr__(name: str) -> object:
        """Lazily, so that the command line and the DAGs start without Arrow and DuckDB."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("care_etl.api"), name)


# ONNX Runtime reports to Microsoft by default, and only this, set before it is imported, stops all of that.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
