-- Seeded damage for the files that Lua code parses.

local errors = require("stoker.internal.base.errors")
local files = require("spec.support.files")
local random = require("stoker.random")

local function damage(bytes)
  local at, kind = random.integer(1, #bytes), random.integer(1, 4)
  local byte = random.chance(0.5) and string.char(random.integer(0, 255))
    or bytes:sub(random.integer(1, #bytes)):sub(1, 1)
  local before, after = bytes:sub(1, at - 1), bytes:sub(at + 1)
  return ({ before .. byte .. after, before .. byte .. bytes:sub(at), before .. after .. byte, before .. byte })[kind]
end

---Has `read` load many damaged copies of `bytes` from `path`. Each must load, or be bad data naming the file.
return function(path, bytes, read)
  random.seed(#bytes)
  local refused = 0
  for round = 1, tonumber(os.getenv("STOKER_MUTATIONS")) or 400 do
    local damaged = bytes
    for _ = 1, random.integer(1, 3) do
      damaged = damage(damaged)
    end
    local loaded, problem = pcall(read, files.write(path, damaged))
    local bad_data = not loaded and errors.as_bad_data(problem)
    assert(loaded or bad_data and bad_data.file == path, ("round %d: %s"):format(round, tostring(problem)))
    refused = refused + (loaded and 0 or 1)
  end
  assert(refused > 0, "no damage was noticed")
end
