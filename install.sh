#!/bin/sh
# Downloads a released verigate, checks its SHA-256 and installs it. See docs/install.md.
# The GitLab template holds a copy: after a change here, run ci/stamp.sh.

# A shell runs nothing of this block before it has read all of it, so a cut download does nothing.
{
  set -eu

  # A release fills these in.
  own_version=''
  own_releases=''
  own_checksums=''

  usage() {
    cat <<'END'
Usage: install.sh [OPTION]...
  --dir FOLDER     Where to install (default: /usr/local/bin for root, else ~/.local/bin)
  --version X.Y.Z  The version (default: the one that this script was released with)
  --releases URL   Where the releases are, such as a mirror (default: $VERIGATE_RELEASES)
  --sha256 HEX     The checksum that the program must have
  --source HEX     Install only a release whose SOURCE-SHA256 is this
Exit status: 0 installed, 1 refused or failed, 2 bad usage, 3 no such release is to be had.
END
  }

  # A mirror's address may hold a password.
  say() { printf 'verigate: %s\n' "$1" | sed 's|://[^/ ]*@|://|g' >&2; }
  refuse() { say "$1" && exit 1; }
  misused() { say "$1" && exit 2; }
  # Only after this may a caller build from source instead.
  unavailable() { say "$1" && exit 3; }
  has() { command -v "$1" >/dev/null 2>&1; }
  is_digest() { case $1 in *[!0-9a-f]*) false ;; *) [ ${#1} = 64 ] ;; esac }

  read_options() {
    folder='' version=$own_version releases=${VERIGATE_RELEASES:-$own_releases} pinned='' source=''
    while [ $# -gt 0 ]; do
      case $1 in
        -h | --help) usage && exit 0 ;;
        --*=*) option=${1%%=*} value=${1#*=} ;;
        *)
          option=$1 value=${2:-}
          [ $# = 1 ] || shift
          ;;
      esac
      shift
      case $option in
        --dir) folder=$value ;;
        --version) version=${value#v} ;;
        --releases) releases=$value ;;
        --sha256) pinned=$(printf %s "$value" | tr A-F a-f) ;;
        --source) source=$value ;;
        *) misused "There is no option '$option'. --help lists them." ;;
      esac
      case $value in
        '' | --*) misused "$option needs a value." ;;
        \~*) misused "The shell did not expand the ~ in $option. Write \$HOME instead." ;;
      esac
    done
    for value in "$pinned" "$source"; do
      [ -z "$value" ] || is_digest "$value" || misused "'$value' is no SHA-256, which has 64 hex digits."
    done
    case $version in
      '') misused "This copy of install.sh belongs to no release. Give it --version, such as 0.1.0." ;;
      [!0-9]* | *[!0-9A-Za-z.+-]*) misused "'$version' is no version. One looks like 0.1.0." ;;
    esac
    case $releases in
      '') misused "The address of the releases is not known. Give --releases, or set VERIGATE_RELEASES." ;;
      *[[:space:]]*) misused "The address of the releases must not have spaces." ;;
      https://?* | http://?* | file:///*) release=${releases%/}/download/v$version ;;
      *) misused "The address of the releases must start with https://, http:// or file:///." ;;
    esac
  }

  choose_program() {
    [ "$(uname -s)" = Linux ] ||
      refuse "It runs only on Linux, and this is $(uname -s). Use a Linux container or virtual machine: see docs/install.md in ${releases%/releases}."
    machine=$(uname -m)
    case $machine in
      x86_64 | amd64) machine=x86_64 ;;
      aarch64 | arm64) machine=aarch64 ;;
      *) unavailable "No release has a program for $machine. docs/install.md says how to build one." ;;
    esac
    name=verigate-$version-linux-$machine
    if [ -z "$pinned" ] && [ -n "$own_checksums" ] && [ "$version" = "$own_version" ]; then
      for entry in $own_checksums; do
        [ "${entry%=*}" != "$machine" ] || pinned=${entry#*=}
      done
      [ -n "$pinned" ] || unavailable "Release $version has no program for $machine. docs/install.md says how to build one."
    fi
  }

  with_curl() {
    case $1 in https:*) redirects='=https' ;; *) redirects='=http,https' ;; esac
    curl --fail --silent --show-error --globoff --location --proto-redir "$redirects" --retry 2 \
      --connect-timeout 20 --speed-limit 1 --speed-time 30 --output "$2" --url "$1"
  }

  with_wget() {
    # BusyBox's may lack the options for patience.
    if wget --version >/dev/null 2>&1; then wget -nv -T 30 -t 2 -O "$2" "$1"; else wget -q -O "$2" "$1"; fi
  }

  with_python3() {
    python3 -I -c 'import shutil, sys, urllib.request
with urllib.request.urlopen(sys.argv[1], timeout=30) as reply, open(sys.argv[2], "wb") as file:
    shutil.copyfileobj(reply, file)' "$1" "$2"
  }

  with_node() {
    node -e 'const [url, file] = process.argv.slice(1);
(async () => {
  const reply = await fetch(url);
  if (!reply.ok) throw Error("HTTP status " + reply.status);
  for await (const piece of reply.body) require("fs").appendFileSync(file, piece);
})().catch(error => { console.error(String(error.cause || error)); process.exit(1); })' "$1" "$2"
  }

  # Debian's and Ubuntu's base images have nothing else, and no certificates either. A checksum that
  # is known beforehand proves the file without them, but would not protect a password.
  with_apt() {
    certificates=${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}
    trust=CaInfo=$certificates
    if [ ! -s "$certificates" ] && [ -n "$pinned" ] && [ "${1#*@}" = "$1" ]; then trust=Verify-Peer=false; fi
    /usr/lib/apt/apt-helper -qq -o "Acquire::https::$trust" -o Acquire::Retries=0 download-file "$1" "$2" 2>"$2.log" ||
      { grep '^E: Failed' "$2.log" && false; }
  }

  choose_downloader() {
    for downloader in curl wget python3 node; do
      if has "$downloader"; then return; fi
    done
    downloader=apt
    has apt-get || unavailable "There is nothing to download with. Install curl or wget."
  }

  # Fetches the release's file $1 into the scratch folder, or sets $cause.
  download() {
    if "with_$downloader" "$release/$1" "$scratch/$1" </dev/null >"$scratch/log" 2>&1; then
      if [ -z "$pinned" ] && grep -q 'certificate validation not implemented' "$scratch/log"; then
        refuse "This wget cannot tell who the server is. Install curl, or give --sha256."
      fi
      : >>"$scratch/$1"
    else
      # curl and wget go on with advice after the cause.
      cause=$({ grep -e '^curl:' -e '^ERROR' "$scratch/log" || cat "$scratch/log"; } | tail -n 1)
      cause="$release/$1 could not be fetched ($cause)"
      return 1
    fi
  }

  fetch_program() {
    if [ -n "$source" ]; then
      download SOURCE-SHA256 || unavailable "No release $version was found: $cause."
      [ "$(cat "$scratch/SOURCE-SHA256")" = "$source" ] || unavailable "Release $version was built from other source."
    fi
    if ! download "$name"; then
      [ ! -s "$scratch/$name" ] || refuse "The download broke off: $cause. Nothing was installed. Try again."
      unavailable "$cause. Check the version, the address, the network and that ca-certificates is installed."
    fi
    expected=$pinned
    if [ -z "$expected" ]; then
      download SHA256SUMS || refuse "There is no checksum: $cause. Nothing was installed. Try again, or give --sha256."
      while read -r sum file || [ -n "$sum" ]; do
        [ "${file#\*}" != "$name" ] || expected=$expected$sum
      done <"$scratch/SHA256SUMS"
      is_digest "$expected" ||
        refuse "There is no checksum for $name in $release/SHA256SUMS, or more than one. Nothing was installed. Mend that file, or give --sha256."
    fi
    actual=$(sha256sum <"$scratch/$name")
    [ "${actual%% *}" = "$expected" ] ||
      refuse "$release/$name has the wrong checksum: ${actual%% *}, not $expected. Nothing was installed. Try again; if it stays so, the file was damaged or replaced."
  }

  prepare_folder() {
    if [ -z "$folder" ] && [ "$(id -u)" = 0 ]; then folder=/usr/local/bin; fi
    [ -n "$folder${HOME:-}" ] || misused "HOME is not set. Name a folder with --dir."
    folder=${folder:-$HOME/.local/bin}
    case $folder in /*) ;; *) folder=$PWD/$folder ;; esac
    [ ! -d "$folder/verigate" ] || refuse "$folder/verigate is a folder. Move it, or name another with --dir."
    # Beside the program's place, so that one rename installs it.
    { mkdir -p "$folder" && scratch=$(mktemp -d "$folder/.verigate.XXXXXX"); } 2>/dev/null ||
      refuse "$folder cannot be written to. Name another folder with --dir."
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 1' HUP INT TERM
    folder=$(cd "$folder" && pwd)
  }

  read_options "$@"
  choose_program
  has sha256sum || refuse "There is no sha256sum to check the download with. Install coreutils."
  choose_downloader
  prepare_folder
  fetch_program

  chmod 755 "$scratch/$name"
  answer=$("$scratch/$name" --version </dev/null 2>&1) ||
    refuse "The program does not start ($answer). Nothing was installed. If $folder is mounted noexec, name another with --dir."
  [ "$answer" = "verigate $version" ] || refuse "$release/$name calls itself '$answer'. Nothing was installed. Check the address."
  mv -f "$scratch/$name" "$folder/verigate"
  printf 'Installed verigate %s as %s\n' "$version" "$folder/verigate"

  case :$PATH: in
    *:"$folder":* | *:"$folder/":*)
      first=$(command -v verigate)
      [ "$(readlink -f "$first")" = "$(readlink -f "$folder/verigate")" ] ||
        say "$first comes before it on PATH. Remove that one to use this one."
      ;;
    *) say "$folder is not on PATH. Add it in your shell's profile, or call the program by its full path." ;;
  esac
}
