import socket

from care_etl.scheduler.local import LocalAirflow


def test_a_local_airflow_keeps_to_loopback_and_off_the_sites_database(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", "sqlite:////the-sites-own.db")
    monkeypatch.setenv("AIRFLOW_CONFIG", "the-sites-own.cfg")
    monkeypatch.setenv("AIRFLOW__API__HOST", "0.0.0.0")
    monkeypatch.setenv("AIRFLOW_CONN_NOTES", "kept")
    environment = LocalAirflow(tmp_path, 8080).environment
    assert not [value for value in environment.values() if "the-sites-own" in value]
    assert (environment["AIRFLOW__API__HOST"], environment["AIRFLOW_CONN_NOTES"]) == ("127.0.0.1", "kept")


def test_a_port_in_use_is_refused_before_anything_is_made(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = site.cli("airflow", "--port", port, "--folder", site.folder / "airflow", succeeds=False)
    assert f"Port {port} cannot be used" in result.output
    assert not (site.folder / "airflow").exists()
