#!/bin/sh
# Prints a part of the Dockerfile's last stage, with continued lines joined:
#   base      the image that it starts from
#   online    the commands of its RUN lines, which need the network
#   offline   all else, as a Dockerfile whose context stands for the earlier stage
set -eu
stage=$(sed -e '/^#/d' -e ':more' -e '/\\$/{N;s/\\\n//;b more}' "$(dirname "$0")/../../Dockerfile" |
  tac | sed '/^FROM /q' | tac)
if printf '%s\n' "$stage" | sed -e 1d -e '/^RUN /!{s/.*/x/;b}' -e 's/.*/run/' | tr -d '\n' | grep -q xrun; then
  echo "test-hosts: the lab cannot follow a RUN that comes after another kind of line" >&2
  exit 1
fi
case $1 in
  base) printf '%s\n' "$stage" | sed -n 's/^FROM //p' ;;
  online) printf '%s\n' "$stage" | sed -n 's/^RUN //p' ;;
  offline) printf '%s\n' "$stage" | sed -e '/^RUN /d' -e 's/^COPY --from=[^ ]* /COPY /' ;;
  *) exit 2 ;;
esac
