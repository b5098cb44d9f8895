-- Whole collections of files, JPEG to WebP, TIFF and GIF, against how Pillow reads them.

local C = require("stoker.internal.base.runtime")
local files = require("spec.support.files")
local pictures = require("spec.support.pictures")
local stoker = require("stoker")

local image, random = stoker.image, stoker.random

local FIXTURES = "spec/fixtures/pictures/"

local function check_regions(path, whole, count)
  local width, height = whole:size(3), whole:size(2)
  for _ = 1, count do
    local x, y = random.integer(0, width - 1), random.integer(0, height - 1)
    local w, h = random.integer(1, width - x), random.integer(1, height - y)
    local expected = whole:narrow(2, y + 1, h):narrow(3, x + 1, w)
    local got = image.load(path):crop(x, y, w, h):tensor()
    assert(got:equal(expected), ("%s: the region %d, %d, %dx%d differs"):format(path, x, y, w, h))
  end
end

---Calls `check` with the path and row of each file that this build reads, and checks the error for the rest.
local function each_file(folder, table_path, check)
  local rows = pictures.read_table(table_path)
  assert.is_true(#rows > 40)
  for _, row in ipairs(rows) do
    local path, package = folder .. row.file, pictures.missing_package(row.file)
    if package then
      assert.error_matches(function()
        image.load(path)
      end, "install " .. package, 1, true)
    else
      check(path, row)
    end
  end
end

local function each_fixture(check)
  each_file(FIXTURES, "spec/fixtures/pictures.tsv", check)
end

local function check_size(path, row)
  assert.same({ tonumber(row.rgb_width), tonumber(row.rgb_height) }, { image.size(path) }, path)
end

describe("a picture file", function()
  before_each(function()
    random.seed(5)
  end)

  it("has Pillow's size, colours, alpha and luma", function()
    each_fixture(function(path, row)
      check_size(path, row)
      assert.equal(row.rgb_sha256_16, pictures.digest(image.load(path)), path)
      assert.equal(row.rgba_sha256_16, pictures.digest(image.load(path, { channels = 4 })), path)
      assert.equal(row.luma_sha256_16, pictures.digest(image.load(path, { channels = 1 })), path)
    end)
  end)

  it("gives any region as the crop of the whole", function()
    each_fixture(function(path)
      check_regions(path, image.load(path):tensor(), 40)
    end)
  end)

  it("is refused on loading if it is cut anywhere before the end of its pixels", function()
    each_fixture(function(path)
      local bytes, whole = files.read(path), image.load(path):tensor()
      for length = 0, math.floor(#bytes * 0.9), 7 do
        local loaded, result = pcall(image.decode, bytes:sub(1, length))
        assert(not loaded or result:tensor():equal(whole), ("%s, cut to %d bytes"):format(path, length))
        assert(loaded or length < 16 or result:find("truncated"), result)
      end
    end)
  end)

  it("reports each failed allocation, and reads correctly afterwards", function()
    each_fixture(function(path)
      local expected = image.load(path):tensor()
      for count = 0, math.huge do
        C.stk_fail_allocation_after(count)
        local done, result = pcall(function()
          return image.load(path):tensor()
        end)
        if C.stk_fail_allocation_after(-1) >= 0 then
          assert.is_true(count > 2 and result:equal(expected), path)
          break
        end
        assert(not done and result:find("out of memory"), path)
      end
    end)
  end)

  it("prints nothing, however damaged", function()
    local output, code = files.run(([[
      local stoker, folder, refused = require("stoker"), %q, 0
      stoker.limits.set({ max_pixels = 2 ^ 16 })
      for _, name in ipairs(stoker.files.list(folder)) do
        local bytes = stoker.files.read(folder .. name)
        for _ = 1, 60 do
          local at = stoker.random.integer(1, #bytes)
          local damaged = bytes:sub(1, at - 1) .. string.char(stoker.random.integer(0, 255)) .. bytes:sub(at + 1)
          refused = refused + (pcall(function() stoker.image.decode(damaged):tensor() end) and 0 or 1)
        end
      end
      assert(refused > 100 and refused < 2500, refused)
    ]]):format(FIXTURES))
    assert.same({ "", 0 }, { output, code })
  end)
end)

describe("the public test files", function()
  it("read as EXPECTED.tsv says, whole and by region", function()
    local folder = files.shared("data/files/")
    random.seed(6)
    each_file(folder, folder .. "EXPECTED.tsv", function(path, row)
      if row.flag == "pillow-fails" then
        return assert.error_matches(function()
          image.load(path)
        end, "12%-bit JPEG is not supported")
      end
      check_size(path, row)
      local whole = image.load(path):tensor()
      if row.flag == "float" then
        assert.near(tonumber(row.detail:match("mean=(.*)")), whole:mean(), 1e-4, path)
      elseif row.flag then
        for c, name in ipairs({ "r", "g", "b" }) do
          assert.near(tonumber(row["scaled_mean_" .. name]), whole[c]:mean(), 1e-3, path)
        end
      else
        assert.equal(row.rgb_sha256_16, pictures.digest(image.from(whole)), path)
      end
      check_regions(path, whole, whole:count() > 1e6 and 1 or 8)
    end)
  end)

  it("give a palette mask's indices", function()
    local labels = stoker.mask.load(files.shared("data/files/voc/2007_000063.png")):tensor()
    for label, count in pairs({ [0] = 72224, [9] = 78930, [12] = 27632, [255] = 8714 }) do
      assert.equal(count, labels:eq(label):sum())
    end
  end)

  it("give Middlebury's unknown pixels", function()
    local valid = stoker.flow.load(files.shared("data/files/flow/middlebury_flow_gt.flo")):valid():tensor()
    assert.equal(584 * 388 - 3622, valid:sum())
  end)
end)
