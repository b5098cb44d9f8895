-- Draws every picture of docs/gallery.md with `stoker preview`. Start it with `make gallery`.

local files = require("stoker.files")
local read_page = require("gallery.page")
local shell = require("bench.frame.shell")
local write_sets = require("gallery.sets")

local SIDE = 160 -- The scene's own, so that its pixels are shown as they are.

local work, output = arg[1], arg[2]
local sets, drawn = files.join(work, "sets"), files.join(work, "pictures")

shell.output({ "rm", "-rf", "--", sets, drawn })
write_sets(sets)

for _, picture in ipairs(read_page(files.read("docs/gallery.md"))) do
  local path = files.join(drawn, picture.file)
  if picture.commands then
    local script = 'PATH="$PWD/bin:$PATH"; cd -- "$1"\n' .. picture.commands .. ' --output "$2"'
    shell.output({ "env", "STOKER_INDEX_CACHE=off", "sh", "-ec", script, "sh", sets, path })
  else
    local example = ("example={ transform = %s, %s }"):format(picture.call, picture.keys)
    shell.output({ "bin/stoker", "preview", "gallery/example.lua", "--set", example, "--side", SIDE, "--output", path })
  end
end

-- Only now, so that a failure leaves the old pictures, and success leaves none that the page has dropped.
shell.output({ "rm", "-rf", "--", output })
shell.output({ "cp", "-r", "--", drawn, output })
print("Drew the pictures in " .. output)
