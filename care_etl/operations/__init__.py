"""What an engineer does besides the nightly load. Each is a plain function, which the CLI and the DAGs call."""
