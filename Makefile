PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs bench simulate

demo: $(VENV)/.runtime
	$(BIN)/riata demo

test: $(VENV)/.dev
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.docs
	rm -rf docs/api/generated
	$(BIN)/sphinx-build -q -E --fail-on-warning docs build/site
	@echo "Open build/site/index.html"

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks.environments
	$(BIN)/python -m benchmarks $(JOBS)

simulate: $(VENV)/.dev
	$(BIN)/python -m simulations

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev]"
	touch $@ $(VENV)/.runtime

$(VENV)/.docs: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[docs]"
	touch $@ $(VENV)/.runtime
