#!/bin/sh
# The system packages that stoker uses.
#
# usage: packages.sh check|install GROUP...
#        packages.sh libraries
#
# `check` lists what is missing. `install` installs it on Debian and Ubuntu, after saying so, and
# lists it elsewhere. Both fail if anything is still missing, other than an optional library.
# `libraries` lists the packages of all the C libraries, whether they are there or not.
set -eu

# The group, the Debian package, and how to tell that it is there:
# by a command, a pkg-config name or a header, or else by asking dpkg.
# A library that may come without a file for pkg-config also names its header.
needs() {
    cat <<END
build   gcc                   command ${CC:-cc}
build   libc6-dev             header  stdio.h
build   pkg-config            command ${PKG_CONFIG:-pkg-config}
build   libluajit-5.1-dev     library luajit
build   libjpeg-dev           library libjpeg
build   libpng-dev            library libpng
build   libdeflate-dev        library libdeflate libdeflate.h
build   zlib1g-dev            library zlib
build   libyajl-dev           library yajl
build   libexpat1-dev         library expat
run     luajit                command ${LUAJIT:-luajit}
WEBP    libwebp-dev           library libwebpdemux
TIFF    libtiff-dev           library libtiff-4
GIF     libgif-dev            library libgif gif_lib.h
FFMPEG  libavformat-dev       library libavformat
FFMPEG  libavcodec-dev        library libavcodec
FFMPEG  libswscale-dev        library libswscale
YAML    libyaml-dev           library yaml-0.1
CURL    libcurl4-openssl-dev  library libcurl
test    lua-busted            command ${BUSTED:-busted}
test    libcmocka-dev         library cmocka
test    curl                  command curl
test    openssl               command openssl
test    python3               command python3
dist    zip                   command zip
ci      git                   command git
ci      luarocks              command luarocks
ci      lua5.1                command lua5.1
ci      lua-check             command luacheck
ci      clang                 command clang
ci      clang-format          command clang-format
ci      clang-tidy            command clang-tidy
ci      libclang-rt-dev       package libclang-rt-dev
ci      shellcheck            command shellcheck
ci      openmpi-bin           command mpirun
ci      ffmpeg                command ffmpeg
ci      mmdebstrap            command mmdebstrap
ci      debian-archive-keyring package debian-archive-keyring
ci      dataset-fashion-mnist package dataset-fashion-mnist
arm     gcc-aarch64-linux-gnu command aarch64-linux-gnu-gcc
arm     qemu-user             command qemu-aarch64
END
}

is_present() {
    case $1 in
    command) command -v "$2" ;;
    library) "${PKG_CONFIG:-pkg-config}" --exists "$2" || { [ -n "$3" ] && is_present header "$3"; } ;;
    header) echo "#include <$2>" | ${CC:-cc} -E - ;;
    package) dpkg-query --show --showformat='${Status}' "$2" | grep 'ok installed' ;;
    esac >/dev/null 2>&1
}

# missing GROUPS: the packages of those groups that are not there, each after a space.
missing() {
    needs | while read -r group package kind name header; do
        case " $1 " in
        *" $group "*) is_present "$kind" "$name" "$header" || printf ' %s' "$package" ;;
        esac
    done
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

can_install() {
    command -v apt-get >/dev/null && { [ "$(id -u)" = 0 ] || command -v sudo >/dev/null; }
}

action=$1
shift
if [ "$action" = libraries ]; then
    needs | awk '$3 == "library" || $3 == "header" { print $2 }'
    exit
fi
groups=$*
wanted=$(missing "$groups")
[ -n "$wanted" ] || exit 0

if [ "$action" = install ] && can_install; then
    echo "stoker needs system packages that are missing, and will now install them with apt-get:"
    echo " $wanted"
    # One unreachable source fails the update, though the others may have all that we need.
    as_root apt-get update -qq || true
    # shellcheck disable=SC2086 # one word for each package
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove --no-install-recommends $wanted || true
    wanted=$(missing "$groups")
    [ -n "$wanted" ] || exit 0
fi

# Optional libraries are the groups in capitals.
required=$(missing "$(echo "$groups" | tr -d '[:upper:]')")
if [ -z "$required" ]; then
    echo "Going on without these optional libraries:$wanted"
    exit 0
fi
{
    echo "stoker needs system packages that are missing. On Debian or Ubuntu, run as root:"
    echo "  apt-get install$wanted"
    echo "Elsewhere, install their equivalents, with development files."
} >&2
exit 1
