# shellcheck shell=sh
# Starts each example in a scratch repository with three checks. verigate must be on PATH.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_STATE_HOME="$scratch/state"
export GIT_AUTHOR_NAME=Example GIT_AUTHOR_EMAIL=example@example.org
export GIT_COMMITTER_NAME=Example GIT_COMMITTER_EMAIL=example@example.org
unset VERIGATE_KEY

git init -q -b main "$scratch/laptop"
cd "$scratch/laptop"
printf 'pear\napple\n' >fruit.txt
echo build/ >.gitignore
cat >verigate.yml <<'MATRIX'
checks:
  build: mkdir -p build && sort fruit.txt > build/sorted
  lint: "! grep -n ' $' fruit.txt"
  test: {run: head -1 build/sorted | grep -x apple, needs: [build]}
MATRIX
git add -A
git commit -qm 'Add fruit'

# For a command that must end with status 1.
fails() {
  status=0
  "$@" || status=$?
  [ "$status" = 1 ]
}
