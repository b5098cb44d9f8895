-- The standard functions that behave otherwise while a script runs.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local stream = require("stoker.internal.base.stream")
local traversal = require("stoker.internal.base.traversal")

local globals = {}

local is_in_script = false

---@type { owner: table, name: string, value: function }[]
local replacements = {
  { owner = _G, name = "pairs", value = traversal.pairs },
  { owner = _G, name = "next", value = traversal.next },
}

---@type table<function, function>
local stand_ins = {}
---@type table<function, function> the original of each stand-in
globals.originals = {}

---A stand-in acts as its original outside a script, since a module that the host uses too may hold on to it.
---@param owner table
---@param name string
---@param in_script function
local function replace(owner, name, in_script)
  local original = owner[name]
  local function stand_in(...)
    return (is_in_script and in_script or original)(...)
  end
  replacements[#replacements + 1] = { owner = owner, name = name, value = stand_in }
  stand_ins[original], globals.originals[stand_in] = stand_in, original
end

replace(math, "random", function(low, high)
  local unit = C.stk_random_unit(stream)
  if low == nil then
    return unit
  elseif high == nil then
    low, high = 1, low
  end
  low, high = check.number(low, "math.random: a bound"), check.number(high, "math.random: a bound")
  return math.floor(unit * (high - low + 1)) + low
end)

-- It affects only the current stream, so it is forgotten by the next sample.
replace(math, "randomseed", function(seed)
  C.stk_random_start(stream, check.number(seed, "math.randomseed: the seed") % 2 ^ 53, 0, 0, 0)
end)

replace(os, "exit", function()
  errors.raise("a dataset script cannot call os.exit")
end)

-- A script runs several times in the caller's state, where C types are declared for good.
local cdef, metatype, declared = ffi.cdef, ffi.metatype, {}

replace(ffi, "cdef", function(text, ...)
  local key = tostring(text)
  for i = 1, select("#", ...) do
    key = key .. "\0" .. tostring((select(i, ...)))
  end
  declared[key] = declared[key] or cdef(text, ...) or true
end)

replace(ffi, "metatype", function(ctype, metatable)
  local key = tostring(ffi.typeof(ctype))
  declared[key] = declared[key] or metatype(ctype, metatable)
  return declared[key]
end)

local require, is_adopted = require, {}

-- A module that is first loaded in a script takes the stand-ins by itself.
replace(_G, "require", function(name)
  local is_hosts = package.loaded[name] and not is_adopted[name] and not tostring(name):find("^stoker%f[.%z]")
  local module = require(name)
  is_adopted[name] = true
  if is_hosts then
    globals.adopt(module)
  end
  return module
end)

---Puts the replacements in place.
---@return function restore
function globals.enter()
  local was_in_script, previous = is_in_script, {}
  for i, each in ipairs(replacements) do
    previous[i], each.owner[each.name] = each.owner[each.name], each.value
  end
  is_in_script = true
  return function()
    for i, each in ipairs(replacements) do
      each.owner[each.name] = previous[i]
    end
    is_in_script = was_in_script
  end
end

---Puts stand-ins wherever a module or function holds the originals, as after `local random = math.random` in a helper
---that the host loaded.
---@param root any
function globals.adopt(root)
  local queue, seen = {}, { [_G] = true, [package] = true, [math] = true, [os] = true, [ffi] = true }
  local function visit(value)
    if (type(value) == "table" or type(value) == "function") and not seen[value] then
      seen[value], queue[#queue + 1] = true, value
    end
    return stand_ins[value]
  end
  visit(root)
  if root == true then -- A module that returns nothing has defined globals.
    for _, value in traversal.next, _G do
      visit(type(value) == "function" and value)
    end
  end
  for _, holder in ipairs(queue) do
    if type(holder) == "table" then
      visit(getmetatable(holder))
      for key, value in traversal.next, holder do
        if visit(value) then
          rawset(holder, key, stand_ins[value])
        end
      end
    elseif type(holder) == "function" and not errors.is_library(debug.getinfo(holder, "S").source) then
      for i = 1, debug.getinfo(holder, "u").nups do
        local stand_in = visit(select(2, debug.getupvalue(holder, i)))
        if stand_in then
          debug.setupvalue(holder, i, stand_in)
        end
      end
    end
  end
end

return globals
