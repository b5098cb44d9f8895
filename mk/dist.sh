#!/usr/bin/env bash
# Writes the source archive, its rockspec and the source rock to BUILD/dist.
#
# usage: [DIST_URL=ADDRESS] dist.sh VERSION BUILD
#
# The same files and address give the same bytes, whoever runs this, wherever and whenever.
set -euo pipefail
export LC_ALL=C TZ=UTC
umask 022

version=$1
build=$(realpath --canonicalize-missing --relative-to=. "$2")
dist=$(realpath --canonicalize-missing "$build/dist")
archive=stoker-$version.tar.gz
rockspec=stoker-$version-1.rockspec
rock=stoker-$version-1.src.rock

address=${DIST_URL:-file://$dist}
if [[ ! $address =~ ^(https?|ftp|file)://[^[:cntrl:]]+$ ]]; then
    echo "DIST_URL must be the address of a folder, starting with https://, http://, ftp:// or file://" >&2
    exit 1
fi

# An unpacked archive has no git, but has only the release's files, which all have the release's time.
if [ -e .git ]; then
    sources() { git ls-files -z; }
    time=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
else
    sources() { find . \( -path ./build -o -path "./$build" -o -name __pycache__ \) -prune -o ! -type d -printf '%P\0'; }
    time=${SOURCE_DATE_EPOCH:-$(stat --format=%Y Makefile)}
fi

rm -rf "$dist"
mkdir -p "$dist"
sources | sort --zero-terminated \
    | tar --create --null --files-from=- --format=gnu --hard-dereference --transform="s|^|stoker-$version/|S" \
        --mtime="@$time" --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX \
    | gzip --best --no-name >"$dist/$archive"

url=$(printf '%s' "${address%/}/$archive" | sed 's/[\\"]/\\&/g')
md5=$(md5sum <"$dist/$archive" | cut --delimiter=' ' --fields=1)
{
    sed "s/^version = .*/version = \"$version-1\"/; /^version = /q" stoker-scm-1.rockspec
    printf '\nsource = {\n  url = "%s",\n  md5 = "%s",\n}\n' "$url" "$md5"
    sed '1,/^source = /d' stoker-scm-1.rockspec
} >"$dist/$rockspec"

# This is what `luarocks pack` would make, but that fetches the archive from where it is not yet.
cd "$dist"
touch --date="@$time" "$archive" "$rockspec"
zip --quiet -X "$rock" "$rockspec" "$archive"

printf '%s\n' "$dist/$archive" "$dist/$rockspec" "$dist/$rock"
[ -n "${DIST_URL:-}" ] || echo "The rockspec names the archive by its path here. To publish it, give DIST_URL."
