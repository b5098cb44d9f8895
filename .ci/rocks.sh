#!/usr/bin/env bash
# Makes a release, installs it in each way that docs/install.md gives, and uses it from outside the checkout.
set -euo pipefail

checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
unset LUA_PATH LUA_CPATH

version=$(luajit -e 'io.write(dofile("lua/stoker/internal/base/version.lua"))')
archive=stoker-$version.tar.gz
rockspec=stoker-$version-1.rockspec
rock=stoker-$version-1.src.rock
unpacked=$work/stoker-$version
published=$work/"a&b \$c \"d\""
mkdir "$work/stoker" "$work/elsewhere" "$work/no-rocks" "$work/no-git" "$work/home"

# quietly FOLDER COMMAND...: runs the command there, and leaves its output in $work/log, shown only if it fails.
quietly() {
    echo "${*:2}"
    (cd "$1" && "${@:2}") >"$work/log" 2>&1 || { cat "$work/log"; return 1; }
}

# rocks TREE FOLDER ARGUMENT...: runs luarocks in FOLDER, with no server to ask.
rocks() {
    quietly "$2" luarocks --tree="$work/$1" --only-server="$work/no-rocks" "${@:3}"
}

as_ordinary_user() {
    local become=()
    if [ "$(id -u)" = 0 ]; then
        chown nobody "$work/home"
        become=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
    fi
    "${become[@]}" env --ignore-environment PATH=/usr/bin:/bin USER=nobody HOME="$work/home" "$@"
}

# use TREE VERSION
use() (
    local tree=$work/$1 manual
    manual=$(luarocks --tree="$tree" show --rock-dir stoker "$2")/doc
    cd "$work/elsewhere"
    # The command needs no search paths.
    [ "$("$tree/bin/stoker" --version)" = "stoker $version" ]
    (
        eval "$(luarocks --tree="$tree" path)"
        export STOKER_EXAMPLE_BRIEF=1
        luajit "$manual/examples/demo.lua" "$work/data"
        luajit "$manual/examples/oriented_boxes.lua"
        { lua5.1 -e 'require("stoker")' 2>&1 || true; } | grep "needs LuaJIT"

        luarocks --tree="$tree" doc --list --porcelain stoker | grep '\.md$' >"$work/pages"
        grep --quiet '/docs/reference/README\.md$' "$work/pages"
        cd "$checkout"
        luajit -e 'for page in io.lines() do
          local broken = require("spec.support.manual").broken_links(page)
          assert(#broken == 0, page .. " has dead links: " .. table.concat(broken, " "))
        end' <"$work/pages"
        echo "$(wc -l <"$work/pages") pages have no dead links"
    )
    "$tree/bin/stoker" preview matting --set data_dir="$work/data/matting" --output "$work/preview.png"
    test -s "$work/preview.png"
    rm -r "$work/data" "$work/preview.png"
)

# A repository of the working tree as it is, committed or not.
git ls-files -z --cached --others --exclude-standard \
    | tar --create --null --ignore-failed-read --files-from=- | tar --extract --directory="$work/stoker"
git -C "$work/stoker" init --quiet
git -C "$work/stoker" add --all
git -C "$work/stoker" -c user.name=ci -c user.email=ci@localhost commit --quiet --message=snapshot

quietly "$work/stoker" make dist DIST_URL="file://$published/"
mv "$work/stoker/build/dist" "$published"
rmdir "$work/stoker/build"
tar --extract --file="$published/$archive" --directory="$work"
diff --recursive --no-dereference --exclude=.git "$work/stoker" "$unpacked"

rocks from-make "$work/stoker" make
grep --line-regexp 'Optional formats in this build: WebP, TIFF, GIF, video, YAML, URLs' "$work/log"
if (cd "$work/stoker" && luarocks pack stoker-scm-1.rockspec) >"$work/log" 2>&1; then exit 1; fi
grep "'make dist'" "$work/log"
rm -rf "$work/stoker"

# Nothing from here on may need git.
printf '#!/bin/sh\nexit 127\n' >"$work/no-git/git"
chmod +x "$work/no-git/git"
PATH=$work/no-git:$PATH

# Another folder, time, zone and mask give the same bytes.
(umask 077 && quietly "$unpacked" env TZ=Asia/Tokyo make dist DIST_URL="file://$published")
diff --recursive "$published" "$unpacked/build/dist"

# The test stage runs all the specs. These are the ones that read the project's own files.
rocks unused "$unpacked" test -- SPECS="spec/bench_spec.lua spec/manual_spec.lua spec/releases/names_spec.lua"
grep -E '^[0-9]+ successes' "$work/log"
rm -rf "$unpacked"

# The rockspec alone fetches the archive from its address.
rocks from-rockspec "$work/elsewhere" build "$published/$rockspec"
rocks unused "$work/elsewhere" pack "$published/$rockspec"
unzip -q "$published/$rock" -d "$work/ours"
unzip -q "$work/elsewhere/$rock" -d "$work/packed"
diff --recursive "$work/ours" "$work/packed"

# The source rock needs nothing at that address.
mv "$published/$rock" "$work"
rm -rf "$published"
rocks from-rock "$work/elsewhere" install "../$rock"
quietly "$work/elsewhere" as_ordinary_user luarocks --local --only-server="$work/no-rocks" install "$work/$rock"

use from-make scm-1
for tree in from-rockspec from-rock home/.luarocks; do
    use $tree "$version-1"
done
bash .ci/editor.sh "$work/from-rock"
