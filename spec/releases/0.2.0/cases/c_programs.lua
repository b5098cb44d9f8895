-- Runs client.c with today's library. A sanitized library cannot be linked into a plain program.

local c_program = require("spec.releases.support.c_program")

local folder = ...
local cases = {}

for name, header_folder in pairs({ ["the released"] = folder, ["today's"] = "include" }) do
  cases["built with " .. name .. " header #unsanitized"] = function()
    return c_program.run(folder .. "/client.c", header_folder, folder .. "/scripts/numbers.lua")
  end
end

return cases
