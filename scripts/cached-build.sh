# shellcheck shell=bash
# For the scripts that build a library from Debian's source package, once, into a cache outside the checkout.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# pip and the fuzzer name compilers of their own, and can share these builds.
export CC=gcc CXX=g++

# Prints where the cache keeps a library, given its name and all that its build depends on.
cached_prefix() {
  echo "$cache/$1/$({ echo "${@:2}" && g++ -dumpmachine && g++ -dumpversion; } | sha256sum | cut -c1-16)"
}

# Unpacks a tarball of one of Debian's source packages into ./source. The mirrors are the machine's own; the source
# list and all of apt's state are private.
unpack_debian_source() {
  local suite=$1 tarball=$2 sha256=$3 mirror
  local private=(-qq -o "Dir::Etc::sourcelist=$PWD/sources.list" -o "Dir::Etc::sourceparts=$PWD/none"
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id -un)")
  mkdir -p none lists/partial cache source
  for mirror in $(apt-get update --print-uris | sed -nE "s|^'(.*)/dists/[a-z]+/InRelease'.*|\1|p" | awk '!seen[$0]++'); do
    # Another release may lack the suite's key. The hash below vouches for the file.
    echo "deb-src [trusted=yes] $mirror $suite main" >sources.list
    if apt-get "${private[@]}" update && apt-get "${private[@]}" source --download-only "${tarball%%_*}/$suite" &&
      [[ -f $tarball ]]; then
      sha256sum --check <<<"$sha256  $tarball"
      tar -xf "$tarball" -C source --strip-components=1
      return
    fi
  done
  echo "None of apt's mirrors has $tarball in Debian's suite $suite."
  return 1
}

# Runs a command in an empty folder, unless it has filled the target folder already. The advice follows a failure.
build_once() (
  local name=$1 target=$2 command=$3 advice=${4:-} work status
  mkdir -p "${target%/*}"
  exec 9>"$target.lock"
  flock 9
  [[ -e $target/complete ]] && return
  echo "Building $name into $target; this takes a few minutes, once." >&2
  work=$(mktemp -d)
  # As the operand of `||`, the command would go on after a failed step.
  set +e
  (
    set -e
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    "$command"
  ) >"$target.log" 2>&1
  status=$?
  set -e
  if ((status != 0)); then
    tail -n 30 "$target.log" >&2
    echo "$name did not build; see $target.log. $advice" >&2
    return "$status"
  fi
  touch "$target/complete"
)
