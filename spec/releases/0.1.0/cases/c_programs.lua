-- Runs client.c with today's library. A sanitized library cannot be linked into a plain program.

local c_program = require("spec.releases.support.c_program")
local files = require("spec.support.files")

local folder = ...

local function client(header_folder)
  return function()
    local state = files.read(folder .. "/stored/state.json")
    return c_program.run(folder .. "/client.c", header_folder, folder .. "/scripts/numbers.lua", state)
  end
end

return {
  ["built with the released header #unsanitized"] = client(folder),
  ["built with today's header #unsanitized"] = client("include"),
}
