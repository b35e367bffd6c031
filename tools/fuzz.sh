# Fuzzes the readers of files with libFuzzer, under ASan and UBSan.

# fuzz [SECONDS]: for that long on each kind of file; by default, a short run from a fixed seed.
fuzz() {
  local limits=(-seed=1 -runs=10000)
  (($# == 0)) || limits=("-max_total_time=$1")
  need_toolchain
  configure
  compile_plugin
  use_plugin
  build=$state/build/fuzz
  need_environment fuzz clang=22.1.0 compiler-rt=22.1.0
  make_once "$build" "$gstreamer_key" quietly env CC="$environments/fuzz/bin/clang" \
    meson setup "$build" "$root" -Dtests=true -Db_sanitize=address,undefined -Db_lundef=false \
    -Dc_args=-fsanitize=fuzzer-no-link
  compile tests/fuzz/{readers,cameras}
  use_sanitizers address,undefined
  fuzz_readers "$build/tests/fuzz" "${limits[@]}"
}

# fuzz_readers FOLDER OPTION...: an input that fails is left in FOLDER.
fuzz_readers() (
  # Each input is written as a file, which on a disk would take most of the time.
  scratch=$(mktemp -d -p /dev/shm)
  trap 'rm -rf "$scratch"' EXIT
  for file in labels.txt m.modelinfo config.json preprocessor_config.json m.onnx mask.png \
    location cameras.ini; do
    [[ $file == cameras.ini ]] && program=cameras || program=readers
    say "fuzzing $file"
    mkdir -p "$scratch/$file/corpus"
    quietly env --chdir="$scratch/$file" HV_FUZZ=$file "$1/$program" -timeout=10 -verbosity=0 \
      -artifact_prefix="$1/$file-" "${@:2}" corpus
  done
)
