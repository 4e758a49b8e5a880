PYTHON ?= python3
NEO4J_VERSION ?= 5.26
BIN := .venv/bin
INSTALLED := .venv/installed
PYTEST := PLAYGRAPH_LOCAL_NEO4J_VERSION=$(NEO4J_VERSION) $(BIN)/pytest

.PHONY: help install demo dev test test-long test-faults test-cluster test-install test-go benchmark lint docs constraints

help: ## List the targets
	@grep -E '^[a-z-]+:.*##' Makefile | sed -E 's/:.*## /\t/' | expand -t 15

install: $(INSTALLED) ## Create .venv, with the command at .venv/bin/playgraph

# Without compiled bytecode, every Dagster run would start twice as slowly.
$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "PlayGraph needs Python 3.11 or later: make PYTHON=python3.12 ...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraints constraints.txt --editable '.[dev,cluster]'
	$(BIN)/python -m compileall -q playgraph_dagster
	@touch $@

demo: install ## Run the whole pipeline on local servers, then exit
	@$(BIN)/playgraph demo

dev: install ## Run it with the Dagster UI, until interrupted
	@$(BIN)/playgraph dev

test: install ## Run the tests; NEO4J_VERSION=2026 runs them on Neo4j 2026
	$(PYTEST) --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-long: install ## Run more seeds of the property tests, and the slowest tests
	$(PYTEST) -m long --numprocesses 2 --dist loadfile

test-faults: install ## Kill processes and take services away, then compare with the model
	$(PYTEST) -m faults

test-cluster: install ## Kill one of two Celery workers; needs Postgres and Redis installed
	$(PYTEST) -m cluster

test-install: install ## Install a wheel and a git URL outside the checkout, and run them
	$(PYTEST) -m install

test-go: install ## Compare the rows of the Go reader in examples/ with Python's; needs Go
	$(PYTEST) -m go

benchmark: install ## Measure loads, the writer and the stream; about an hour on an idle machine
	$(BIN)/python -m benchmarks.history
	$(BIN)/python -m benchmarks.backfill
	$(BIN)/python -m benchmarks.backfill_lag
	$(BIN)/python -m benchmarks.writer
	$(BIN)/python -m benchmarks.parallel_writers
	$(BIN)/python -m benchmarks.stream --rate 100
	$(BIN)/python -m benchmarks.stream --rate 1000
	$(BIN)/python -m benchmarks.stream --rate 1000 --mode continuous
	$(BIN)/python -m benchmarks.stream --rate 1000 --mode continuous --delay
	$(BIN)/python -m benchmarks.stream --rate 1000 --mode continuous --checks
	$(BIN)/python -m benchmarks.stream --drain 200000
	$(BIN)/python -m benchmarks.stream --drain 200000 --delay
	$(BIN)/python -m benchmarks.short_answers

lint: install ## Check style, types and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install ## Write docs/settings.md again after a change to a settings class
	$(BIN)/python -m tests.support.settings_page

constraints: install ## Pin the dependencies again after a change to pyproject.toml
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt
