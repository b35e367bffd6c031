# Environments of conda-forge packages.

# Conda writes its prefix unquoted into scripts and pkg-config files, so a checkout whose path would
# need quoting keeps its environments in the user's cache.
plain_path='^[[:alnum:]/._+@-]+$'
environments=$state/env
if [[ ! $environments =~ $plain_path ]]; then
  environments=${XDG_CACHE_HOME:-$HOME/.cache}/gst-hipvision/$(digest <<<"$root")
fi

# Prints the program that makes environments, or nothing.
find_conda() {
  local program
  for program in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    command -v "$program" && break
  done || true
}

# conda_forge create|install PREFIX ARGUMENT...
conda_forge() {
  local conda
  conda=$(find_conda)
  [[ $conda ]] || die "install micromamba (https://mamba.readthedocs.io), mamba or conda to get: ${*:3}"
  [[ $2 =~ $plain_path ]] || die "conda cannot work in $2: set XDG_CACHE_HOME to a path without spaces"
  local quiet=(--quiet)
  [[ ! -t 2 ]] || quiet=()
  "$conda" "$1" --yes "${quiet[@]}" --override-channels --channel conda-forge --prefix "${@:2}"
}

# need_environment NAME PACKAGE...: makes $environments/NAME.
need_environment() {
  make_once "$environments/$1" "${*:2}" create_environment "$@"
}

create_environment() {
  say "installing the $1 environment from conda-forge (once; this can take a few minutes)"
  conda_forge create "$environments/$1" "${@:2}"
}
