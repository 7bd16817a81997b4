# Run `uv sync` first.
checks:
  lockfile: uv lock --offline --check
  test: uv run --offline --locked python -m unittest discover tests
