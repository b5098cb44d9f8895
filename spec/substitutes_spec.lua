local loading = require("spec.support.loading")

-- Samples up to `tall` are 3x2, and the others 2x3. Those from `first` to `last` are bad.
local SCRIPT = [[
  function D:init(o) self.o = o end
  function D:size() return 32 end
  function D:refuse(i) if i >= self.o.first and i <= self.o.last then stoker.bad_data("f" .. i, "bad") end end
  function D:sides(i) if i <= self.o.tall then return 2, 3 end return 3, 2 end
  function D:image_size(i) if self.o.unmeasured then self:refuse(i) end return self:sides(i) end
  function D:get(i) self:refuse(i) return { input = stoker.tensor.zeros("uint8", self:sides(i)) } end]]

describe("under group_by_aspect, a substitute", function()
  after_each(loading.clean_up)

  local function indices(options, seed, threads)
    local settings = { options = options, seed = seed, threads = threads, shuffle = true, batch_size = 4 }
    settings.on_error, settings.group_by_aspect = "substitute", true
    local all, loader = {}, loading.loader(SCRIPT, settings)
    for _, _, info in loader:run() do
      table.move(info.indices, 1, #info.indices, #all + 1, all)
    end
    loader:close()
    return all
  end

  for case, options in pairs({
    ["comes from the bad sample's group"] = { tall = 16, first = 5, last = 5 },
    ["finds the one good sample of a group"] = { tall = 4, first = 2, last = 4 },
    ["comes from another group if its own is all bad"] = { tall = 3, first = 1, last = 3 },
    ["suits the batch of a sample that has no size"] = { tall = 16, first = 20, last = 22, unmeasured = true },
    ["is found when only samples with no size share its group"] = { tall = 0, first = 1, last = 9, unmeasured = true },
  }) do
    it(case, function()
      for seed = 1, 20 do
        local delivered = indices(options, seed, 0) -- A batch of mixed shapes would raise.
        assert.equal(32, #delivered)
        assert.same(delivered, seed <= 2 and indices(options, seed, 2) or delivered)
      end
    end)
  end

  it("is any of its group", function()
    local drawn = {}
    for seed = 1, 40 do
      local seen = {}
      for _, index in ipairs(indices({ tall = 4, first = 1, last = 1 }, seed, 0)) do
        drawn[index], seen[index] = drawn[index] or seen[index], true
      end
    end
    assert.same({ [2] = true, [3] = true, [4] = true }, drawn)
  end)
end)
