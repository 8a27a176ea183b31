# shellcheck shell=bash
# Shared by the scripts in this folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_folder=${DAGCAST_BUILD:-$root/build}
# In one spelling, since an install looks for this path in the libraries that were built there.
cache=$(realpath -ms "${DAGCAST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/dagcast}")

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
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=600 "${missing[@]}" >&2
}

install_build_packages() {
  install_packages g++ cmake ninja-build ccache pkgconf python3 xz-utils libboost-dev libyaml-cpp-dev \
    libcli11-dev libfmt-dev nlohmann-json3-dev libpugixml-dev libglpk-dev libmetis-dev libmd-dev libcsv-dev python3-plotly \
    esbuild zlib1g-dev rapidjson-dev libonnx-dev libprotobuf-dev protobuf-compiler libgtest-dev
}

# For the starpu and native engines, and the Python package.
install_further_packages() {
  install_packages autoconf automake libtool make libhwloc-dev libopenblas-pthread-dev libdnnl-dev python3-dev
}

# Warnings are errors in CI only, so that a newer compiler does not stop a user.
strictness() {
  if [[ -n ${CI:-} ]]; then echo ON; else echo OFF; fi
}

configure() {
  local generator=(-G Ninja)
  [[ -f $build_folder/CMakeCache.txt ]] && generator=()
  local name choices=()
  for name in DAGCAST_STARPU DAGCAST_STARPU_SOURCE DAGCAST_STARPU_PREFIX DAGCAST_STARPU_NATIVE_PREFIX \
    DAGCAST_SANITIZE DAGCAST_FUZZ; do
    [[ -v $name ]] && choices+=("-D$name=${!name}")
  done
  cmake -S "$root" -B "$build_folder" "${generator[@]}" --log-level=WARNING -DDAGCAST_WARNINGS_AS_ERRORS="$(strictness)" \
    "${choices[@]}" >&2
}

build() {
  cmake --build "$build_folder" --parallel "$(nproc)" --target "$@" >&2
}

# Prints the folder of a Python environment with these packages, which it makes in the cache on first use.
python_environment() {
  local name=$1 environment
  shift
  environment=$cache/python/$name-$(sha256sum <<<"$*" | cut -c1-8)
  if [[ ! -e $environment/complete ]]; then
    install_packages python3-venv
    /usr/bin/python3 -m venv --clear "$environment"
    "$environment/bin/pip" install --quiet "$@" >&2
    touch "$environment/complete"
  fi
  echo "$environment"
}

pytorch_environment() {
  python_environment torch torch==2.16.0 torchvision==0.29.2 transformers==5.27.1 pandas cloudpickle pytest pyyaml scipy matplotlib
}
