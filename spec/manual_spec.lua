local files = require("spec.support.files")
local manual = require("spec.support.manual")

describe("the manual", function()
  local folder

  before_each(function()
    folder = files.temporary_folder()
  end)

  for _, path in ipairs({ "README.md", "docs/tutorial.md", "docs/recipes.md" }) do
    it("can be followed in " .. path, function()
      assert.is_true(manual.follow(files.read(path), folder) > 0)
    end)
  end

  it("cannot be followed if a block fails, or prints something else", function()
    for page, pattern in pairs({
      ["```lua\nerror('planted')\n```"] = "ended with 1:.*planted",
      ["```sh\nmake test\nfalse\ntrue\n```"] = "ended with 1:\n$",
      ["```sh\necho a; echo b\n```\n```text\nb\n...\na\n```"] = "the page shows:\na\n",
    }) do
      assert.error_matches(function()
        manual.follow(page, folder)
      end, pattern)
    end
  end)

  it("has no broken links", function()
    local broken = {}
    for path in files.shell("find . -name '*.md' -not -path './build/*' -not -path './.*'"):gmatch("[^\n]+") do
      local links = manual.broken_links(path)
      broken[path] = links[1] and table.concat(links, " ")
    end
    assert.same({}, broken)
  end)

  it("would show a link to a missing page or heading", function()
    files.write(folder .. "/b.md", "# Format, `version` 1\n")
    local page = "[a](b.md#format-version-1) [b](b.md#format) [c](c.md) [d](#d) [e](https://example.org) `t[1](x)`"
    assert.same({ "b.md#format", "c.md", "#d" }, manual.broken_links(files.write(folder .. "/a.md", page)))
  end)
end)
