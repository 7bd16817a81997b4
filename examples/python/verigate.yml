checks:
  unit: python3 -m pytest -q tests/test_words.py
  server: python3 -m pytest -q tests/test_server.py
