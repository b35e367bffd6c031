# Checks and formats the source, with pinned tools so that every machine agrees.

need_linters() {
  need_toolchain lint
  # clang brings the compiler's own headers, which clang-tidy reads.
  need_environment lint clang{,-format,-tools}=22.1.0 shellcheck=0.11.0
  linters=$environments/lint/bin
  cd "$root" || exit
}

# on_sources PATHSPEC... -- CMD...: runs CMD on the matching files, if any, that git does not ignore.
on_sources() {
  local file pathspecs=()
  while [[ $1 != -- ]]; do
    pathspecs+=("$1")
    shift
  done
  git ls-files -z --cached --others --exclude-standard -- "${pathspecs[@]}" |
    while IFS= read -rd '' file; do
      [[ ! -f $file ]] || printf '%s\0' "$file"
    done | xargs -0 --no-run-if-empty "${@:2}"
}

clang_format() {
  on_sources '*.c' '*.h' '*.hip' -- "$linters/clang-format" "$@"
}

format_sources() {
  need_linters
  clang_format -i
  ruff check --quiet --select I --fix-only
  ruff format --quiet
}

# Takes the files of the build, each with the first of its commands only.
clang_tidy() {
  local database=$build/tidy
  mkdir -p "$database"
  python3 "$root/tools/list_units.py" "$build/compile_commands.json" "$database/compile_commands.json" |
    xargs -0 --no-run-if-empty -n 1 -P "$(nproc)" "$linters/clang-tidy" --quiet -p "$database"
}

# check NAME CMD...
check() {
  say "$1"
  "${@:2}" || failed_checks+=("$1")
}

lint_sources() {
  local failed_checks=()
  need_linters
  need_python_packages demo
  configure
  compile # clang-tidy reads generated headers
  check clang-format clang_format --dry-run --Werror
  check "ruff check" ruff check --quiet
  check "ruff format" ruff format --quiet --diff
  check mypy on_sources '*.py' ':!tests' -- mypy --strict --no-error-summary
  check shellcheck on_sources dev .ci/run '*.sh' ':!tools' -- "$linters/shellcheck" --external-sources --check-sourced
  check clang-tidy clang_tidy
  ((${#failed_checks[@]} == 0)) || die "failed: ${failed_checks[*]} (./dev format mends the layout)"
}
