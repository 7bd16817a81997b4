#!/bin/sh
# The schema loads again, because this check's database is not the first check's.
set -eu
psql --quiet --set ON_ERROR_STOP=1 --file schema.sql
redis-cli -p 6389 set total "$(psql --tuples-only --no-align --command 'SELECT sum(balance) FROM accounts')"
[ "$(redis-cli -p 6389 get total)" = 100 ]
