local ffi = require("ffi")
local files = require("spec.support.files")
local stoker = require("stoker")

describe("stoker.synthetic", function()
  local root

  before_each(function()
    root = files.temporary_folder()
  end)

  it("writes mattes that explain their targets", function()
    local size = 96
    stoker.synthetic.matting(root, { train = 3, val = 0, size = size, quality = 100 })
    assert.equal("00001_ball.jpg\n00002_ring_cplx.jpg\n00003_rod.jpg\n", files.read(root .. "/train.txt"))
    for name in io.lines(root .. "/train.txt") do
      local stem = root .. "/train/Images/" .. name:sub(1, -5)
      local function grey(ending)
        return stoker.image.load(stem .. ending, { channels = 1 }):tensor():totable()[1]
      end
      local target, background, mask, rho = grey(".jpg"), grey("_ref.jpg"), grey("_mask.png"), grey("_rho.png")
      local bytes = files.read(stem .. "_flow.flo")
      assert.equal("PIEH\96\0\0\0\96\0\0\0", bytes:sub(1, 12))
      assert.equal(12 + size * size * 4, #bytes)

      local flows = ffi.new("int16_t[?]", 2 * size * size)
      ffi.copy(flows, bytes:sub(13), #bytes - 12)
      local moved, error_sum = 0, 0
      for y = 1, size do
        for x = 1, size do
          local pixel = (y - 1) * size + x - 1
          local down, right = flows[2 * pixel], flows[2 * pixel + 1]
          moved = moved + ((down ~= 0 or right ~= 0) and 1 or 0)
          assert(mask[y][x] == 255 or mask[y][x] == 0 and rho[y][x] == 255 and down == 0 and right == 0)
          local expected = background[y + down][x + right] * rho[y][x] / 255
          error_sum = error_sum + (mask[y][x] == 255 and math.abs(target[y][x] - expected) or 0)
        end
      end
      assert.is_true(moved > size * size / 20)
      assert.near(0, error_sum / moved, 1) -- Both pictures have been through JPEG.
    end
  end)

  it("writes an image folder with a class for each shape", function()
    stoker.synthetic.imagefolder(root, { train = 4, val = 3, size = 40 })
    assert.same({ "ball", "ring", "rod" }, stoker.files.list(root .. "/val"))
    assert.same({ "00001.jpg", "00004.jpg" }, stoker.files.list(root .. "/train/ball"))
    assert.same({ 40, 30 }, { stoker.image.size(root .. "/val/rod/00003.jpg") })
  end)

  it("puts the object over a given background", function()
    local red = root .. "/red.png"
    stoker.image.new(5, 7, { 200, 0, 0 }):save(red)
    stoker.synthetic.imagefolder(root, { train = 1, val = 0, size = 64, backgrounds = { red } })
    local corner = stoker.image.load(root .. "/train/ball/00001.jpg"):crop(0, 0, 1, 1):tensor():view(3):totable()
    assert.near(200, corner[1], 3)
    assert.near(0, corner[2], 3)
  end)

  it("depends on its seed alone, and leaves stoker.random as it was", function()
    local function pixels(seed)
      return stoker.synthetic.texture(33, 17, seed):tensor():bytes()
    end
    stoker.random.seed(5)
    local expected = stoker.random.uniform()
    stoker.random.seed(5)
    local first = pixels(1)
    assert.equal(expected, stoker.random.uniform())
    assert.equal(first, pixels(1))
    assert.not_equal(first, pixels(2))
  end)

  it("names a wrong option", function()
    assert.error_matches(function()
      stoker.synthetic.matting(root, { sise = 8 })
    end, 'synthetic.matting: unknown option "sise"; did you mean "size"')
  end)
end)
