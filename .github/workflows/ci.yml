name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The clone is installed as a git URL.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/local-websearch-mcp/models
          key: models-${{ hashFiles('core/local_websearch/config/settings.py', 'core/local_websearch/models/*.py') }}
      # It includes scripts/check-wheels, for every system and Python.
      - run: bash .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install "uv>=0.13,<1"
      - run: uv sync --compile-bytecode --all-extras
      - run: uv run --no-sync local-websearch-mcp setup
      - run: uv run --no-sync pytest --numprocesses 3 --dist loadfile
        env:
          PYTHONUTF8: 1 # For the files that tests write. The servers that they start do not get it.

  first-run:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, run: scripts/run }
          - { os: macos-latest, run: scripts/run }
          - { os: windows-latest, run: scripts\run.cmd }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    env:
      SEARCH_PROFILE: offline
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - run: ${{ matrix.run }} library add docs
      - run: ${{ matrix.run }} search --deep "are CAPTCHAs solved?" > answer.txt
      - run: grep "never solved" answer.txt
        shell: bash

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: scripts/check-image
