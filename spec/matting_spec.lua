local ffi = require("ffi")
local files = require("spec.support.files")
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local FIXTURES = "spec/fixtures/torch7/"
local image = stoker.image

local function first_batch(split, options, settings)
  settings = settings or {}
  settings.dataset, settings.split, settings.options, settings.shuffle = "matting", split, options, false
  settings.batch_size, settings.threads = 4, settings.threads or 2
  local loader = stoker.loader(settings)
  local _, batch = loader:run()()
  loader:close()
  return batch
end

local function expect_recorded(prefix, slot, sample)
  for key, tolerance in pairs({ input = 0.006, mask = 0, rho = 0.006, flow = 0.006, trimap = sample.trimap and 0 }) do
    local expected =
      stoker.npy.load(("%sbatches/%s_%s.npy"):format(FIXTURES, prefix, key == "input" and key or key .. "s"))
    local largest, over = pixels.difference(expected[slot], sample[key], tolerance)
    assert(over == 0, ("%s of sample %d: %d values differ, by up to %g"):format(key, slot, over, largest))
  end
end

describe("matting, beside the Torch7 loader,", function()
  for _, scale in ipairs({ 64, 48 }) do
    it("gives the validation batch at " .. scale, function()
      local options =
        { data_dir = FIXTURES .. "matting", filter = "torch7", data_aug = false, scale_w = scale, scale_h = scale }
      local batch = first_batch("val", options)
      for slot = 1, 4 do
        assert.equal("float32", batch.mask:dtype())
        expect_recorded(
          "val" .. scale,
          slot,
          { input = batch.input[slot], mask = batch.mask[slot], rho = batch.rho[slot], flow = batch.flow[slot] }
        )
      end
    end)
  end

  local function recorded_samples(name)
    local samples = {}
    for line in io.lines(FIXTURES .. "batches/" .. name .. "_draws.tsv") do
      local epoch, slot, file, call, result = line:match("^([1-9])\t(%d)\t(%d+)%S*\t(%S+)\t(.*)$")
      if epoch and call ~= "random(1,1)" and not call:find("^rand%(") then
        local at = (epoch - 1) * 4 + slot
        samples[at] = samples[at] or { epoch = epoch, slot = tonumber(slot), index = tonumber(file) }
        table.insert(samples[at], { call = call, result = result })
      end
    end
    return samples
  end

  ---Stands in for stoker.random, and checks that each draw asks for the range that Torch7 did.
  local function replaying(draws)
    local function take()
      local draw = assert(table.remove(draws, 1), "more draws than were recorded")
      local name, low, high = draw.call:match("^(%a+)%(([^,]*),?(.*)%)$")
      return name, tonumber(low), tonumber(high), draw.result
    end
    return {
      uniform = function(low, high)
        local name, from, to, result = take()
        assert.equal("uniform", name)
        if from == 0 and to == 2 then -- An angle.
          return (result - 1) * high
        end
        assert.same({ from, to }, { low or 0, high or 1 })
        return tonumber(result)
      end,
      integer = function(low, high)
        if high == 2 ^ 52 then -- The noise's seed.
          return 0
        end
        local name, from, to, result = take()
        assert.same(name == "uniform" and { 0, to } or to and { from, math.floor(to) } or { 1, from }, { low, high })
        return math.floor(result)
      end,
      permutation = function()
        return assert(load("return {" .. select(4, take()) .. "}"))()
      end,
    }
  end

  local RECORDINGS = {
    train56 = { scale = 64, crop = 56, in_trimap = true },
    train28 = { scale = 32, crop = 28, in_trimap = true, in_bg = true },
    rot20 = { scale = 24, crop = 20, data_rot = true },
  }
  for name, recording in pairs(RECORDINGS) do
    it("gives " .. name .. " from the recorded choices", function()
      local loader = stoker.loader({
        dataset = "matting",
        threads = 0,
        options = {
          data_dir = FIXTURES .. "matting",
          filter = "torch7",
          noise = 0,
          scale_w = recording.scale,
          scale_h = recording.scale,
          crop_w = recording.crop,
          crop_h = recording.crop,
          in_trimap = recording.in_trimap,
          in_bg = recording.in_bg,
          data_rot = recording.data_rot,
        },
      })
      local random = stoker.random
      local real = { uniform = random.uniform, integer = random.integer, permutation = random.permutation }
      local function install(functions)
        for key, draw in pairs(functions) do
          random[key] = draw
        end
      end
      finally(function()
        install(real)
        loader:close()
      end)
      local samples = recorded_samples(name)
      assert.equal(name == "train28" and 8 or 4, #samples)
      for _, draws in ipairs(samples) do
        install(replaying(draws))
        local sample = loader:dataset():get(draws.index)
        assert.equal(0, #draws)
        expect_recorded(name == "train28" and "train28_epoch" .. draws.epoch or name, draws.slot, sample)
      end
    end)
  end
end)

describe("matting", function()
  it("takes root as another name for data_dir", function()
    local root = "spec/fixtures/torch7/matting"
    local function size(options)
      local loader = stoker.loader({ dataset = "matting", options = options, threads = 0 })
      loader:close()
      return loader:size()
    end
    assert.same({ 4, 4 }, { size({ root = root }), size({ data_dir = root }) })
    assert.error_matches(function()
      size({ root = root, data_dir = "." })
    end, "root and data_dir are one option")
    assert.error_matches(size, '"root", or "data_dir", is required')
  end)

  local folder
  before_each(function()
    folder = files.temporary_folder()
  end)

  local function flo(element, first, second, side)
    local values = ffi.new(element .. "[?]", 2 * side * side)
    for i = 0, side * side - 1 do
      values[2 * i], values[2 * i + 1] = first, second
    end
    return "PIEH" .. ffi.string(ffi.new("int32_t[2]", side, side), 8) .. ffi.string(values, ffi.sizeof(values))
  end

  ---Flat grey pictures, a square object, and a flow of 3 right and 5 down.
  local function write_set(names, changes)
    local square = image.new(16, 16, 0):paste(image.new(8, 8, 255), 4, 4)
    for _, name in ipairs(names) do
      local contents = {
        [".jpg"] = image.new(16, 16, { 128, 128, 128 }):encode("jpeg"),
        ["_ref.jpg"] = image.new(16, 16, { 128, 128, 128 }):encode("jpeg"),
        ["_mask.png"] = square:encode("png"),
        ["_rho.png"] = image.new(16, 16, 255):encode("png"),
        ["_flow.flo"] = flo("int16_t", 5, 3, 16),
      }
      for suffix, bytes in pairs(contents) do
        files.write(("%s/train/Images/%s%s"):format(folder, name, suffix), (changes or {})[name .. suffix] or bytes)
      end
    end
    files.write(folder .. "/train.txt", table.concat(names, ".jpg\n") .. ".jpg\n")
    return { data_dir = folder, scale_w = 16, scale_h = 16, crop_w = 16, crop_h = 16 }
  end

  local function each_sample(options, count, visit)
    local loader = stoker.loader({ dataset = "matting", options = options, iterations = count, threads = 2 })
    for _, batch, info in loader:run() do
      visit(batch, info.indices[1])
    end
    loader:close()
  end

  it("takes a mask's shape from its alpha, where its colours have none", function()
    local function painted(ground, object)
      return image.new(16, 16, ground):paste(image.new(8, 8, object), 4, 4):encode("png")
    end
    local options = write_set({ "black", "empty", "full", "white" }, {
      ["black_mask.png"] = painted({ 0, 0, 0, 0 }, { 0, 0, 0, 255 }),
      ["empty_mask.png"] = painted({ 0, 0, 0, 255 }, { 0, 0, 0, 255 }),
      ["full_mask.png"] = painted({ 255, 255, 255, 255 }, { 255, 255, 255, 255 }),
      ["white_mask.png"] = painted({ 255, 255, 255, 0 }, { 255, 255, 255, 255 }),
    })
    options.data_aug = false
    local masks = first_batch("train", options).mask
    for slot, area in ipairs({ 64, 0, 256, 64 }) do
      assert.equal(256 + area, masks[slot]:sum())
    end
  end)

  it("reads both kinds of .flo, RGB masks, and names with jpg in them", function()
    local square = image.new(16, 16, { 0, 0, 0 }):paste(image.new(8, 8, { 255, 255, 255 }), 4, 4)
    local options = write_set({ "a", "myjpg1.v2_cplx" }, {
      ["myjpg1.v2_cplx_flow.flo"] = flo("float", 3, 5, 16),
      ["myjpg1.v2_cplx_mask.png"] = square:encode("png"),
    })
    options.data_aug = false
    local batch = first_batch("train", options)
    assert.same({ { 5, 3, 1 }, { 5, 3, 0.5 } }, batch.flow[{ {}, {}, 1, 1 }]:totable())
    assert.same(batch.mask[1]:totable(), batch.mask[2]:totable())
    assert.equal(16 * 16 + 8 * 8, batch.mask[2]:sum())
  end)

  it("names both files when sizes disagree", function()
    local options = write_set({ "a" }, { ["a_flow.flo"] = flo("int16_t", 0, 0, 8) })
    assert.error_matches(function()
      first_batch("train", options)
    end, "a_flow%.flo: its size is 8x8, but .*a%.jpg is 16x16")
  end)

  it("reports its files and their size without decoding", function()
    local loader = stoker.loader({ dataset = "matting", options = write_set({ "a" }), group_by_aspect = true })
    assert.same({ 16, 16 }, { loader:dataset():image_size(1) })
    assert.equal(5, #loader:dataset():will_read(1))
    loader:close()
  end)

  it("refuses an empty list", function()
    files.write(folder .. "/train.txt", "\n")
    assert.error_matches(function()
      first_batch("train", { data_dir = folder })
    end, "train%.txt: it lists no samples")
  end)

  it("refuses a crop larger than the scale", function()
    assert.error_matches(function()
      first_batch("train", { data_dir = folder, crop_w = 600 })
    end, "the crop, 600x448, is larger than the scale, 512x512")
  end)

  it("adds the same bounded noise to both pictures", function()
    each_sample(write_set({ "a" }), 5, function(batch)
      local background, target = batch.input[{ 1, { 1, 3 }, { 1, 2 } }], batch.input[{ 1, { 4, 6 }, { 1, 2 } }]
      local spread = background:max() - background:min()
      assert.is_true(spread > 0.02 and spread < 0.05 * 1.2 ^ 3 * 1.2)
      pixels.assert_close(background, target, 0.002) -- Contrast follows each picture's own mean.
    end)
  end)

  it("never turns water upside down", function()
    local flipped = { 0, 0 }
    each_sample(write_set({ "glass", "water" }), 300, function(batch, index)
      flipped[index] = flipped[index] + (batch.flow[{ 1, 1, 1, 1 }] < 0 and 1 or 0)
    end)
    assert.is_true(flipped[1] > 5 and flipped[1] < 30) -- A tenth of 150.
    assert.equal(0, flipped[2])
  end)

  it("draws every crop offset", function()
    local options, seen = write_set({ "a" }), {}
    options.data_aug, options.crop_w = false, 14
    each_sample(options, 60, function(batch)
      seen[select(1, stoker.mask.from(batch.mask[1] - 1):bounding_box()) - 1] = true
    end)
    assert.same({ true, true, true }, seen)
  end)

  it("gives an empty mask an empty trimap, and ignores an empty partner", function()
    local options = write_set({ "a", "empty" }, { ["empty_mask.png"] = image.new(16, 16, 0):encode("png") })
    options.in_trimap = true
    each_sample(options, 100, function(batch, index)
      assert.equal(index == 1 and 64 or 0, batch.trimap:gt(0):sum())
    end)
  end)

  it("gives the same bytes on any number of threads", function()
    local options = {
      data_dir = FIXTURES .. "matting",
      in_trimap = true,
      data_rot = true,
      scale_w = 80,
      scale_h = 70,
      crop_w = 60,
      crop_h = 50,
    }
    local expected = first_batch("train", options, { threads = 0 })
    assert.same({ 4, 6, 50, 60 }, expected.input:size():totable())
    for key, tensor in pairs(first_batch("train", options, { threads = 3 })) do
      assert(expected[key]:bytes() == tensor:bytes(), key)
    end
  end)
end)
