PYTHON ?= python3
BIN := .venv/bin
# A peer for two tests. It asks for an older numpy than it needs, so it goes in without its own.
MEALPY := mealpy==3.0.3

# One file's tests go to one worker, so that they can share a run.
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: book serve lint quick test install constraints clean

book: install  ## Build _build/html from the stored outputs
	$(BIN)/triptych build

serve: install  ## Open the book in a browser, where each chapter can be rerun
	$(BIN)/triptych serve

lint: install  ## Check the style and the types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

quick: lint  ## Also the tests that start no kernel, browser or build; STUDY=pnn narrows them
	$(PYTEST) -m "not slow" $(if $(STUDY),tests/$(STUDY) src/triptych/$(STUDY))

test: lint  ## Also every test, and then recompute every chapter
	$(PYTEST)
	$(BIN)/triptych verify

install: .venv/installed

# uv installs in seconds what takes pip minutes.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable ".[dev]"
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps $(MEALPY)
	touch $@

constraints:  ## Pin what pyproject.toml adds; UPGRADE=--upgrade moves every pin
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras $(UPGRADE) \
		--no-header --no-annotate --output-file constraints.txt pyproject.toml

clean:
	rm -rf _build
