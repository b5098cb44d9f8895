-- A cache's files name the place where their data lay. These functions rewrite that alone, as the manual describes
-- the formats, so that a stored cache can be tried wherever the checkout is.

local bit = require("bit")
local ffi = require("ffi")
local files = require("spec.support.files")

local moving = {}

local Word = ffi.typeof("uint64_t")

local function crc32(text)
  local sum = bit.bnot(0)
  for at = 1, #text do
    sum = bit.bxor(sum, text:byte(at))
    for _ = 1, 8 do
      sum = bit.bxor(bit.rshift(sum, 1), bit.band(-bit.band(sum, 1), 0xEDB88320))
    end
  end
  return bit.bnot(sum) % 2 ^ 32
end

local function fnv1a(text)
  local hash = Word(0xCBF29CE4) * 2 ^ 32 + 0x84222325
  for at = 1, #text do
    hash = bit.bxor(hash, text:byte(at)) * (Word(2 ^ 40) + 0x1B3)
  end
  return bit.tohex(hash, 16)
end

local function as_word(number)
  return ffi.string(ffi.new("uint64_t[1]", number), 8)
end

---@param digits string a decimal number, which may be too long for a double
local function as_number(digits)
  local value, bytes = Word(0), {}
  for digit in digits:gmatch("%d") do
    value = value * 10 + tonumber(digit)
  end
  repeat
    bytes[#bytes + 1], value = tonumber(value % 128) + (value > 127 and 128 or 0), value / 128
  until value == 0
  return string.char(unpack(bytes))
end

local NUMBER = "[\128-\255]*[%z\1-\127]"

local function value_of(bytes)
  return bytes == "" and 0 or bytes:byte() % 128 + 128 * value_of(bytes:sub(2))
end

---Writes an index of shards into a cache's folder, with the paths and stamps of those shards in another folder.
function moving.index(stored, shards, cache)
  local bytes, entries, paths = files.read(stored), {}, {}
  local footer = bytes:sub(-24)
  local start = tonumber(ffi.cast("const uint64_t *", footer)[0])
  local at = start + 1
  while at <= #bytes - #footer do
    local name, length, summary = bytes:match("^%Z*/(%Z*)%z" .. NUMBER:rep(4) .. "(" .. NUMBER .. ")()", at)
    local about = files.shell_in(shards, ("realpath %s && stat -c '%%i %%s %%.9Y %%.9Z ' %s"):format(name, name))
    local path, stamp = about:match("^(.-)\n(.-)\n$")
    at, paths[#paths + 1] = summary + value_of(length), path
    entries[#entries + 1] = path .. "\0" .. stamp:gsub("(%S+) ", as_number) .. length .. bytes:sub(summary, at - 1)
  end
  local directory = table.concat(entries)
  return files.write(
    ("%s/tar-%s.v2"):format(cache, fnv1a(paths[1] .. paths[#paths])),
    bytes:sub(1, start) .. directory .. footer:sub(1, 8) .. as_word(crc32(directory)) .. footer:sub(17)
  )
end

---The name of an object's first segment in a disk cache.
function moving.segment_name(endpoint, url)
  return ("%s%08x-0.segment"):format(fnv1a(endpoint .. url), crc32(endpoint .. url))
end

return moving
