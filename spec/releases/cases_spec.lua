-- Runs each release's own programs, and holds their results to what they were.

local pictures = require("spec.support.pictures")
local releases = require("spec.releases.support.releases")
local snapshot = require("spec.releases.support.snapshot")

-- A case that needs an optional library ends its name "with" that.
local OPTIONAL = { FFmpeg = "video", libcurl = "url", libyaml = "yaml" }

for _, release in ipairs(releases.all()) do
  for _, group in ipairs(releases.scripts(release.folder .. "/cases")) do
    describe(("release %s keeps its %s:"):format(release.version, group), function()
      local cases, results = release:run("cases/" .. group .. ".lua"), release:read("cases/" .. group .. ".gz")

      it("every case is recorded", function()
        assert.same(releases.sorted_keys(results), releases.sorted_keys(cases))
      end)

      for _, name in ipairs(releases.sorted_keys(results)) do
        local test = pictures.missing_package(OPTIONAL[name:match("with (%a+)$")] or "") and pending or it
        test(name, function()
          snapshot.check(results[name], cases[name](), "result")
        end)
      end
    end)
  end
end
