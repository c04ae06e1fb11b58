PYTHON ?= python3
BIN := .venv/bin
# A peer for two tests. It asks for an older numpy than it needs, so it goes in without its own.
MEALPY := mealpy==3.0.3

.PHONY: book test install constraints clean

book: install  ## Build _build/html from the stored outputs
	$(BIN)/triptych build

test: install  ## Lint, check types, run the unit tests, and recompute every chapter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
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
