# Chooses the compiler and the GStreamer to build with: the system's, or else conda-forge's.

gstreamer_version=1.28.3

need_compiler() {
  if [[ ! ${CC:-} ]] && ! has cc; then
    need_environment compiler c-compiler
    prepend PATH "$environments/compiler/bin"
  fi
}

# Sets gstreamer_key, which changes when whatever was built on GStreamer must be built again.
need_gstreamer() {
  local prefix=$environments/gstreamer packages
  mapfile -t packages < <(sed -n '/^dependencies:/,$s/^ *- //p' "$root/environment.yml")
  gstreamer_key=${packages[*]}
  if is_made "$prefix" "$gstreamer_key" || ! use_system_gstreamer; then
    make_once "$prefix" "$gstreamer_key" create_gstreamer "${packages[@]}"
    use_conda_gstreamer "$prefix"
  fi
}

use_system_gstreamer() {
  pkg-config --atleast-version=$gstreamer_version gstreamer-1.0 2>/dev/null && has python3 || return
  local key
  key="$(pkg-config --modversion gstreamer-1.0) $(pkg-config --variable=prefix gstreamer-1.0)"
  key+=" $(python3 -c 'import sys; print(sys.base_prefix, sys.version)')"
  if ! is_made "$state/system" "$key"; then
    check_system_gstreamer </dev/null >&2 || return
    make_once "$state/system" "$key" say "using the system's GStreamer"
  fi
  gstreamer_key=$key
}

# meson.build knows which libraries the build needs, so it is asked.
check_system_gstreamer() {
  local scratch element lacks=()
  scratch=$(mktemp -d)
  if ! has meson; then
    lacks+=(meson)
  elif ! meson setup "$scratch/build" "$root" -Dtests=true -Dpython=enabled \
    -Dintrospection=enabled >"$scratch/log" 2>&1; then
    lacks+=("a build dependency ($(grep -m 1 ERROR "$scratch/log"))")
  fi
  rm -rf "$scratch"
  for element in uridecodebin videoconvert pngdec jpegdec qtdemux h264parse appsink rtspsrc; do
    gst-inspect-1.0 --exists $element 2>/dev/null || lacks+=("the $element element")
  done
  python3 -c 'import gi, pip, venv; gi.require_version("Gst", "1.0")' 2>/dev/null ||
    lacks+=("Python's pip, venv, or PyGObject with GStreamer's typelibs")
  ((${#lacks[@]})) || return 0
  printf "dev: the system's GStreamer is new enough, but lacks %s\n" "${lacks[@]}"
  return 1
}

create_gstreamer() {
  [[ $(find_conda) ]] || die "install one of these, then run this again:
  - micromamba (https://mamba.readthedocs.io), mamba or conda; ./dev then gets the rest by itself
  - GStreamer $gstreamer_version or newer with its base, good, bad and libav plugins, json-glib,
    libmosquitto, Pango, DLPack, ONNX Runtime, gobject-introspection and Python 3.11 or newer,
    all with their headers, and meson, pkg-config, pip and PyGObject"
  create_environment gstreamer "$@"
  # The only 1.28 build of gst-libav asks for GStreamer 1.28.1 exactly, but works with any 1.28.
  conda_forge install "$environments/gstreamer" --no-deps gst-libav=1.28.1
}

# Leaves LD_LIBRARY_PATH alone: conda's programs and the build find their libraries by run path.
use_conda_gstreamer() {
  prepend PATH "$1/bin"
  prepend PKG_CONFIG_PATH "$1/lib/pkgconfig:$1/share/pkgconfig"
  unset GST_PLUGIN_SYSTEM_PATH{,_1_0} GST_PLUGIN_SCANNER{,_1_0}
  export GSETTINGS_SCHEMA_DIR=$1/share/glib-2.0/schemas
  gstreamer_key+=" $(stat --format=%Y "$1/.made")"
}
