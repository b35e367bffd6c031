# The tests of the ways to install. Each builds the project anew, so ./dev test leaves them out.

# test_install [PYTEST ARGUMENT...]
test_install() {
  need_toolchain test
  need_environment packaging rattler-build=0.63 ccache
  HV_CONDA=$(find_conda)
  export HV_CONDA PATH=$PATH:$environments/packaging/bin
  export CCACHE_DIR=${CCACHE_DIR:-$state/ccache}
  exec python3 -B -m pytest "$root/tests/install" "$@"
}
