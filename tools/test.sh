# Runs the tests, plainly or under sanitizers.

# run_tests [--sanitize=LIST] [MESON TEST ARGUMENT...]
run_tests() {
  local argument sanitizers='' arguments=()
  for argument; do
    case $argument in
      --sanitize=address,undefined | --sanitize=address | --sanitize=undefined | --sanitize=thread)
        sanitizers=${argument#*=}
        ;;
      --sanitize*) die "use --sanitize=address,undefined or --sanitize=thread" ;;
      *) arguments+=("$argument") ;;
    esac
  done
  need_toolchain test
  need_kernel_compilers
  need_servers
  configure "$sanitizers"
  # Another command may have configured it before the tests' packages were there.
  make_once "$build/test-packages" "$(digest <"$root/tools/requirements/test.txt")" \
    locked "$build/.ninja.lock" quietly meson setup --reconfigure "$build" "$root"
  compile all meson-test-prereq
  use_real_hardware
  [[ ! $sanitizers ]] || use_sanitizers "$sanitizers"
  locked "$build/.test.lock" test_and_count "${arguments[@]}"
}

# Last on the path, so that they hide nothing. A Mosquitto package puts the broker in sbin.
need_servers() {
  need_environment servers mediamtx=1.17.1
  PATH+=:$environments/servers/bin:$(pkg-config --variable=prefix libmosquitto)/sbin
}

use_sanitizers() {
  # verify_asan_link_order: the plugin is also loaded by programs that were built without ASan.
  # protect_shadow_gap: NVIDIA's driver maps memory there.
  # intercept_tls_get_addr: it misjudges the storage of libraries loaded late, which crashes LSan.
  prepend ASAN_OPTIONS abort_on_error=1:verify_asan_link_order=0:protect_shadow_gap=0
  prepend ASAN_OPTIONS intercept_tls_get_addr=0
  prepend UBSAN_OPTIONS halt_on_error=1:abort_on_error=1:print_stacktrace=1
  prepend TSAN_OPTIONS halt_on_error=1:second_deadlock_stack=1
  # GStreamer's plugin scanner is such a program, and TSan cannot be loaded late at all.
  [[ $1 != thread ]] || export GST_REGISTRY_FORK=no
}

test_and_count() {
  local log=$build/meson-logs/testlog.json status=0 launcher=()
  # Older sanitizer runtimes fail at random under the address randomisation of newer kernels.
  if [[ ${ASAN_OPTIONS:-} ]] && setarch --addr-no-randomize true 2>/dev/null; then
    launcher=(setarch --addr-no-randomize)
  fi
  rm -f "$log"
  "${launcher[@]}" meson test -C "$build" --no-rebuild --print-errorlogs "$@" 9>&- || status=$?
  [[ ! -f $log ]] || python3 "$root/tools/count_tests.py" "$log" || status=1
  return $status
}
