# Fuzzes the readers of files with libFuzzer, under ASan and UBSan.

# fuzz [SECONDS]: for that long on each kind of file; by default, a short run from a fixed seed.
fuzz() {
  local build=$state/build/fuzz limits=(-seed=1 -runs=10000)
  (($# == 0)) || limits=("-max_total_time=$1")
  need_toolchain
  need_environment fuzz clang=22.1.0 compiler-rt=22.1.0
  make_once "$build" "$gstreamer_key" quietly env CC="$environments/fuzz/bin/clang" \
    meson setup "$build" "$root" -Dtests=true -Db_sanitize=address,undefined -Db_lundef=false \
    -Dc_args=-fsanitize=fuzzer-no-link
  compile tests/fuzz/fuzz
  use_sanitizers address,undefined
  fuzz_readers "$build/tests/fuzz" "${limits[@]}"
}

# fuzz_readers FOLDER OPTION...: an input that fails stays in FOLDER.
fuzz_readers() {
  local file
  for file in labels.txt m.modelinfo config.json preprocessor_config.json m.onnx; do
    say "fuzzing $file"
    rm -rf "${1:?}/$file"
    mkdir -p "$1/$file/corpus"
    quietly env --chdir="$1/$file" HV_FUZZ=$file "$1/fuzz" -timeout=10 -verbosity=0 \
      -artifact_prefix="$1/$file-" "${@:2}" corpus
  done
}
