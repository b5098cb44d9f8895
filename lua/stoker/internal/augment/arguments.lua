-- Reads the arguments of a transform's constructor, so that nothing is left to check per sample.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local filters = require("stoker.internal.values.filters")
local next = require("stoker.internal.base.traversal").next
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

local arguments = {}

arguments.SIZE = { "size" }
arguments.ANTIALIAS = { "antialias", type = "boolean", default = true }
arguments.FILL = { "fill", default = 0 }
arguments.PADDING_MODE = { "padding_mode", one_of = tables.sorted_keys(filters.BORDERS), default = "constant" }

---@class stoker.internal.Parameter: stoker.Rule
---@field [1] string its name
---@field implied any a default that the transform applies itself, since it must know whether one was given

---@param value any
---@return boolean
local function is_options(value)
  if type(value) ~= "table" or getmetatable(value) then
    return false
  end
  for key in pairs(value) do
    if type(key) == "string" then
      return true
    end
  end
  return next(value) == nil
end

---Refuses a table with a key that is not a place in a list.
---@generic T
---@param list T
---@param what string
---@return T
function arguments.no_names(list, what)
  for _, key in ipairs(type(list) == "table" and not getmetatable(list) and tables.sorted_keys(list) or {}) do
    if type(key) ~= "number" or key < 1 or key % 1 ~= 0 then
      errors.raise("%s must be a list, but has the key %s", what, check.show(key))
    end
  end
  return (check.no_gaps(list, what))
end

---@param parameters stoker.internal.Parameter[]
---@return table<string, stoker.Rule>
function arguments.rules(parameters)
  local rules = {}
  for _, parameter in ipairs(parameters) do
    rules[parameter[1]] = parameter
  end
  return rules
end

