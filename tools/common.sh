# Folders, messages, and set-up steps that run once.

state=$root/.dev

say() {
  printf 'dev: %s\n' "$*" >&2
}

die() {
  say "$@"
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# digest: a short name for the text on stdin.
digest() {
  cksum | cut -d ' ' -f 1
}

# locked FILE CMD...: runs CMD in a subshell once no other ./dev holds the lock FILE.
locked() {
  has flock || die "flock was not found: install util-linux"
  mkdir -p "${1%/*}"
  (
    if ! flock --nonblock 9; then
      say "waiting for another ./dev"
      flock 9
    fi
    "${@:2}"
  ) 9>"$1"
}

# is_made FOLDER KEY
is_made() {
  [[ -f $1/.made && $(<"$1/.made") == "$1 $2" ]]
}

# make_once FOLDER KEY CMD...: has CMD make FOLDER afresh, unless it was finished, at this path, from
# the same KEY. CMD gets neither stdin nor stdout, which belong to the user's command.
make_once() {
  is_made "$1" "$2" || locked "${1%/*}/.lock" remake "$@" </dev/null >&2
}

remake() {
  if ! is_made "$1" "$2"; then
    rm -f "$1/.made"
    rm -rf "$1"
    "${@:3}"
    mkdir -p "$1"
    printf '%s\n' "$1 $2" >"$1/.made"
  fi
}

# prepend VARIABLE ITEM: puts ITEM first on a list that colons divide.
prepend() {
  export "$1=$2${!1:+:${!1}}"
}
