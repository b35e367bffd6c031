# Builds the project, and points GStreamer at the result.

# need_toolchain [PYTHON GROUP...]
need_toolchain() {
  local group
  need_compiler
  need_gstreamer
  need_python
  for group; do
    need_python_packages "$group"
  done
}

# configure [SANITIZERS]: sets build to a configured build folder.
configure() {
  local sanitizers=${1:-} options=(-Dtests=true -Dwerror=true)
  build=$state/build/default
  if [[ $sanitizers ]]; then
    build=$state/build/${sanitizers//,/-}
    options+=("-Db_sanitize=$sanitizers" -Db_lundef=false)
  fi
  make_once "$build" "$gstreamer_key ${CC:-} ${options[*]}" \
    quietly meson setup "$build" "$root" "${options[@]}"
}

# compile [TARGET...]
compile() {
  locked "$build/.ninja.lock" run_ninja "$@" </dev/null >&2
}

run_ninja() {
  if [[ $(ninja -C "$build" -n "$@" 2>&1) != *"no work to do"* ]]; then
    say "building"
    quietly ninja -C "$build" "$@"
  fi
}

# quietly CMD...: shows CMD's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    printf '%s\n' "$output"
    die "$1 failed"
  }
}

compile_plugin() {
  compile elements/libgsthipvision.so
}

use_plugin() {
  prepend PYTHONPATH "$build/python"
  prepend GI_TYPELIB_PATH "$build/api"
  unset GST_REGISTRY_1_0
  if [[ ${GST_PLUGIN_PATH_1_0:-} ]]; then
    prepend GST_PLUGIN_PATH_1_0 "$build/elements"
  fi
  prepend GST_PLUGIN_PATH "$build/elements"
  # A registry remembers which GPU elements had a device, so each library path gets its own.
  GST_REGISTRY=$build/registry-$(digest <<<"${LD_LIBRARY_PATH:-}").bin
  export GST_REGISTRY
}

use_real_hardware() {
  choose_onnxruntime
  need_gpu_runtimes
  use_plugin
}

# libgsthip asks for the names of ROCm 7 first, and no conda environment here has those, so the
# run paths of conda's libraries cannot put a real runtime before the simulator.
use_simulator() {
  local simulator=tests/simulator libraries
  mapfile -t libraries < <(ninja -C "$build" -t targets all | cut -d : -f 1 |
    grep -E "^$simulator/[^/]+\.so[.0-9]*$")
  ((${#libraries[@]})) || die "$simulator builds no library"
  compile "${libraries[@]}"
  prepend LD_LIBRARY_PATH "$build/$simulator"
  export GST_HIPVISION_ONNXRUNTIME=$build/$simulator/libonnxruntime-standin.so
  use_plugin
}
