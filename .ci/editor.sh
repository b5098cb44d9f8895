#!/usr/bin/env bash
# Checks that lua-language-server, set up as the tutorial says, knows the types of an installed rock.
#
# usage: .ci/editor.sh TREE
set -euo pipefail

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT

# shellcheck disable=SC2016 # The backquotes are Markdown's.
sed -n '/^```json$/,/^```$/{/^```/!p}' "$(dirname "$0")/../docs/tutorial.md" \
    | sed "s|~/.luarocks|$(realpath "$1")|" >"$project/.luarc.json"

# A line that ends in a comment has a planted mistake, of the kind that the comment names.
cat >"$project/script.lua" <<'LUA'
local stoker = require("stoker")
local picture = stoker.image.load("a.jpg"):crop(0, 0, 8, 8):hflip()
picture:resize("wide", 8) -- param-type-mismatch
picture:corp(0, 0, 8, 8) -- undefined-field
stoker.imgae.load("a.jpg") -- undefined-field
stoker.transforms.Resise(8) -- undefined-field
stoker.mask.load("a.png"):linear(0.001):tensor():narow(1, 1, 1) -- undefined-field
stoker.boxes({}, 8, 8):clip():filtre() -- undefined-field
stoker.strings():append(1) -- param-type-mismatch
stoker.loader({ dataset = "a.lua", batch_size = "many" }) -- assign-type-mismatch
stoker.loader({ dataset = "a.lua" }):rnu() -- undefined-field
LUA

# Every module's fields must be known, or a misspelt one would pass.
for module in "$1"/share/lua/5.1/stoker/*.lua; do
    name=$(basename "$module" .lua)
    if [ "$name" != init ] && ! grep -q "@field $name fun" "$1/share/lua/5.1/stoker/init.lua"; then
        echo "print(stoker.$name.no_such_name) -- undefined-field"
    fi
done >>"$project/script.lua"

# The line and kind of each diagnostic, whose message may take several lines.
diagnostics() {
    tr '\r' '\n' <"$project/report" | sed 's/\x1b\[[0-9;]*m//g' \
        | sed -n 's/.*script\.lua:\([0-9]*\):[0-9]* \[/\1\n/; T kind; P; :kind; s/.* (\([a-z-]*\))$/\1/p' \
        | paste -d ' ' - - | sort -n | uniq # It sometimes checks a file twice.
}

lua-language-server --check="$project" --checklevel=Warning --logpath="$project/.log" >"$project/report" || true
diff <(grep -n -- ' -- ' "$project/script.lua" | sed 's/:.* -- / /') <(diagnostics) || { cat "$project/report"; exit 1; }
echo "lua-language-server finds each planted mistake, and no other"
