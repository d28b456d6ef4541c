"""What the Airflow tasks do, and a local Airflow to try them in. No module here loads a model when it is imported."""
