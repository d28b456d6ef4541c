"""What the Airflow tasks do. Importing this loads no model and no Airflow."""
