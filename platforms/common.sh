# What the scripts for emulated platforms share. They set `folder` first.
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

# unpack_amd64 ROOT PACKAGE...: Debian's amd64 packages and all they need. The machine's own apt is left as it is.
unpack_amd64() {
  local root=$1 apt=$folder/apt package
  shift
  mkdir -p "$apt"/{lists,cache/archives}/partial "$root"/{proc,sys,dev,tmp,root,etc,bb,checkout}
  : >"$apt/status"
  cat >"$apt/apt.conf" <<END
APT::Architecture "amd64"; APT::Architectures {"amd64";}; APT::Install-Recommends "false"; APT::Sandbox::User "root";
Dir::State::Lists "$apt/lists"; Dir::State::status "$apt/status"; Dir::Cache "$apt/cache";
END
  apt-get -qq -c "$apt/apt.conf" update
  apt-get -qq -c "$apt/apt.conf" install --yes --download-only busybox-static dash "$@"
  for package in "$apt"/cache/archives/*.deb; do dpkg --extract "$package" "$root"; done
  echo 'root:x:0:0::/root:/bin/sh' >"$root/etc/passwd"
}

# make_tools VERSION: uv, and a native Python of the emulated one's version, which byte-compiles for it.
make_tools() {
  micromamba create --quiet --yes --prefix "$folder/tools" --channel conda-forge "python=$1" pip
  "$folder/tools/bin/python" -m pip install --quiet uv
}

# install_for PLATFORM TARGET ARGUMENT...: another platform's wheels.
install_for() {
  "$folder/tools/bin/uv" pip install --quiet --python "$folder/tools/bin/python" --python-platform "$1" --target "$2" "${@:3}"
}

byte_compile() {
  "$folder/tools/bin/python" -m compileall -qq -x '[/]tests[/]' "$@" || true # some files are not meant for this Python
}

# copy_checkout PLATFORM TO: tankyard as it is now, installed in TO/site, beside its tests and what they read.
copy_checkout() {
  rm -rf "$2"
  mkdir -p "$2"
  install_for "$1" "$2/site" --no-deps --reinstall-package tankyard --link-mode copy "$checkout"
  cp -a "$checkout"/{benchmarks,docs,examples,platforms,tests,README.md,pyproject.toml} "$2"
  byte_compile "$2/site"
}
