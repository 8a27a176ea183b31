# shellcheck shell=bash
# Shared by the scripts in this folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${DAGCAST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/dagcast}

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so these packages, or their like, are assumed to be there: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  # One unreachable third-party source must not stop us; a missing package still fails below.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
  install_packages g++ cmake ninja-build ccache pkgconf libsimgrid-dev libboost-graph-dev libyaml-cpp-dev \
    libcli11-dev libfmt-dev nlohmann-json3-dev libpugixml-dev libglpk-dev libmetis-dev libmd-dev libcsv-dev python3-plotly \
    esbuild zlib1g-dev rapidjson-dev libgraphviz-dev libonnx-dev libprotobuf-dev protobuf-compiler libgtest-dev
}

# Warnings are errors in CI only, so that a newer compiler does not stop a user.
configure() {
  local generator=(-G Ninja) strict=OFF
  [[ -f $root/build/CMakeCache.txt ]] && generator=()
  [[ -n ${CI:-} ]] && strict=ON
  local name choices=()
  for name in DAGCAST_STARPU DAGCAST_STARPU_SOURCE DAGCAST_STARPU_PREFIX DAGCAST_STARPU_NATIVE_PREFIX; do
    [[ -v $name ]] && choices+=("-D$name=${!name}")
  done
  cmake -S "$root" -B "$root/build" "${generator[@]}" --log-level=WARNING -DDAGCAST_WARNINGS_AS_ERRORS=$strict \
    "${choices[@]}" >&2
}

build() {
  cmake --build "$root/build" --parallel "$(nproc)" --target "$@" >&2
}

# Prints the path of a pinned Python tool, which it installs in the cache on first use.
python_tool() {
  local name=$1 version=$2
  local environment=$cache/python/$name-$version
  if [[ ! -x $environment/bin/$name ]]; then
    install_packages python3-venv
    /usr/bin/python3 -m venv --clear "$environment"
    "$environment/bin/pip" install --quiet "$name==$version" >&2
  fi
  echo "$environment/bin/$name"
}
