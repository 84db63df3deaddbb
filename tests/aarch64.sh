#!/usr/bin/env bash
# Cross-compile for aarch64 in build-aarch64/, and run the tests under qemu-user.
# The arm64 packages are unpacked there too, so the host's own package state is left alone.
#
#   tests/aarch64.sh [CTEST_OPTION...]
set -euo pipefail
cd "$(dirname "$0")/.."
. tests/packages.sh

need_packages cmake ninja-build pkg-config gcc-aarch64-linux-gnu g++-aarch64-linux-gnu qemu-user
build=$PWD/build-aarch64
root=$build/root
lib=$root/usr/lib/aarch64-linux-gnu

apt_arm64() {
	apt-get -qq -o Dir::State="$build/apt" -o Dir::State::status="$build/apt/status" \
		-o Dir::Cache="$build/apt" -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
		-o APT::Sandbox::User="$(id -un)" "$@"
}

if [ ! -d "$root" ]; then
	mkdir -p "$build"/apt/{lists,archives}/partial
	touch "$build/apt/status"
	apt_arm64 update
	apt_arm64 install -y --download-only --no-install-recommends \
		liburcu-dev libtraceevent-dev libhwloc-dev libjemalloc-dev libmd4c-dev libmd4c-html0-dev check
	for package in "$build"/apt/archives/*.deb; do
		dpkg-deb -x "$package" "$root.new"
	done
	mv "$root.new" "$root"
fi

export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$lib/pkgconfig:$root/usr/share/pkgconfig
cmake -S . -B "$build" -G Ninja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
	-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
	-DCMAKE_SYSROOT="$root" -DPERFSIM_WERROR=ON -DPERFSIM_BENCH=OFF \
	-DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;$root"
cmake --build "$build"
# perfsim run is for x86-64 alone.
ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure \
	--exclude-regex '^run-' "$@"
