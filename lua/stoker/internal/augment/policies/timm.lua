-- timm's RandAugment, which has other operations and magnitudes than torchvision's, and is described by a string.

local check = require("stoker.internal.base.check")
local draw = require("stoker.internal.augment.draw")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local operations = require("stoker.internal.augment.policies.operations")
local random = require("stoker.internal.base.random")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

local timm = { MOST_OPERATIONS = 100 }

local floor, max, min = math.floor, math.max, math.min

-- A deviation beyond this asks for uniform magnitudes.
local WIDEST_DEVIATION = 100

local SECTIONS = {
  m = { type = "integer", min = 0, default = 10 },
  n = { type = "integer", min = 0, max = timm.MOST_OPERATIONS, default = 2 },
  p = { type = "number", min = 0, max = 1, default = 0.5 },
  mstd = { type = "number", min = 0, default = 0 },
  mmax = { type = "integer", min = 1, default = 10 },
  inc = { one_of = { 0, 1 }, default = 0 },
  t = { one_of = { "3a", "3aw", "weights" } },
}

---An operation's argument from its level, which is a tenth of the magnitude.
---@alias stoker.internal.Amount fun(level: number, width: integer, height: integer): number

---@param most number
---@return stoker.internal.Amount
local function either_way(most)
  return function(level)
    return draw.sign() * level * most
  end
end

---@type stoker.internal.Amount
local function rising_factor(level)
  return level * 1.8 + 0.1
end

---@type stoker.internal.Amount
local function straying_factor(level)
  return max(0.1, 1 + draw.sign() * level * 0.9)
end

---@type table<string, stoker.internal.Amount>
local PLAIN = {
  Rotate = either_way(30),
  ShearX = either_way(0.3),
  ShearY = either_way(0.3),
  TranslateX = function(level, width)
    return draw.sign() * level * 0.45 * width
  end,
  TranslateY = function(level, _, height)
    return draw.sign() * level * 0.45 * height
  end,
  Brightness = rising_factor,
  Color = rising_factor,
  Contrast = rising_factor,
  Sharpness = rising_factor,
  Posterize = function(level)
    return min(8, floor(level * 4))
  end,
  Solarize = function(level)
    return min(256, floor(level * 256))
  end,
  SolarizeAdd = function(level)
    return min(128, floor(level * 110))
  end,
}

---With these, every operation grows stronger with the level.
---@type table<string, stoker.internal.Amount>
local INCREASING = tables.merged(PLAIN, {
  Brightness = straying_factor,
  Color = straying_factor,
  Contrast = straying_factor,
  Sharpness = straying_factor,
  Posterize = function(level)
    return max(0, 4 - floor(level * 4))
  end,
  Solarize = function(level)
    return 256 - min(256, floor(level * 256))
  end,
  Desaturate = function(level)
    return 0.5 - 0.5 * min(level, 1)
  end,
  GaussianBlur = function(level)
    return 0.1 + 1.9 * min(level, 1)
  end,
})

-- Each operation's weight. The sets that repeat give all the same one.
-- stylua: ignore
local SETS = {
  usual = {
    AutoContrast = 1, Equalize = 1, Invert = 1, Rotate = 1, Posterize = 1, Solarize = 1, SolarizeAdd = 1, Color = 1,
    Contrast = 1, Brightness = 1, Sharpness = 1, ShearX = 1, ShearY = 1, TranslateX = 1, TranslateY = 1,
  },
  ["3a"] = { Solarize = 1, Desaturate = 1, GaussianBlur = 1 },
  ["3aw"] = {
    Solarize = 6, Desaturate = 6, GaussianBlur = 6, Rotate = 3, ShearX = 2, ShearY = 2, Posterize = 1,
    AutoContrast = 1, Color = 1, Sharpness = 1, Contrast = 1, Brightness = 1, Equalize = 1, Invert = 1,
  },
  weights = {
    Rotate = 60, ShearX = 40, ShearY = 40, TranslateX = 20, TranslateY = 20, Color = 5, Sharpness = 5, AutoContrast = 5,
    Solarize = 1, SolarizeAdd = 1, Contrast = 1, Brightness = 1, Equalize = 1, Posterize = 1, Invert = 1,
  },
}
local MAY_REPEAT = { usual = true, ["3a"] = true }

---@param config string
---@return table<string, any> sections with defaults
local function parse(config)
  local what, sections = "RandAugment: " .. check.show(config), {}
  if not (config .. "-"):find("^rand%-") then
    check.fail(config, "RandAugment: the configuration", 'a string such as "rand-m9-mstd0.5-inc1"')
  end
  for section in config:gmatch("%-([^-]*)") do
    local key, value = section:match("^(t)(.*)$")
    if not key then
      key, value = section:match("^(%a+)(%d+%.?%d*)$")
    end
    if not key then
      errors.raise("%s: the section %s is not a name and a number, such as m9", what, check.show(section))
    elseif sections[key] then
      errors.raise("%s: %s is given twice", what, key)
    end
    sections[key] = key == "t" and value or tonumber(value)
  end
  return (schema.apply(sections, SECTIONS, what))
end

---A function that draws the names of `count` operations.
---@param set string
---@param count integer
---@return fun(): string[]
local function chooser(set, count)
  local tickets = {}
  for _, name in ipairs(tables.sorted_keys(SETS[set])) do
    for _ = 1, SETS[set][name] do
      tickets[#tickets + 1] = name
    end
  end
  check.integer(count, "RandAugment: n", 0, not MAY_REPEAT[set] and #tables.sorted_keys(SETS[set]) or nil)
  return function()
    local chosen, is_spent = {}, {}
    while #chosen < count do
      local name = tickets[1 + draw.up_to(#tickets - 1)]
      if not is_spent[name] then
        chosen[#chosen + 1], is_spent[name] = name, not MAY_REPEAT[set]
      end
    end
    return chosen
  end
end

---timm's fill is mid-grey, which has another number in each type.
---@param sample stoker.internal.Sample
---@return number
local function middle_grey(sample)
  local white = 255
  sample:recolor(function(picture)
    white = dtypes.WHITE[picture:dtype()]
    return picture
  end)
  return 128 * white / 255
end

---@param config string
---@param look stoker.internal.Look by default bilinear or bicubic at random, over grey
---@return stoker.Transform
function timm.RandAugment(config, look)
  local given = parse(config)
  local choose, amounts = chooser(given.t or "usual", given.n), (given.t or given.inc == 1) and INCREASING or PLAIN

  local function draw_level()
    local magnitude = given.mstd > WIDEST_DEVIATION and draw.uniform(0, given.m) or random.normal(given.m, given.mstd)
    return max(0, min(magnitude, given.mmax)) / 10
  end

  return operations.policy("RandAugment", look, function(sample, width, height)
    local fill = look.fill or middle_grey(sample)
    for _, name in ipairs(choose()) do
      if draw.chance(given.p) then
        local amount = amounts[name] and amounts[name](draw_level(), width, height) or 0
        local filter = look.filter or draw.chance(0.5) and "bilinear" or "bicubic"
        operations.BY_NAME[name == "Desaturate" and "Color" or name](sample, amount, { filter = filter, fill = fill })
      end
    end
  end)
end

return timm
