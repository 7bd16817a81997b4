checks:
  test: cargo test --offline
