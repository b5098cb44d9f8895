-- Writes a ustar archive, which appears under its name only when it is complete.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local owned = require("stoker.internal.base.owned")

local tar_writer = {}

local BLOCK = 512
local CHECKSUM_AT, CHECKSUM_BYTES = 148, 8
local WHAT = "writing an archive"

---@class stoker.internal.TarWriter
---@field size number the bytes so far
---@field _output ffi.cdata*?
local Writer = {}
Writer.__index = Writer

---@param text string
---@param size integer
---@return string
local function padded(text, size)
  return text .. ("\0"):rep(size - #text)
end

---Owner and time are zero, so that the same members always give the same archive.
---@param name string at most 100 bytes
---@param size integer
---@return string
local function header(name, size)
  local before = padded(name, 100) .. ("%07o\0%07o\0%07o\0%011o\0%011o\0"):format(420, 0, 0, size, 0)
  local after = padded("0", 101) .. "ustar\0" .. "00"
  local summed, sum = before .. (" "):rep(CHECKSUM_BYTES) .. after, 0
  for i = 1, #summed do
    sum = sum + summed:byte(i)
  end
  assert(#before == CHECKSUM_AT, "a member's name or size does not fit a ustar header")
  return padded(before .. ("%06o\0 "):format(sum) .. after, BLOCK)
end

---@param path string
---@return stoker.internal.TarWriter
function tar_writer.open(path)
  local output = owned.take(C.stk_output_open(path), WHAT)
  return setmetatable({ size = 0, _output = output }, Writer)
end

---@param bytes string
function Writer:_write(bytes)
  errors.checked(C.stk_output_write(assert(self._output), bytes, #bytes), WHAT)
  self.size = self.size + #bytes
end

---@param name string
---@param bytes string
function Writer:add(name, bytes)
  self:_write(header(name, #bytes))
  self:_write(bytes)
  self:_write(padded("", -#bytes % BLOCK))
end

function Writer:finish()
  self:_write(padded("", 2 * BLOCK))
  errors.checked(C.stk_output_commit(self._output, true), WHAT)
  self:close()
end

---Discards the archive unless it was finished.
function Writer:close()
  owned.release(self._output)
  self._output = nil
end

return tar_writer
