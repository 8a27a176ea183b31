# shellcheck shell=bash
# For the scripts that try something in a bare Debian made by debootstrap. They need root.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Makes FOLDER/bare, once, and sets `folder`. The arguments are 12|13, a folder for the systems, and perhaps a mirror.
make_bare_system() {
  local -A suites=([12]=bookworm [13]=trixie)
  local suite=${suites[${1:-none}]:?name the release: 12 or 13}
  folder=$(realpath -m "${2:?name a folder for the systems}")/$suite
  [[ -e $folder/bare.done ]] && return
  install_packages debootstrap
  mkdir -p "$folder"
  debootstrap --variant=minbase "$suite" "$folder/bare" "${@:3}" >"$folder/debootstrap.log"
  echo "127.0.0.1 localhost $(uname -n)" >"$folder/bare/etc/hosts"
  # Packages must not start their servers.
  printf '#!/bin/sh\nexit 101\n' >"$folder/bare/usr/sbin/policy-rc.d"
  chmod +x "$folder/bare/usr/sbin/policy-rc.d"
  # pip must trust what it trusts on this network.
  if [[ -d /usr/local/share/ca-certificates ]]; then cp -r --parents /usr/local/share/ca-certificates "$folder/bare"; fi
  touch "$folder/bare.done"
}

# Replaces FOLDER/NAME with a copy of the bare system.
copy_bare_system() {
  rm -rf --one-file-system "${folder:?}/$1"
  cp -a "$folder/bare" "$folder/$1"
}

# Runs a command in the system of that name. The mounts and the processes are private to it, so none outlives it.
inside() {
  local system=$folder/$1 command=$2
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child --mount-proc="$system/proc" sh -ec '
    mount --rbind /dev "$1/dev" && mount --rbind /sys "$1/sys"
    exec chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin CI=true DEBIAN_FRONTEND=noninteractive \
      bash -euxc "$2"' - "$system" "$command"
}
