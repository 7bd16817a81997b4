# Run `npm install` first.
checks:
  test: npm test
