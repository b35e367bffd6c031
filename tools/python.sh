# The python3 of every command: GStreamer's own, for its bindings, plus packages from PyPI.

venv=$environments/python

need_python() {
  make_once "$venv" "$gstreamer_key" python3 -m venv --system-site-packages --without-pip "$venv"
  prepend PATH "$venv/bin"
}

# need_python_packages GROUP [PIP OPTION...]: installs tools/requirements/GROUP.txt.
need_python_packages() {
  local list=$root/tools/requirements/$1.txt
  make_once "$venv/groups/$1" "$(digest <"$list")" install_python_packages "$list" "$@"
}

install_python_packages() {
  say "installing the Python packages of '$2' (once)"
  python3 -m pip install --quiet --no-warn-conflicts --requirement "$1" "${@:3}"
}
