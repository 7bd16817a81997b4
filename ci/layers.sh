#!/bin/sh
# Fails on an include that points up the stack. Run it from the root of the source.
set -eu

# Each folder, from the top, with the others that it may include. "below" is every later row.
layers='
runner/cli          below
runner/commands     below
runner/report       below
runner/gate         below
runner/reuse        below
runner/check        below
runner/isolation    below
runner/clean        below
runner/project      runner/fingerprint runner/git runner/store runner/base matrix sandbox receipts
runner/workspace    below
runner/fingerprint  runner/git runner/store runner/base matrix sandbox receipts
runner/output       runner/redaction runner/base matrix sandbox receipts
runner/redaction    runner/base matrix sandbox receipts
runner/git          runner/base matrix sandbox receipts
runner/store        runner/base matrix sandbox receipts
runner/base         matrix sandbox receipts
matrix
sandbox
receipts'

find matrix sandbox receipts runner -type f ! -name CMakeLists.txt ! -name '*.cmake' \
  -exec awk -v table="$(echo "$layers" | tr '\n' ';')" '
  function layer_of(path, parts) {
    split(path, parts, "/")
    return parts[1] == "runner" ? parts[1] "/" parts[2] : parts[1]
  }
  function fail(message) {
    print FILENAME ":" FNR ": " message "; see ci/layers.sh"
    status = 1
  }
  BEGIN {
    rows = split(table, row, ";")
    for (i = 1; i <= rows; i++) {
      count = split(row[i], word, " ")
      if (count > 0) rank[word[1]] = i
      for (j = 2; j <= count; j++) allowed[word[1], word[j]] = 1
    }
  }
  FNR == 1 {
    from = layer_of(FILENAME)
    if (!(from in rank)) fail("this file is in no layer")
  }
  (from in rank) && /^[ \t]*#[ \t]*include[ \t]*("|<(\.|(matrix|sandbox|receipts|runner|tests)\/))/ {
    split($0, part, /["<>]/)
    to = layer_of(part[2])
    if (part[2] ~ /\.\./ || !(to in rank))
      fail(part[2] " is not a path from the root into a layer")
    else if (to != from && !((from, to) in allowed) && !((from, "below") in allowed && rank[to] > rank[from]))
      fail(from " may not include " to)
  }
  END { exit status }' {} +
