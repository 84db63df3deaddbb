#!/bin/sh
# Install a build, move the result, and build a user's project against it in each way.
# Usage: check.sh BUILD_DIR LIBDIR COMPILER
set -eux
project=$(cd "$(dirname "$0")/project" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CC="$3" PKG_CONFIG_PATH="$scratch/moved/$2/pkgconfig"

cmake --install "$1" --prefix "$scratch/installed"
mv installed moved
moved/bin/perfsim --version

cmake -S "$project" -B . -DCMAKE_PREFIX_PATH="$scratch/moved"
cmake --build .
./with_shared

$CC "$project/main.c" -o pc_static $(pkg-config --cflags --libs perfsim-static)
$CC "$project/main.c" -o pc_shared -DPERFSIM_WITH_JEMALLOC \
	$(pkg-config --cflags --libs perfsim perfsim-jemalloc)
LD_LIBRARY_PATH="$scratch/moved/$2" ./pc_shared

rm -r moved
./with_static
./pc_static
