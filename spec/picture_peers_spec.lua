-- Every picture that support/picture_peers.py writes, against how Pillow or OpenCV reads it back.
-- These need TORCH_PYTHON: a Python with both.

local files = require("spec.support.files")
local loading = require("spec.support.loading")
local pictures = require("spec.support.pictures")
local stoker = require("stoker")

local image, mask, random = stoker.image, stoker.mask, stoker.random

local PYTHON = os.getenv("TORCH_PYTHON")
local with_peers = PYTHON and it or pending

describe("whatever Pillow or OpenCV writes or reads", function()
  local folder, cases = nil, {}

  setup(function()
    if not PYTHON then
      return
    end
    folder = files.temporary_folder()
    local output, code = files.shell(files.quote(PYTHON) .. " spec/support/picture_peers.py " .. files.quote(folder))
    assert(code == 0, output)
    for _, row in ipairs(pictures.read_table(folder .. "/pictures.tsv")) do
      row.path = folder .. "/" .. row.file
      cases[#cases + 1] = not pictures.missing_package(row.file) and row or nil
    end
    assert.is_true(#cases > 500)
  end)

  after_each(loading.clean_up)

  local function assert_equal(expected, got, case)
    assert(tostring(expected:size()) == tostring(got:size()), case.file .. " has the shape " .. tostring(got:size()))
    local difference = (got:to("float64") - expected):abs():max()
    assert(difference <= 1e-6, ("%s differs by %g"):format(case.file, difference))
  end

  ---The batches of a loader whose `get` is `body`, in which `path` is each case's in turn.
  local function load_all(chosen, body, settings)
    local paths = {}
    for i, case in ipairs(chosen) do
      paths[i] = ("%q"):format(case.path)
    end
    local script =
      "local paths = { %s } function D:size() return #paths end function D:get(i) local path = paths[i] %s end"
    settings.batch_size, settings.threads = 1, 0
    local loader = loading.loader(script:format(table.concat(paths, ", "), body), settings)
    return loading.epoch(loader), loader:stats()
  end

  with_peers("has their size, pixels, alpha and orientation, whole and by region", function()
    random.seed(1)
    for _, case in ipairs(cases) do
      local expected = stoker.npy.load(case.path .. ".npy")
      local options, width, height = { channels = expected:size(1), depth = 16 }, expected:size(3), expected:size(2)
      assert.same({ width, height }, { image.size(case.path) }, case.file)
      assert_equal(expected, image.load(case.path, options):tensor(), case)
      for _ = 1, 3 do
        local x, y = random.integer(0, width - 1), random.integer(0, height - 1)
        local w, h = random.integer(1, width - x), random.integer(1, height - y)
        local region = image.load(case.path, options):crop(x, y, w, h):tensor()
        assert_equal(expected:narrow(2, y + 1, h):narrow(3, x + 1, w), region, case)
      end
    end
  end)

  with_peers("has their values as a mask, or their alpha on request", function()
    for _, case in ipairs(cases) do
      if case.labels then
        local expected = stoker.npy.load(case.path .. ".labels.npy")
        assert_equal(expected, mask.load(case.path, { alpha_channel = false }):tensor(), case)
        local column = mask.load(case.path, { alpha_channel = false }):crop(1, 0, 1, expected:size(1)):tensor()
        assert_equal(expected:narrow(2, 2, 1), column, case)
      end
      local expected = stoker.npy.load(case.path .. ".npy")
      if expected:size(1) == 4 and expected[4]:min() < expected[4]:max() then
        assert_equal(expected[4], mask.load(case.path, { alpha_channel = true }):tensor(), case)
      end
    end
  end)

  with_peers("is no fault to strict_decode, and is counted if it is turned", function()
    local turned = 0
    for _, case in ipairs(cases) do
      turned = turned + (case.turned and 1 or 0)
    end
    local _, stats = load_all(cases, "return { width = stoker.image.load(path):width() }", { strict_decode = true })
    assert.is_true(turned > 50)
    assert.same({ opened = #cases, turned = turned }, stats.images)
  end)

  with_peers("has the pixels of Pillow's draft with fast_decode", function()
    local jpegs = {}
    for _, case in ipairs(cases) do
      jpegs[#jpegs + 1] = case.draft and case or nil
    end
    assert.is_true(#jpegs > 100)
    local body = "return { input = stoker.image.load(path):crop(16, 4, 16, 16):resize(4, 4) }"
    for i, batch in ipairs((load_all(jpegs, body, { fast_decode = true }))) do
      local expected = stoker.npy.load(jpegs[i].path .. ".draft.npy"):narrow(2, 2, 4):narrow(3, 5, 4)
      assert_equal(expected, stoker.tensor.from(batch.input[1], "uint8"), jpegs[i])
    end
  end)
end)
