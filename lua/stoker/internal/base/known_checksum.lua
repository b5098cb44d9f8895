-- Stands in a fingerprint for a list that is not in memory. It is plain data, so that it can be sent to workers.

local known_checksum = {}

-- No script's own table has this key.
local KEY = "stoker: the checksum of a list"

---@alias stoker.internal.KnownChecksum table<string, integer>

---@param checksum integer
---@return stoker.internal.KnownChecksum
function known_checksum.new(checksum)
  return { [KEY] = checksum }
end

---@param value any
---@return integer? checksum nil unless `new` made the value
function known_checksum.of(value)
  return type(value) == "table" and rawget(value, KEY) or nil
end

return known_checksum
