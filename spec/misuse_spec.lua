local files = require("spec.support.files")

describe("misusing the API", function()
  it("refuses a list with a gap, rather than dropping what follows it", function()
    local stoker = require("stoker")
    local picture, boxes = stoker.image.new(2, 2, 0), stoker.boxes({}, 2, 2)
    for take, item in pairs({
      [stoker.strings] = "a",
      [stoker.clip] = picture,
      [stoker.clip.concat] = stoker.clip({ picture }),
      [stoker.image.concat] = picture,
      [stoker.boxes.concat] = boxes,
      [stoker.tensor.from] = 1,
      [stoker.tensor.concat] = picture:tensor(),
      [stoker.targets.stack] = stoker.targets.heatmaps(stoker.keypoints({ { 1, 1 } }, 8, 8), { size = 1 }),
      [function(rows)
        return stoker.boxes(rows, 2, 2)
      end] = { 0, 0, 1, 1 },
    }) do
      take({ item, item })
      assert.error_matches(function()
        take({ [1] = item, [3] = item })
      end, "item 2 is missing")
    end
  end)

  it("gives a result or a clear error, and never a crash", function()
    local folder, checkout = files.temporary_folder(), files.shell_in(".", "pwd"):gsub("\n$", "")
    local function absolute(paths)
      return files.quote((";" .. paths)
        :gsub(";([^/;])", function(first)
          return ";" .. checkout .. "/" .. first
        end)
        :sub(2))
    end
    local output, code = files.shell(
      ("cd %s && STOKER_INDEX_CACHE=off LUA_PATH=%s LUA_CPATH=%s timeout 600 luajit %s %d %d"):format(
        files.quote(folder),
        absolute(package.path),
        absolute(package.cpath),
        files.quote(checkout .. "/spec/fixtures/misuse.lua"),
        tonumber(os.getenv("MISUSE_SEED")) or 1,
        tonumber(os.getenv("MISUSE_ROUNDS")) or 25
      )
    )
    files.remove(folder)
    assert.matches("^%d%d%d functions\n$", output)
    assert.equal(0, code)
  end)
end)
