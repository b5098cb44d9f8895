#!/usr/bin/env bash
# Builds for aarch64, runs the C tests under qemu, and holds the results of loaders there to this machine's.
#
# usage: .ci/arm.sh SYSROOT
#
# SYSROOT is made if it is absent. It is Debian's arm64 packages, unpacked and not installed.
set -euo pipefail

sysroot=$(realpath --canonicalize-missing "$1")
build=build/arm
packages=luajit,$(sh mk/packages.sh libraries | paste --serial --delimiters=,)

make_sysroot() {
    rm -rf "$sysroot"
    mkdir -p "$sysroot"
    mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$packages" bookworm \
        | tar --extract --directory="$sysroot" ./lib ./usr
    # These would lead to the host's files.
    find "$sysroot" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$sysroot$(readlink "$link")" "$link"
    done
    echo "$packages" >"$sysroot/.packages"
}

cross_make() {
    PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_PATH='' \
        PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$sysroot/usr/share/pkgconfig \
        make --no-print-directory -j"$(nproc)" BUILD=$build CC="aarch64-linux-gnu-gcc --sysroot=$sysroot" \
        AR=aarch64-linux-gnu-ar CFLAGS='-O3 -Werror' EMULATOR="qemu-aarch64 -L $sysroot" "$@"
}

# results NAME BUILD LUAJIT...: writes the results of that build to $work/NAME.
results() {
    STOKER_INDEX_CACHE=off LUA_PATH='lua/?.lua;lua/?/init.lua;./?.lua' LUA_CPATH="$PWD/$2/lib/?.so" \
        "${@:3}" .ci/arm/results.lua "$work/data" "$work/$1"
}

sh mk/packages.sh install arm
[ "$(cat "$sysroot/.packages" 2>/dev/null)" = "$packages" ] || make_sysroot
make --no-print-directory -j"$(nproc)" all
cross_make all
cross_make c-tests

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
results host build luajit
results arm $build qemu-aarch64 -L "$sysroot" "$sysroot/usr/bin/luajit"
diff --recursive "$work/host" "$work/arm"
echo "$(find "$work/arm" -type f | wc -l) results are the same on aarch64"
