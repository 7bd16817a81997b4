# Run `pnpm install` first.
checks:
  lockfile: pnpm install --offline --frozen-lockfile
  version: pnpm run check-version
  test: pnpm test
