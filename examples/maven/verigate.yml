# Run `mvn test` once first, to fetch the dependencies.
checks:
  test: mvn --offline --batch-mode test
