#!/bin/sh
# Prints the notices for the static programs that were built in $1, for the architectures that follow.
set -eu
export LC_ALL=C
libraries=${LIBRARIES:-$1/release/libraries}
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each file starts with a source package's name and version, and goes on with its licence.
for machine; do
  for notice in "$libraries/$machine/notices"/*; do cp "$notice" "$work/$(head -n 1 "$notice")"; done
done
# The compiler's own libraries, and one that is all headers.
for package in libstdc++-12-dev libcli11-dev; do
  # shellcheck disable=SC2016
  title=$(dpkg-query -W -f '${source:Package} ${source:Version}' "$package")
  { echo "$title" && cat "/usr/share/doc/$package/copyright"; } >"$work/$title"
done

cat <<TEXT
NOTICES FOR THE STATIC PROGRAMS OF VERIGATE $(ci/version.sh)

The programs contain parts of the libraries below, as Debian 12 packages them, with no change.
Their copyright notices and licences follow. Each library's complete source is at its address.

TEXT
for notice in "$work"/*; do
  read -r name version <"$notice"
  printf '  %-32s https://snapshot.debian.org/package/%s/%s/\n' "$name $version" "$name" \
    "$(echo "$version" | sed 's/:/%3A/; s/+/%2B/g')"
done
cat <<'TEXT'

OFFER OF SOURCE

glibc and libseccomp are under the GNU Lesser General Public License, version 2.1. You may modify
them, link the program with your versions, and reverse engineer it to debug those modifications.

For three years from the day on which you got a program from us, the verigate project will give you,
free of charge, the complete source of these libraries in the versions above, and all that is needed
to link the program again. Ask in the issue tracker of the repository that published the release.
That repository has verigate's own source under the release's tag, and its docs/releasing.md says how
to link it with a library of your own.
TEXT

heading() { printf '\n\n======== %s ========\n\n' "$1"; }
for notice in "$work"/*; do
  heading "${notice##*/}"
  tail -n +2 "$notice"
done
# Debian's notices refer to these, and do not repeat them.
grep -ohE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$work"/* | sort -u | while read -r licence; do
  [ ! -f "$licence" ] || { heading "$licence" && cat "$licence"; }
done
