PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-slow lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

demo: install
	$(BIN)/miner run jobs/sample -o demo-output --overwrite
	$(BIN)/python -c "import polars; print(polars.read_parquet('demo-output/*.parquet').select('type', 'arg1', 'connective', 'arg2', 'sense'))"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/pytest -ra

test-slow: install
	$(BIN)/pytest -m slow
