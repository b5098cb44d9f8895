local interface = require("spec.releases.support.interface")
local releases = require("spec.releases.support.releases")

local WIDER_TYPES = { integer = "number", path = "string" }

local function has_type(rule, name)
  local types = "|" .. (rule.type or name) .. "|"
  return not rule.one_of and (types:find("|" .. name .. "|") or types:find("|" .. (WIDER_TYPES[name] or name) .. "|"))
end

local function admits(rule, value)
  for _, choice in ipairs(rule.one_of or {}) do
    if choice == value then
      return true
    end
  end
  if type(value) == "number" then
    local in_range = value >= (rule.min or value) and value <= (rule.max or value)
    return in_range and has_type(rule, value % 1 == 0 and "integer" or "number")
  end
  return has_type(rule, type(value) == "string" and "path" or type(value))
end

local function check_rule(name, was, is)
  assert(is, name .. " is gone")
  if not was.required then
    assert(not is.required, name .. " has become required")
    assert.same(was.default, is.default, "the default of " .. name)
  end
  if was.one_of then
    for _, value in ipairs(was.one_of) do
      assert(admits(is, value), ("%s no longer takes %s"):format(name, value))
    end
    return
  end
  for type_name in (was.type or "anything"):gmatch("[^|]+") do
    assert(has_type(is, type_name), ("%s no longer takes every %s"):format(name, type_name))
  end
  assert((is.min or -math.huge) <= (was.min or -math.huge), name .. " has a higher minimum")
  assert((is.max or math.huge) >= (was.max or math.huge), name .. " has a lower maximum")
end

for _, release in ipairs(releases.all()) do
  describe("release " .. release.version, function()
    local accepts, flags = release:read("accepts.txt"), release:read("flags.txt")

    for _, dataset in ipairs(releases.sorted_keys(accepts)) do
      it("keeps the options of " .. dataset, function()
        local rules = interface.accepts(dataset)
        for name, was in pairs(accepts[dataset]) do
          check_rule(name, was, rules[name])
        end
        for name, rule in pairs(rules) do
          assert(accepts[dataset][name] or not rule.required, name .. " is new and required")
        end
      end)
    end

    -- The cases run every flag, those that the help leaves out too.
    for _, command in ipairs(releases.sorted_keys(flags)) do
      it("keeps the defaults that the help of stoker " .. command .. " gives", function()
        local listed = interface.flags(command)
        for flag, default in pairs(flags[command]) do
          assert.equal(default, default and listed[flag], flag)
        end
      end)
    end
  end)
end
