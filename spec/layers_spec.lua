local files = require("stoker.files")

describe("the runtime's folders", function()
  local ORDER = { "core", "exchange", "kernels", "formats", "storage", "labels", "image", "loader" }

  it("include only those before them", function()
    local rank = {}
    for i, folder in ipairs(ORDER) do
      rank[folder] = i
    end
    assert.equal(#ORDER, #files.list("runtime", "folders"))
    local includes = 0
    for _, folder in ipairs(ORDER) do
      for _, name in ipairs(files.list("runtime/" .. folder, "files")) do
        for used in files.read(files.join("runtime", folder, name)):gmatch('#include "([^/"]*)') do
          assert(rank[used] and rank[used] <= rank[folder], ("%s/%s includes %s"):format(folder, name, used))
          includes = includes + 1
        end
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
