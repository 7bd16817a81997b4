# shellcheck shell=bash
# For scripts that fetch Debian's packages without installing them. MIRROR and SECURITY_MIRROR
# replace this host's Debian sources.

source_labelled() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p | grep . || {
    echo "apt has no source labelled $1. Run apt-get update, or set MIRROR and SECURITY_MIRROR." >&2
    return 1
  }
}

# The lines of a sources.list for the suite $1, of the type $2 or else deb.
sources_for() {
  local signed='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' mirror security
  mirror=${MIRROR:-$(source_labelled Debian)} || return
  security=${SECURITY_MIRROR:-$(source_labelled Debian-Security)} || return
  echo "${2:-deb} $signed $mirror $1 main"
  echo "${2:-deb} $signed $security $1-security main"
}

# Sets `apt_options` for package lists of their own, in the folder $1, for the architecture $2, and
# fetches the lists. The sources come on standard input.
private_apt() {
  mkdir -p "$1/lists/partial"
  cat >"$1/sources.list"
  apt_options=(-qq -o "Dir::State=$1" -o Dir::State::status=/dev/null -o "Dir::Cache=$1"
    -o "Dir::Etc::SourceList=$1/sources.list" -o Dir::Etc::SourceParts=- -o APT::Sandbox::User=root
    -o "APT::Architecture=$2" -o "APT::Architectures=$2")
  apt-get "${apt_options[@]}" --error-on=any update
}

# Debian's name for what uname calls $1.
debian_architecture() {
  case $1 in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) echo "There is no static program for $1, only for x86_64 and aarch64." >&2 && return 1 ;;
  esac
}

# Unpacks the kernel that the package $4 of the suite $2 and the architecture $3 stands for, into the
# folder $5. $1 is for apt's files.
unpack_kernel() {
  local sources package
  sources=$(sources_for "$2")
  private_apt "$1" "$3" <<<"$sources"
  package=$(apt-cache "${apt_options[@]:1}" depends "$4" | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
  (cd "$1" && apt-get "${apt_options[@]}" download "$package")
  dpkg-deb -x "$1/${package}_"*.deb "$5"
}
