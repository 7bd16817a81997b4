#!/bin/sh
# Installs the missing Debian packages of each group named. Elsewhere it lists them.
set -eu

unless() { command -v "$1" >/dev/null || echo "$2"; }

packages_of() {
  case $1 in
    build) echo g++ make cmake ninja-build pkg-config libcli11-dev libgit2-dev libpoco-dev \
      libre2-dev libseccomp-dev libssl-dev libyaml-cpp-dev ;;
    demo) echo git ;;
    test) echo libgtest-dev libgmock-dev librapidcheck-dev libxml2-utils openssl bubblewrap \
      curl iproute2 python3-jsonschema python3-yaml postgresql redis-server ;;
    # Those that are often installed by other means are left alone if they are on PATH.
    toolchains) echo ccache git-lfs python3-pytest python3-venv junit4 libsurefire-java \
      bats clang-format-19 meson ruby rake ruby-bundler ruby-minitest \
      libmaven-compiler-plugin-java libmaven-resources-plugin-java "$(unless go golang-go)" \
      "$(unless cargo cargo)" "$(unless npm npm)" "$(unless mvn maven)" \
      "$(unless javac default-jdk-headless)" ;;
    package) echo debian-archive-keyring dpkg-dev file ;;
    clients) echo busybox debootstrap groff-base mmdebstrap pre-commit python3-junitparser rsync zsh ;;
    hosts) echo debian-archive-keyring e2fsprogs mmdebstrap patchelf qemu-system-arm qemu-system-x86 ;;
    bench) echo hyperfine linux-source pre-commit time xz-utils "$(unless npm npm)" ;;
    fuzz) echo clang-19 libclang-rt-19-dev ;;
    cross) echo "$(unless aarch64-linux-gnu-g++ g++-aarch64-linux-gnu)" \
      "$(unless x86_64-linux-gnu-g++ g++-x86-64-linux-gnu)" ;;
    verify) echo ccache ;;
    format) echo clang-format-19 ;;
    # Earlier versions also analyse the standard library's headers, at six times the cost.
    lint) echo clang-22 clang-tidy-22 shellcheck ;;
    *) echo "setup: there is no group '$1'" >&2 && exit 2 ;;
  esac
}

wanted=
for group in "$@"; do wanted="$wanted $(packages_of "$group")"; done

if ! command -v apt-get >/dev/null; then
  echo "This system has no apt-get. It needs its equivalents of these Debian packages:$wanted"
  exit 0
fi

set --
for package in $wanted; do
  dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
    set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

as_root=
if [ "$(id -u)" != 0 ]; then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing. As root, run: apt-get install $*" >&2
    exit 1
  fi
  as_root=sudo
fi

echo "Installing: $*"
# One broken third-party source should not stop an installation that does not need it.
$as_root apt-get update -qq || echo "setup: some package lists could not be updated" >&2
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
  -o DPkg::Lock::Timeout=300 "$@" >/dev/null
