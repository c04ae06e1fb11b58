name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0  # a test installs from this checkout's git address
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Make a virtual environment, and put it on the path
        run: |
          python -m venv .venv
          python -c "import glob, os; print(os.path.abspath(os.path.dirname(glob.glob('.venv/*/activate')[0])))" >> "$GITHUB_PATH"
      - run: python -m pip install --constraint constraints.txt uv
      - run: uv pip install --constraint constraints.txt --editable ".[dev]"
      - run: uv pip install --no-deps mealpy==3.0.3  # as in the Makefile
      - run: ruff check .
      - run: ruff format --check .
      - run: mypy --platform linux
      - run: pytest
      - run: triptych verify
