-- Going through samples that each have a small file, without a round trip to a server for every one in turn.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local finally = require("stoker.internal.base.finally")
local handles = require("stoker.internal.base.handles")
local paths = require("stoker.internal.base.paths")
local strings = require("stoker.internal.values.strings")

local preloading = {}

local AT_ONCE = 256

---Each function gives the names that an item's file may have, in the order in which `visit` tries them.
---@class stoker.internal.Guesses
---@field read fun(item: any): string[] for the file that is read
---@field examined (fun(item: any): string[])? for one that is only looked for

---@param items any[]
---@param guess fun(item: any): string[]
---@param wants_bytes boolean
local function preload(items, guess, wants_bytes)
  local round = 1
  while #items > 0 do
    local names, unfound = strings(), {}
    for _, item in ipairs(items) do
      names:append(guess(item)[round])
    end
    errors.checked(C.stk_preload(Strings.unwrap(names, "preloading"), wants_bytes))
    for i, item in ipairs(items) do
      unfound[#unfound + 1] = guess(item)[round + 1] and not files.exists(names[i]) and item or nil
    end
    handles.release_all(names)
    items, round = unfound, round + 1
  end
end

---@param items any[]
---@param guesses stoker.internal.Guesses
---@param visit fun(item: any)
local function visit_all(items, guesses, visit)
  if paths.is_url(guesses.read(items[1])[1]) then
    preload(items, guesses.read, true)
    if guesses.examined then
      preload(items, guesses.examined, false)
    end
  end
  for _, item in ipairs(items) do
    visit(item)
  end
end

---Calls `visit` on each item in order.
---@param items any[]
---@param guesses stoker.internal.Guesses
---@param visit fun(item: any)
function preloading.each(items, guesses, visit)
  for first = 1, #items, AT_ONCE do
    local some = table.move(items, first, math.min(first + AT_ONCE - 1, #items), 1, {})
    finally(function()
      C.stk_preload_clear()
    end, visit_all, some, guesses, visit)
  end
end

return preloading