---Arguments by name. They are given in the order of `parameters`, or by name in a last table.
---@param what string
---@param parameters stoker.internal.Parameter[]
---@param ... any
---@return table<string, any>
function arguments.read(what, parameters, ...)
  local list, given = { ... }, {}
  local count = table.maxn(list)
  if is_options(list[count]) then
    given, count = tables.merged(list[count]), count - 1
  end
  if count > #parameters then
    errors.raise("%s takes at most %d arguments, got %d", what, #parameters, count)
  end
  for i, parameter in ipairs(parameters) do
    local name = parameter[1]
    if i <= count and list[i] ~= nil then
      if given[name] ~= nil then
        errors.raise("%s: %s is given both by position and by name", what, name)
      end
      given[name] = list[i]
    end
  end
  return schema.apply(given, arguments.rules(parameters), what)
end

---@param default stoker.Filter
---@return stoker.internal.Parameter
function arguments.interpolation(default)
  return { "interpolation", one_of = tables.sorted_keys(filters.BY_NAME), default = default }
end

---The same for a transform that warps.
---@param default stoker.Filter
---@return stoker.internal.Parameter
function arguments.warp_interpolation(default)
  return { "interpolation", one_of = tables.sorted_keys(filters.FOR_WARPS), default = default }
end

-- PyTorch resizes as OpenCV does when it is told not to antialias.
local WITHOUT_ANTIALIAS = { bilinear = "opencv_bilinear", bicubic = "opencv_bicubic" }
local ALWAYS_ANTIALIAS = { lanczos = true, hamming = true, box = true, opencv_area = true }

arguments.WITHOUT_ANTIALIAS = WITHOUT_ANTIALIAS

---@param given table<string, any> with interpolation, and perhaps antialias
---@return stoker.Filter
function arguments.filter(given)
  if given.antialias == false and ALWAYS_ANTIALIAS[given.interpolation] then
    errors.raise('antialias cannot be false with the interpolation "%s", which always antialiases', given.interpolation)
  end
  return given.antialias == false and WITHOUT_ANTIALIAS[given.interpolation] or given.interpolation
end

---@param name string
---@return stoker.internal.Parameter
function arguments.flag(name)
  return { name, type = "boolean", default = false }
end

---@param default number
---@return stoker.internal.Parameter
function arguments.probability(default)
  return { "p", type = "number", min = 0, max = 1, default = default }
end

---A checked copy of a list of numbers.
---@param value any
---@param what string
---@param low number?
---@param high number?
---@return number[]
function arguments.numbers(value, what, low, high)
  if type(value) ~= "table" or #value == 0 then
    check.fail(value, what, "a list of numbers")
  end
  arguments.no_names(value, what)
  local numbers = {}
  for i = 1, #value do
    numbers[i] = check.number(value[i], ("%s[%d]"):format(what, i), low, high)
  end
  return numbers
end

---A number, or a checked copy of a list with one for each channel.
---@param value any
---@param what string
---@return number|number[]
function arguments.per_channel(value, what)
  return type(value) == "number" and check.number(value, what) or arguments.numbers(value, what)
end

local FILL_RULES = { image = {}, mask = { type = "number" }, others = {} }

---A fill for a step: as `per_channel` gives, or from `{ image =, mask =, others = }` a list that also has a `mask`.
---@param value any
---@param name string the transform's
---@return number|number[]
function arguments.fill(value, name)
  local what = name .. ": fill"
  if not is_options(value) or next(value) == nil then
    return arguments.per_channel(value, what)
  end
  local by_kind = schema.apply(value, FILL_RULES, what)
  local others = by_kind.others ~= nil and arguments.per_channel(by_kind.others, what .. ".others") or nil
  local for_images = by_kind.image ~= nil and arguments.per_channel(by_kind.image, what .. ".image") or others or 0
  local fill = type(for_images) == "number" and { for_images } or for_images --[[@as table]]
  fill.mask = by_kind.mask or type(others) == "number" and others or nil
  return fill
end

---@param value any
---@param what string
---@param low number?
---@param high number?
---@return number, number
function arguments.pair(value, what, low, high)
  if type(value) ~= "table" or #value ~= 2 then
    check.fail(value, what, "a list of two numbers")
  end
  local pair = arguments.numbers(value, what, low, high)
  return pair[1], pair[2]
end

---The ends of `{ least, most }`.
---@param value any
---@param what string
---@param low number?
---@param high number?
---@return number, number
function arguments.range(value, what, low, high)
  local least, most = arguments.pair(value, what, low, high)
  if least > most then
    errors.raise("%s must be { least, most }, got { %.14g, %.14g }", what, least, most)
  end
  return least, most
end

---A range of whole numbers, for which a number n stands for `{ n, n }`.
---@param value any
---@param what string
---@param low integer
---@param high integer
---@return integer, integer
function arguments.whole_range(value, what, low, high)
  if type(value) ~= "table" then
    return check.integer(value, what, low, high), value
  end
  local least, most = arguments.range(value, what, low, high)
  return check.integer(least, what), check.integer(most, what)
end

---A range, for which a number d stands for `{ -d, d }`.
---@param value any
---@param what string
---@param limit number?
---@return number, number
function arguments.symmetric_range(value, what, limit)
  if type(value) == "number" then
    return -check.number(value, what, 0, limit), value
  end
  return arguments.range(value, what, limit and -limit, limit)
end

---@param size any
---@param what string
---@return integer height or the only number
---@return integer? width
local function sides(size, what)
  if type(size) == "number" then
    return check.side(size, what)
  elseif type(size) ~= "table" or #size < 1 or #size > 2 then
    check.fail(size, what, "a whole number or { height, width }")
  end
  return check.side(size[1], what), #size == 2 and check.side(size[2], what) or nil
end

---A function from ctx to the height and width, or to one number if only one was given.
---@param size any a number, `{ height, width }`, a function of ctx, or nil for `ctx.size`
---@param name string the transform's
---@return fun(ctx: table?): integer, integer?
function arguments.size(size, name)
  local what = name .. ": size"
  if size == nil then
    return function(ctx)
      if not (ctx and ctx.size) then
        errors.raise(
          "%s was given no size, so it needs ctx.size, which a loader sets under multiscale or buckets",
          name
        )
      end
      return sides(ctx.size, what)
    end
  elseif type(size) == "function" then
    return function(ctx)
      return sides(size(ctx), what)
    end
  end
  local height, width = sides(arguments.no_names(size, what), what)
  return function()
    return height, width
  end
end

---@param size any
---@param name string
---@return fun(ctx: table?): integer, integer width and height; one number means a square
function arguments.crop_size(size, name)
  local size_for = arguments.size(size, name)
  return function(ctx)
    local height, width = size_for(ctx)
    return width or height, height
  end
end

return arguments
