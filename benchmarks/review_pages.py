"""Times what each review page asks of the server: python -m benchmarks.review_pages HOME

`benchmarks.synthetic` builds a large home. This corrects one of its notes, so give it a home that may be changed.
"""

import json
import statistics
import sys
import time
from collections import defaultdict

from fastapi.testclient import TestClient

from care_etl.cli.output import print_rows
from care_etl.home import Home
from care_etl.review.access import Gate
from care_etl.review.server import create_app

PATIENTS = 7


def main(home: Home) -> None:
    gate, timings = Gate("127.0.0.1"), defaultdict(list)

    def timed(page: str, *requests: str | tuple[str, object]) -> dict:
        wall, cpu = time.perf_counter(), time.process_time()
        for request in requests:
            if isinstance(request, str):
                response = client.get(request)
            else:
                response = client.post(request[0], content=json.dumps(request[1]))
            response.raise_for_status()
        timings[page].append((1000 * (time.process_time() - cpu), 1000 * (time.perf_counter() - wall)))
        return response.json()

    with TestClient(create_app(home, "benchmark", gate), base_url=f"http://127.0.0.1/{gate.token}/api/") as client:
        for number in range(PATIENTS):
            patient = "patients/" + timed("patients", ("patients", {}))["patients"][number]["patient_key"]
            timed("search", ("patients", {"words": "diabetes"}))
            note = f"{patient}/notes/" + timed("patient", patient)["notes"][0]["note_key"]
            shown = timed("note", patient, note)["shown"]
            timed("raw layer", f"{note}/raw")
            timed("queue", "queue", patient)
        for edit in ("check", "undo") * 2:
            timed(
                "an edit, until the list is fresh", (note, {"edit": edit, "layer": "concepts", "shown": shown}), patient
            )
    rows = (
        (page, *(round(statistics.median(kind)) for kind in zip(*taken, strict=True)))
        for page, taken in timings.items()
    )
    print_rows(("page", "median CPU ms", "median wall ms"), rows)


if __name__ == "__main__":
    main(Home.at(sys.argv[1]))
