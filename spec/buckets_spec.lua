-- Aspect buckets. resume_spec.lua has what holds for all orders.

local schedules = require("spec.support.schedules")
local stoker = require("stoker")

local T, with = stoker.transforms, schedules.with

local WIDE, SQUARE, TALL = { 16, 32 }, { 24, 24 }, { 32, 16 }

local function shares(ratios, world_size, changes)
  local shown, settings = {}, with({ buckets = { WIDE, SQUARE, TALL }, ratios = ratios, batch_size = 2 }, changes or {})
  for rank = 0, world_size - 1 do
    local schedule = schedules.new(#ratios, with(settings, { rank = rank, world_size = world_size }))
    shown[rank + 1] = schedules.show(schedules.take(schedule))
  end
  return shown
end

describe("buckets", function()
  local RATIOS = { 2, 0.5, 0.5, 1, 0.5, 2, 0.5, 0.5, 2, 0.5, 0.5 }

  it("take each sample by the nearest ratio, and then by the nearest area", function()
    -- The square root of 2 lies midway between 1 and 2.
    assert.same({ "[0 1]@16x32 [2 3]@24x24 [4 5]@32x16" }, shares({ 0.1, 0.7, 0.71, 1.41, 1.42, 9 }, 1))
    assert.same({ "[0]@900x900" }, shares({ 1 }, 1, { buckets = { { 64, 64 }, { 900, 900 }, { 4000, 4000 } } }))
  end)

  it("agree with a search of every shape, over more samples than are measured at once", function()
    stoker.random.seed(1)
    local shapes, ratios = {}, {}
    for i = 1, 30 do
      shapes[i] = { 251 * stoker.random.integer(1, 6), 257 * stoker.random.integer(1, 6) }
    end
    for i = 1, 20000 do
      ratios[i] = stoker.random.integer(1, 56) / 8
    end
    local function distance(shape, ratio)
      local stretch, scaling = shape[1] / shape[2] / ratio, shape[1] * shape[2] / (1e6 * ratio)
      return math.abs(math.log(stretch)) + 1e-9 * math.abs(math.log(scaling))
    end
    local schedule = schedules.new(20000, { buckets = shapes, ratios = ratios, batch_size = 99 })
    for _, batch in ipairs(schedules.take(schedule)) do
      for _, index in ipairs(batch.indices) do
        local least = math.huge
        for _, shape in ipairs(shapes) do
          least = math.min(least, distance(shape, ratios[index]))
        end
        assert(distance(batch.size, ratios[index]) == least, "sample " .. index)
      end
    end
  end)

  it("put a rare shape's step anywhere in a shuffled epoch", function()
    local ratios = {}
    for i = 1, 200 do
      ratios[i] = i <= 10 and 2 or 1
    end
    for _, changes in ipairs({ { shuffle = true }, { shuffle_window = 2, shard_sizes = { 50, 50, 50, 50 } } }) do
      local settings = with({ buckets = { SQUARE, TALL }, ratios = ratios, batch_size = 10 }, changes)
      local schedule, in_first_half = schedules.new(200, settings), 0
      for _ = 1, 200 do
        for _, batch in ipairs(schedules.take(schedule, 10)) do
          in_first_half = in_first_half + (batch.size[1] == TALL[1] and 1 or 0)
        end
      end
      assert.near(100, in_first_half, 25)
    end
  end)

  it("may name their sides", function()
    assert.same({ "[0]@3x5" }, shares({ 1 }, 1, { buckets = { { width = 5, height = 3 } } }))
  end)

  it("are divided among the ranks one by one", function()
    assert.same({
      "[0 8]@32x16 [1 4]@16x32 [3]@24x24 [7 10]@16x32",
      "[5 0]@32x16 [2 6]@16x32 [3]@24x24 [9 1]@16x32",
    }, shares(RATIOS, 2))
    assert.same({ "[1 4]@16x32", "[2 6]@16x32" }, shares(RATIOS, 2, { drop_last = true }))
  end)

  it("leave for last the steps that a rank lacks without padding", function()
    assert.same({
      "[0 8]@32x16 [1 4]@16x32 [7 10]@16x32 [3]@24x24",
      "[5]@32x16 [2 6]@16x32 [9]@16x32",
    }, shares(RATIOS, 2, { even_shards = false }))
  end)

  it("give every epoch of a sampler one length under even_epochs", function()
    local function lengths(changes)
      local sampler = stoker.samplers.weighted({ 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 })
      local settings = { buckets = { WIDE, SQUARE, TALL }, ratios = RATIOS, sampler = sampler, world_size = 2 }
      local schedule, least, most = schedules.new(11, with(with(settings, { batch_size = 2 }), changes)), math.huge, 0
      for _ = 1, 200 do
        local count = #schedules.take(schedule)
        least, most = math.min(least, count), math.max(most, count)
      end
      return { least, most }
    end
    assert.same({ 3, 5 }, lengths({}))
    assert.same({ 5, 5 }, lengths({ even_epochs = true }))
    assert.same({ 1, 1 }, lengths({ even_epochs = true, drop_last = true }))
  end)

  it("name what is wrong with them", function()
    for message, changes in pairs({
      ["buckets and group_by_aspect both"] = { group_by_aspect = true },
      ["buckets and multiscale both"] = { multiscale = { sizes = { 3 } } },
      ['shard = "batches" cannot go with buckets'] = { shard = "batches" },
      ["even_epochs needs even_shards"] = { sampler = "class_balanced", even_epochs = true, even_shards = false },
      ["with buckets, iterations needs even_shards"] = { iterations = 5, even_shards = false },
      ["buckets needs a dataset with an image_size(i) method"] = { ratios = false },
      ["buckets must be a list of 1 to 256 shapes"] = { buckets = {} },
      ["each { height, width }"] = { buckets = { WIDE, step = 2 } },
      ["buckets[1] must be a list of two numbers"] = { buckets = { 16, 32 } },
      ["buckets[2] must be a list of two numbers"] = { buckets = { WIDE, { 3, 16, 32 } } },
      ["buckets[1]: the width must be"] = { buckets = { { 16, 0 } } },
    }) do
      assert.error_matches(function()
        schedules.new(1, with({ buckets = { WIDE }, ratios = { 1 }, world_size = 2 }, changes))
      end, message, 1, true)
    end
  end)
end)

describe("ResizeToCover", function()
  it("gives the smallest picture of the same shape that holds the size", function()
    local function covering(width, height, size)
      return { stoker.spatial.size(T.ResizeToCover(size)(stoker.image.new(width, height, 0))) }
    end
    assert.same({ 32, 24 }, covering(400, 300, WIDE))
    assert.same({ 43, 32 }, covering(400, 300, TALL))
    assert.same({ 32, 16 }, covering(2, 1, WIDE))
    assert.same({ 10, 33 }, covering(3, 10, 10))
  end)
end)

describe("Resize, given a bucket's shape", function()
  it("refuses a max_size that it could not keep", function()
    assert.error_matches(function()
      T.Resize({ max_size = 20 })(stoker.image.new(8, 8, 0), { size = WIDE })
    end, "max_size needs a size of one number")
  end)
end)

describe("a loader with buckets", function()
  -- The black square shows where a crop fell.
  local SCRIPT = [[
    local stoker = require("stoker")
    local T = stoker.transforms
    local SIDES = { { 66, 32 }, { 48, 48 }, { 32, 62 } }
    local Script = {}
    function Script:init(options, split) self.options, self.split = options, split end
    function Script:size() return 30 end
    function Script:shard_sizes() return { 10, 10, 10 } end
    function Script:image_size(i) return unpack(SIDES[i % 3 + 1]) end
    function Script:get(i, ctx)
      if self.options.bad and self.options.bad[i] then stoker.bad_data("file" .. i, "damaged") end
      local width, height = self:image_size(i)
      local dot = stoker.image.new(8, 8, { 0, 0, 0 })
      local input = stoker.image.new(width, height, { 255, 255, 255 }):paste(dot, width / 2 - 4, height / 2 - 4)
      if self.options.vandal then ctx.size[1] = ctx.size[1] + 1 end
      return { input = input, height = ctx.size[1] }
    end
    function Script:preprocess()
      return self.options.recipe and stoker.imagenet.recipe(self.split, self.options)
        or T.Compose({ T.ResizeToCover(), T.RandomCrop() })
    end
    return Script
  ]]
  local SHAPES = { WIDE, SQUARE, TALL }

  local function each_batch(changes, visit)
    local settings = { dataset = { source = SCRIPT }, buckets = SHAPES, batch_size = 4, threads = 2 }
    local loader, count = stoker.loader(with(settings, changes)), 0
    for _, batch, info in loader:run() do
      visit(batch, info, loader)
      count = count + #info.indices
    end
    loader:close()
    assert.equal(30, count)
  end

  local function has_its_shape(batch, info)
    assert.same({ #info.indices, 3, unpack(info.size) }, batch.input:size())
  end

  local function is_of_one_bucket(batch, info)
    has_its_shape(batch, info)
    for _, index in ipairs(info.indices) do
      assert.same(SHAPES[index % 3 + 1], info.size)
    end
  end

  it("gives the shape to the transforms, to the consumer and to single samples", function()
    each_batch({}, function(batch, info, loader)
      is_of_one_bucket(batch, info)
      assert.same(batch.input:totable()[1], loader:sample(info.indices[1]).input:tensor():totable())
    end)
  end)

  it("gives each sample a ctx.size of its own", function()
    each_batch({ options = { vandal = true } }, function(batch, info)
      for _, height in ipairs(batch.height:totable()) do
        assert.equal(info.size[1] + 1, height)
      end
    end)
  end)

  it("substitutes from the same bucket, and else keeps the batch's shape", function()
    local some, all_wide = { [3] = true, [4] = true, [8] = true, [30] = true }, {}
    for index = 3, 30, 3 do
      all_wide[index] = true
    end
    each_batch({ on_error = "substitute", options = { bad = some } }, is_of_one_bucket)
    each_batch({ on_error = "substitute", options = { bad = some }, shuffle_window = 1 }, is_of_one_bucket)
    each_batch({ on_error = "substitute", options = { bad = all_wide } }, has_its_shape)
  end)

  it("works with the ImageNet recipe", function()
    for _, split in ipairs({ "train", "val" }) do
      each_batch({ split = split, options = { recipe = "opencv" } }, is_of_one_bucket)
    end
  end)
end)

describe("the ImageNet recipe, given a shape", function()
  -- Red counts the columns, and green the rows.
  local planes = { {}, {}, {} }
  for y = 1, 250 do
    planes[1][y], planes[2][y], planes[3][y] = {}, {}, {}
    for x = 1, 250 do
      planes[1][y][x], planes[2][y][x], planes[3][y][x] = x, y, 0
    end
  end
  local ramps = stoker.image.from(stoker.tensor.from(planes, "uint8"))

  local function stretch(split)
    local recipe = stoker.imagenet.recipe(split, { normalize = false })
    local red, green = unpack(recipe(ramps, { size = { 21, 61 } }):tensor():totable())
    return math.abs(red[1][61] - red[1][1]) / 60 / ((green[21][1] - green[1][1]) / 20)
  end

  it("stretches a picture no more than it does for a square", function()
    assert.near(1, stretch("val"), 0.03)
    stoker.random.seed(1)
    for _ = 1, 30 do
      assert.near(0, math.log(stretch("train")), math.log(4 / 3) + 0.05)
    end
  end)
end)
