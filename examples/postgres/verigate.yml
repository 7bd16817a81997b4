# Tests against a real PostgreSQL and a real Redis. Each check gets fresh ones, in its own sandbox.
env:
  PGHOST: 127.0.0.1
  PGPORT: 5439
  PGUSER: postgres

services:
  db:
    run: |
      PATH=$PATH:$(echo /usr/lib/postgresql/*/bin | tr ' ' :)
      initdb --no-sync --auth=trust --username=postgres --pgdata="$TMPDIR/db"
      exec postgres -D "$TMPDIR/db" -k "$TMPDIR" -c fsync=off -c dynamic_shared_memory_type=mmap
    ready: pg_isready
    non-root: true  # PostgreSQL refuses root.
  cache:
    run: [redis-server, --port, '6389', --save, '']
    ready: 6389

checks:
  schema:
    run: psql --set ON_ERROR_STOP=1 --file schema.sql --file schema_test.sql
    services: [db]
  report:
    run: ./report_test.sh
    services: [db, cache]
