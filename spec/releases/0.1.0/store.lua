-- Wrote what a user might have stored with this release, once, when it was recorded.

local c_program = require("spec.releases.support.c_program")
local files = require("spec.support.files")
local releases = require("spec.releases.support.releases")

local folder = ...
local stored = folder .. "/stored/"

local function state_after_a_batch(order, resume)
  local loader = dofile(folder .. "/scripts/ordered_loader.lua")(folder, order, resume)
  loader:run({ epoch = order ~= "iterations" and 2 or nil })()
  local state = loader:state()
  loader:close()
  return state
end

for order in pairs(dofile(folder .. "/scripts/orders.lua")) do
  -- That one follows a change in the number of ranks.
  local earlier = order == "regrouped" and state_after_a_batch("strided") or nil
  files.write(stored .. "states/" .. order .. ".txt", releases.as_lua(state_after_a_batch(order, earlier)))
end

files.write(stored .. "state.json", c_program.run(folder .. "/client.c", folder, folder .. "/scripts/numbers.lua"))

files.remove(stored .. "shards")
files.shell_in(
  ".",
  ("bin/stoker pack %s/inputs/photos --output %sshards --shard-megabytes 0.01"):format(folder, stored)
)
