#!/bin/sh
# The optional libraries: which are there, and new enough.
#
# usage: optional.sh flags|report
#
# `flags` prints -DSTK_HAVE_GROUP for each group that can be used, with its pkg-config names or linker flags.
# `report` says the same in words. PROBE is the compiler with its flags, and WITHOUT names groups to leave out.
set -eu

# The group, what it reads, the library, its least version, and its pkg-config names, each with the version
# that came with that release. The comment is the newest thing that stoker uses.
libraries() {
    cat <<END
WEBP   WebP  libwebp 0.5  libwebp:0.5 libwebpdemux:0.5  # the oldest that was tried
TIFF   TIFF  libtiff 4.1  libtiff-4:4.1                 # TIFFGetStrileOffset
GIF    GIF   giflib  5.1  libgif:5.1                    # DGifCloseFile's second argument
FFMPEG video FFmpeg  4.3  libavformat:58.45 libavcodec:58.91 libavutil:56.51 libswscale:5.7  # bsf.h
YAML   YAML  libyaml 0.1  yaml-0.1:0.1                  # the event parser
CURL   URLs  libcurl 7.54 libcurl:7.54                  # CURLOPT_SUPPRESS_CONNECT_HEADERS
END
}

# giflib itself comes without a file for pkg-config, and only some systems add one.
giflib_version() {
    printf '#include <gif_lib.h>\nversion GIFLIB_MAJOR GIFLIB_MINOR GIFLIB_RELEASE\n' | $PROBE -E -P -x c - \
        | sed -n 's/^version \([0-9][0-9]*\) \([0-9]*\) \([0-9]*\)$/\1.\2.\3/p; s/^version GIFLIB_MAJOR.*/4/p'
}

# look_for NAME:LEAST...: sets `found` to what the build needs of them, or else `fault` to why it cannot use them.
look_for() {
    for module; do
        name=${module%:*} least=${module#*:}
        if version=$("$PKG_CONFIG" --modversion "$name" 2>/dev/null) && "$PKG_CONFIG" --exists "$name"; then
            found="$found $name"
        elif [ "$name" = libgif ] && echo '#include <gif_lib.h>' | $PROBE -E -x c - >/dev/null 2>&1; then
            found="$found -lgif" version=$(giflib_version)
        else
            fault="$name was not found"
            return
        fi
        if ! printf '%s\n' "$least" "$version" | sort --check=quiet --version-sort; then
            fault="$name $version is too old"
            return
        fi
    done
}

libraries | sed 's/ *#.*//' | {
    flags='' formats='' notes=''
    while read -r group format library release modules; do
        found='' fault=''
        case " $WITHOUT " in
        *" $group "*)
            notes="$notes\n  no $format: WITHOUT has $group"
            continue
            ;;
        esac
        # shellcheck disable=SC2086 # one word for each module
        look_for $modules
        if [ -n "$fault" ]; then
            notes="$notes\n  no $format: $fault; stoker needs $library $release or later"
        else
            flags="$flags -DSTK_HAVE_$group$found" formats="${formats:+$formats, }$format"
        fi
    done
    case $1 in
    flags) echo "$flags" ;;
    report) printf 'Optional formats in this build: %s%b\n' "${formats:-none}" "$notes" ;;
    esac
}
