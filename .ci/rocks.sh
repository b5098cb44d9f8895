#!/usr/bin/env bash
# Installs the rock in each of three ways, and uses it from outside the checkout.
set -euo pipefail

ROCKSPEC=stoker-scm-1.rockspec
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset LUA_PATH LUA_CPATH

# A repository of the working tree as it is, committed or not.
mkdir "$work/stoker" "$work/elsewhere"
git ls-files -z --cached --others --exclude-standard \
    | tar --create --null --ignore-failed-read --files-from=- | tar --extract --directory="$work/stoker"
git -C "$work/stoker" init --quiet
git -C "$work/stoker" add --all
git -C "$work/stoker" -c user.name=ci -c user.email=ci@localhost commit --quiet --message=snapshot
sed "s|url = \"[^\"]*\"|url = \"git+file://$work/stoker\"|" $ROCKSPEC >"$work/$ROCKSPEC"

# rocks TREE FOLDER ARGUMENT...: runs luarocks in FOLDER, and shows its output only if it fails.
rocks() {
    local tree=$work/$1 folder=$2
    shift 2
    echo "luarocks $*"
    (cd "$folder" && luarocks --tree="$tree" "$@") >"$work/log" 2>&1 || { cat "$work/log"; return 1; }
}

use() (
    local tree=$work/$1
    cd "$work/elsewhere"
    (
        eval "$(luarocks --tree="$tree" path)"
        STOKER_EXAMPLE_BRIEF=1 luajit "$checkout/examples/demo.lua" "$tree.data"
        { lua5.1 -e 'require("stoker")' 2>&1 || true; } | grep "needs LuaJIT"
    )
    # The command needs no search paths.
    "$tree/bin/stoker" preview matting --set data_dir="$tree.data/matting" --output "$tree.png"
    test -s "$tree.png"
)

rocks from-git "$work" install $ROCKSPEC
rocks from-source-rock "$work" pack $ROCKSPEC
rocks from-source-rock "$work" install stoker-scm-1.src.rock
rocks from-make "$work/stoker" make
rm -rf "$work/stoker"

for tree in from-git from-source-rock from-make; do
    use $tree
done
bash .ci/editor.sh "$work/from-make"
