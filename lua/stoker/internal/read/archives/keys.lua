-- The handle class of a set of tar archives, which is also the list of its samples' keys. It acts as a string list
-- does, but looks up each key when it is asked for.

local C = require("stoker.internal.base.runtime")
local as_list = require("stoker.internal.values.strings.as_list")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local owned = require("stoker.internal.base.owned")

-- A set may hold a descriptor, which the collector should be prompted to give back.
local WEIGHT = 2 ^ 21

local Keys = {}

---@type stoker.internal.HandleClass
local class

---@param keys any
---@return integer
local function length(keys)
  local count = C.stk_shards_count(class.unwrap(keys, "#keys"))
  handles.hold(keys)
  return count
end

---@param sample any an stk_shard_sample
---@return string
local function key_of(sample)
  return ffi.string(sample.key)
end

---@param keys any
---@param index any
---@return string
local function item(keys, index)
  local position = check.integer(index, "strings: the index", 1, length(keys)) - 1
  local key = owned.consume(C.stk_shards_sample(class.unwrap(keys, "keys"), position), "keys", key_of)
  handles.hold(keys)
  return key
end

local function refuse_change()
  errors.raise("strings: the keys of an index are read-only")
end

class = handles.class({
  noun = "a list of keys",
  ctype = "stk_shards",
  methods = Keys,
  weigh = function()
    return WEIGHT
  end,
  metatable = as_list(Keys, { length = length, item = item, refuse_assignment = refuse_change }),
})

Keys.append, Keys.keep = refuse_change, class.keep

return class
