local interface = require("spec.releases.support.interface")
local releases = require("spec.releases.support.releases")
local stoker = require("stoker")

local makers = {}

for _, release in ipairs(releases.all()) do
  local names = release:read("names.txt")
  for kind, make in pairs(release:has("values.lua") and release:run("values.lua") or {}) do
    makers[kind] = make
  end

  describe("release " .. release.version, function()
    it("keeps its modules, under both of their names", function()
      for module in pairs(names.modules) do
        assert(rawequal(require(module), module == "stoker" and stoker or stoker[module:match("%.(.*)")]), module)
      end
      for _, module in ipairs(names.callable) do
        assert(interface.is_callable(require(module)), module .. " cannot be called")
      end
    end)

    for _, module in ipairs(releases.sorted_keys(names.modules)) do
      it("keeps the names in " .. module, function()
        for name, was in pairs(names.modules[module]) do
          local value = require(module)[name]
          local kept = type(value) == was or was == "function" and interface.is_callable(value)
          assert(kept, ("%s.%s was a %s, and is %s"):format(module, name, was, tostring(value)))
        end
      end)
    end

    for _, kind in ipairs(releases.sorted_keys(names.methods)) do
      -- A video file cannot be opened without FFmpeg.
      local test = kind == "video" and require("spec.support.pictures").missing_package("video") and pending or it
      local make = makers[kind]
      test("keeps the methods of each " .. kind, function()
        local value, lost = make(), {}
        for _, name in ipairs(names.methods[kind]) do
          lost[#lost + 1] = not interface.has_method(value, name) and name or nil
        end
        if interface.has_method(value, "close") then
          value:close()
        end
        assert.same({}, lost)
      end)
    end
  end)
end
