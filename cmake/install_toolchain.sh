#!/usr/bin/env bash
# Usage: install_toolchain.sh DIRECTORY [PACKAGE...]
# Installs GCC 16, CMake 4.4 and each conda-forge PACKAGE. DIRECTORY/bin gets only their commands, so putting it on PATH
# hides none of the system's other tools.
set -euo pipefail
command -v micromamba >/dev/null || {
  echo "install_toolchain.sh: micromamba is not on PATH; see https://mamba.readthedocs.io" >&2
  exit 1
}
directory=$(realpath -m "$1")
machine=$(uname -m)
platform=linux-${machine/x86_64/64}

# Separate environments keep other packages' headers and libraries off the compiler's search paths.
create_environment() {
  micromamba create --quiet --yes --always-copy --override-channels --channel conda-forge --prefix "$directory/$1" "${@:2}"
}
create_environment gcc "gxx_impl_$platform=16"
create_environment tools cmake=4.4 "${@:2}"

# conda-forge's only change to GCC's built-in specs would put DIRECTORY in every program's RUNPATH, the package's too.
rm "$directory"/gcc/lib/gcc/*/*/specs

mkdir -p "$directory/bin"
# With --sysroot=/ the compiler uses the system's C library and -dev packages.
printf '#!/usr/bin/env bash\nexec %q --sysroot=/ "$@"\n' "$directory/gcc/bin/$machine-conda-linux-gnu-g++" \
  >"$directory/bin/g++"
chmod +x "$directory/bin/g++"
ln -sf g++ "$directory/bin/c++"
for name in cmake cpack ctest node npm npx; do
  if [[ -e $directory/tools/bin/$name ]]; then ln -sf "../tools/bin/$name" "$directory/bin/"; fi
done
