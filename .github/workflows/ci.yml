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
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/local-websearch-mcp/models
          key: models-${{ hashFiles('core/local_websearch/config/settings.py', 'core/local_websearch/models/*.py') }}
      - run: bash .ci/run
