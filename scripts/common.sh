# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

data_dir=${XDG_DATA_HOME:-$HOME/.local/share}/warpglass
build_dir=$(realpath -m "${WARPGLASS_BUILD_DIR:-build}")
# The distribution's Python is the one that sees its python3-* packages.
# shellcheck disable=SC2034
python=/usr/bin/python3
# scripts/install puts Node.js there when the system has none, or an old one.
PATH=$data_dir/node/bin:$PATH

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 2
}

# Playwright and the TypeScript compiler need version 20.
has_recent_node() {
  command -v node >/dev/null && [[ $(node --version) =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= 20))
}

# configure [CMAKE_OPTION...]
configure() {
  local generator=()
  [[ -f $build_dir/CMakeCache.txt ]] || generator=(-G Ninja)
  say "Configuring $build_dir"
  cmake -S . -B "$build_dir" "${generator[@]}" --log-level=WARNING "$@"
}

# build [TARGET...]
build() {
  say "Building ${*:-everything}"
  cmake --build "$build_dir" --parallel "$(nproc)" --target "${@:-all}"
}

# Sets WARPGLASS_POCL_ICD, and prefers the loader and PoCL that scripts/install takes from
# conda-forge where the distribution's are too old.
find_pocl() {
  local prefix=$data_dir/newer-opencl
  export WARPGLASS_POCL_ICD=/etc/OpenCL/vendors/pocl.icd
  [[ -d $prefix/loader ]] || return 0
  WARPGLASS_POCL_ICD=$prefix/etc/OpenCL/vendors/pocl.icd
  export LD_LIBRARY_PATH=$prefix/loader${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
