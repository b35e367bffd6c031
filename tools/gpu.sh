# Makes the libraries that are opened at run time findable. The machine's own always come first;
# conda-forge's stand in for those that it lacks.

# find_library NAME: prints the path of NAME, or of NAME.VERSION, on this machine.
find_library() {
  local folders folder path
  IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
  folders+=("${ROCM_PATH:-/opt/rocm}/lib" "${CUDA_HOME:-${CUDA_PATH:-/usr/local/cuda}}/lib64")
  for folder in "${folders[@]}"; do
    for path in "$folder/$1" "$folder/$1".[0-9]*; do
      [[ -e $path ]] && echo "$path" && return
    done
  done
  PATH=$PATH:/sbin ldconfig -p 2>/dev/null |
    awk -v name="$1" '!found && index($1, name) == 1 && $2 ~ /64/ { print $NF; found = 1 }' | grep .
}

# expose NAME LIBRARY...: puts the libraries on the search path, under their unversioned names too,
# without the rest of their folders, which could hide the system's libraries.
expose() {
  local folder
  folder=$state/libraries/$1-$(printf '%s\n' "${@:2}" | digest)
  make_once "$folder" "$(realpath --quiet --canonicalize-missing "${@:2}")" link_libraries "$folder" "${@:2}"
  prepend LD_LIBRARY_PATH "$folder"
}

link_libraries() {
  local library name needed
  mkdir -p "$1"
  for library in "${@:2}"; do
    [[ -e $library ]] || continue
    name=${library##*/}
    ln -sf "$library" "$1/$name"
    ln -sf "$library" "$1/${name%%.so*}.so"
    # A library that is opened through a link looks for its neighbours beside the link.
    ldd "$library" | awk -v prefix="$environments/" 'index($3, prefix) == 1 { print $3 }' |
      while read -r needed; do ln -sf "$needed" "$1/"; done
  done
}

need_hiprtc() {
  find_library libhiprtc.so >/dev/null || expose_conda_hip hiprtc libhiprtc libhiprtc-builtins libamd_comgr
}

# expose_conda_hip NAME LIBRARY...
expose_conda_hip() {
  local library paths=()
  need_environment hip hip-runtime-amd=6.3.3
  for library in "${@:2}"; do
    paths+=("$environments/hip/lib/$library".so.?)
  done
  expose "$1" "${paths[@]}"
}

# need_cuda_library cudart|nvrtc
need_cuda_library() {
  local path
  if ! path=$(find_library "lib$1.so"); then
    # The solver takes the newest version that the driver supports.
    need_environment "$1" "cuda-$1"
    path=$(LD_LIBRARY_PATH=$environments/$1/lib find_library "lib$1.so")
  fi
  expose "$1" "$path" "${path%/*}/lib$1-builtins".so.*
}

# The kernels' compile check needs both compilers, and no GPU.
need_kernel_compilers() {
  if [[ $(uname -m) == x86_64 && $(find_conda) ]]; then
    need_hiprtc
    need_cuda_library nvrtc
  fi
}

has_nvidia_gpu() {
  [[ -e /dev/nvidiactl || -e /dev/dxg ]] && find_library libcuda.so.1 >/dev/null
}

has_amd_gpu() {
  [[ -e /dev/kfd ]]
}

need_gpu_runtimes() {
  local path
  if has_nvidia_gpu; then
    expose driver "$(find_library libcuda.so.1)"
    need_cuda_library cudart
    need_cuda_library nvrtc
  fi
  if has_amd_gpu; then
    if path=$(find_library libamdhip64.so); then
      [[ $path != "${ROCM_PATH:-/opt/rocm}"/* ]] || prepend LD_LIBRARY_PATH "${path%/*}"
    elif [[ $(uname -m) == x86_64 && $(find_conda) ]]; then
      expose_conda_hip hip libamdhip64
      need_hiprtc
    fi
  fi
}

# Prints the library of a build of ONNX Runtime for this machine's GPU: the machine's own, or else a
# package's. Prints nothing where there is none.
find_gpu_onnxruntime() {
  local path provider
  for provider in cuda migraphx; do
    path=$(find_library libonnxruntime_providers_$provider.so) &&
      LD_LIBRARY_PATH=${path%/*} find_library libonnxruntime.so.1 && return
  done
  [[ $(uname -m) == x86_64 ]] || return 0
  if has_nvidia_gpu && [[ $(find_conda) ]]; then
    # The package does not ask for the CUDA libraries that it links to.
    need_environment onnxruntime-cuda 'onnxruntime-cpp=1.26.0=*cuda*' cudnn=9 \
      cuda-{cudart,nvrtc} libcu{blas,fft,rand}
    echo "$environments/onnxruntime-cuda/lib/libonnxruntime.so.1"
  elif has_amd_gpu && find_library libmigraphx_c.so.3 >/dev/null &&
    find_library libamdhip64.so.7 >/dev/null; then
    need_python_packages migraphx --no-deps --target "$venv/groups/migraphx"
    echo "$venv/groups/migraphx/onnxruntime/capi"/libonnxruntime.so.1.*
  fi
}

# The environment's build has only the CPU's provider, and so comes last.
choose_onnxruntime() {
  local found path
  [[ ! ${GST_HIPVISION_ONNXRUNTIME:-} ]] || return 0
  # An installation that fails, as under an old driver, says why and ends only this search.
  mapfile -t found < <(find_gpu_onnxruntime)
  path=${found[0]:-$(pkg-config --variable=libdir gstreamer-1.0)/libonnxruntime.so.1}
  [[ ! -e $path ]] || export GST_HIPVISION_ONNXRUNTIME=$path
}
