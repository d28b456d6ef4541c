PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
DEMO_HOME = build/demo
AIRFLOW_DEMO = build/airflow
PORT ?= 8080

.PHONY: demo airflow test lint models

demo: $(VENV)/.installed
	rm -rf $(DEMO_HOME)
	$(BIN)/care-etl run examples/notes.csv --home $(DEMO_HOME)
	@echo
	@$(BIN)/care-etl query --home $(DEMO_HOME) "SELECT left(patient_key, 8) AS patient, name, code, last_noted FROM active_problems ORDER BY ALL"

airflow: $(VENV)/.installed $(AIRFLOW_DEMO)/home/care-etl.toml
	$(BIN)/care-etl airflow --home $(AIRFLOW_DEMO)/home --folder $(AIRFLOW_DEMO)/server --port $(PORT)

$(AIRFLOW_DEMO)/home/care-etl.toml:
	mkdir -p -m 750 $(@D)
	printf '[load]\ninputs = ["%s"]\n' "$(CURDIR)/examples/notes.csv" > $@

test: $(VENV)/.installed
	$(BIN)/pytest

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

models: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[training]"
	$(BIN)/python -m training

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(PIP_FLAGS) --constraint constraints.txt --editable ".[test]"
	touch $@
