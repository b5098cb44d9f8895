-- Undoes the backslash escapes of Python's and JSON's strings.

local escapes = {}

local char, floor = string.char, math.floor

local SIMPLE = { n = "\n", r = "\r", t = "\t", ["\\"] = "\\", ["'"] = "'", ['"'] = '"', ["/"] = "/" }
local HEX_DIGITS = { x = 2, u = 4, U = 8 }
local LARGEST_CODE = 0x10FFFF

---@param code integer
---@return string? text nil if Unicode has no such character
function escapes.utf8(code)
  if code < 0 or code > LARGEST_CODE then
    return nil
  elseif code < 0x80 then
    return char(code)
  end
  local tail, room = "", 0x40 -- What the first byte can hold halves with each byte after it.
  while code >= room do
    tail, code, room = char(0x80 + code % 0x40) .. tail, floor(code / 0x40), room / 2
  end
  return char(0x100 - 2 * room + code) .. tail
end

---@param text string
---@param encode fun(code: integer): string?
---@return string
local function undo(text, encode)
  return (
    text:gsub("\\(.)(%x*)", function(letter, digits)
      local count = HEX_DIGITS[letter]
      local code = count and #digits >= count and tonumber(digits:sub(1, count), 16)
      local meaning = SIMPLE[letter] or code and encode(code)
      return meaning and meaning .. digits:sub((count or 0) + 1)
    end)
  )
end

---JSON writes a character beyond the first 65,536 as two halves.
---@param high string
---@param low string
---@return string?
local function join_halves(high, low)
  return escapes.utf8(0x10000 + (tonumber(high, 16) - 0xD800) * 0x400 + tonumber(low, 16) - 0xDC00)
end

---Each escape is a character, and the result is UTF-8.
---@param text string
---@return string
function escapes.text(text)
  return undo(text:gsub("\\u([dD][89abAB]%x%x)\\u([dD][c-fC-F]%x%x)", join_halves), escapes.utf8)
end

local UTF8_OF_LATIN1 = {}
for code = 0x80, 0xFF do
  UTF8_OF_LATIN1[char(code)] = escapes.utf8(code)
end

---As `escapes.text`, for Latin-1.
---@param text string
---@return string
function escapes.latin1(text)
  return escapes.text((text:gsub("[\128-\255]", UTF8_OF_LATIN1)))
end

---Each escape is a byte.
---@param text string
---@return string
function escapes.bytes(text)
  return undo(text, function(code)
    return code < 0x100 and char(code) or nil
  end)
end

return escapes
