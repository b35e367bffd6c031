# Fuzzes the readers of files with libFuzzer, under ASan and UBSan.

# fuzz [SECONDS]: without SECONDS for each reader, a short run that repeats exactly.
fuzz() {
  need_toolchain
  need_environment fuzz clang=22.1.0 compiler-rt=22.1.0
  local build=$state/build/fuzz
  make_once "$build" "$gstreamer_key" quietly env CC="$environments/fuzz/bin/clang" \
    meson setup "$build" "$root" -Dtests=true -Db_sanitize=address,undefined -Db_lundef=false \
    -Dc_args=-fsanitize=fuzzer-no-link
  compile tests/fuzz/fuzz
  exec "$root/tests/fuzz/run.sh" "$build/tests/fuzz/fuzz" "$@"
}
