import os
import subprocess
import sys


def test_a_load_starts_no_telemetry_and_writes_nothing_outside_its_home(site, tmp_path):
    """With telemetry on, ONNX Runtime leaves a device id and a queue of events in the user's cache."""
    user = tmp_path / "user"
    user.mkdir()
    environment = {"PATH": os.environ["PATH"], "HOME": str(user), "TMPDIR": str(user)}
    command = [sys.executable, "-m", "care_etl", "run", site.write({"text": "Has gout."}), "--home", site.root]
    subprocess.run(command, env=environment, cwd=user, check=True, capture_output=True)
    assert list(user.iterdir()) == []
