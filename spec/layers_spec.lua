local files = require("stoker.files")

describe("the runtime's folders", function()
  local ORDER = {
    "core",
    "exchange",
    "kernels",
    "storage",
    "formats",
    "video",
    "parsers",
    "targets",
    "image",
    "loader",
  }

  -- The text of every file at any depth, by its path below runtime/.
  local texts = {}
  local function gather(folder)
    for _, name in ipairs(files.list("runtime/" .. folder, "files")) do
      texts[files.join(folder, name)] = files.read(files.join("runtime", folder, name))
    end
    for _, name in ipairs(files.list("runtime/" .. folder, "folders")) do
      gather(files.join(folder, name))
    end
  end
  gather("")

  it("include only those before them", function()
    local rank = {}
    for i, folder in ipairs(ORDER) do
      rank[folder] = i
    end
    assert.equal(#ORDER, #files.list("runtime", "folders"))
    assert.is_string(texts["formats/jpeg/markers.c"])
    local includes = 0
    for path, text in pairs(texts) do
      local own = assert(rank[path:match("^[^/]*")], path .. " is in no known folder")
      for used in text:gmatch('#include "([^"]*)') do
        assert(texts[used] and rank[used:match("^[^/]*")] <= own, ("%s includes %s"):format(path, used))
        includes = includes + 1
      end
    end
    assert.is_true(includes > 100)
  end)
end)

describe("the bundled datasets", function()
  it("use only public names", function()
    for _, name in ipairs(files.list("datasets", "files")) do
      local source = files.read("datasets/" .. name)
      assert.is_nil(
        source:match('require%("stoker%.internal')
          or source:match('require%("ffi')
          or source:match("[%w)][.:]_%a+%f[(]"),
        name
      )
    end
  end)
end)
