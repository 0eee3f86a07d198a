# shellcheck shell=bash
# Functions that install pinned conda-forge packages under the ignored .tools folder. To be sourced.

# The real path, as conda writes it into the files that it installs.
tools_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && mkdir -p .tools && cd -P .tools && pwd)

# What `install_environment` returns when there is nothing to install with.
no_installer=3

# install_environment NAME PACKAGE...: makes .tools/NAME hold the packages, unless it already does.
install_environment() {
  local prefix=${tools_dir:?}/${1:?} installer
  shift
  # The stamp is written last and holds the path, so an interrupted, repinned or moved environment is made anew.
  local stamp=$prefix/.installed wanted="$prefix $*"
  if [[ -f $stamp && $(<"$stamp") == "$wanted" ]]; then
    return 0
  fi
  for installer in micromamba mamba conda; do
    if command -v "$installer" >/dev/null; then
      echo "Installing $* into $prefix" >&2
      rm -rf "$prefix"
      "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 ||
        return 1
      echo "$wanted" >"$stamp"
      return 0
    fi
  done
  echo "Cannot install $*: none of micromamba, mamba and conda is on PATH." >&2
  return "$no_installer"
}
