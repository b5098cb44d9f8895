local stoker = require("stoker")

local image = stoker.image

describe("image:jpeg", function()
  local function noisy(width, height, color)
    return image.new(width, height, color):noise("uniform", 100, width):blur(3, 1)
  end

  it("equals encoding and decoding, whole and in any part", function()
    stoker.random.seed(1)
    for round = 1, 60 do
      local width, height, quality = stoker.random.integer(1, 90), stoker.random.integer(1, 90), round * 5 % 100 + 1
      local source = noisy(width, height, round % 4 == 0 and 128 or { 90, 128, 200 })
      local expected = image.decode(source:encode("jpeg", { quality = quality }), { channels = 0 })
      assert.same(expected:tensor():totable(), source:jpeg(quality):tensor():totable())
      local x, y = stoker.random.integer(0, width - 1), stoker.random.integer(0, height - 1)
      local w, h = stoker.random.integer(1, width - x), stoker.random.integer(1, height - y)
      assert.same(
        expected:crop(x, y, w, h):tensor():totable(),
        source:jpeg(quality):crop(x, y, w, h):tensor():totable()
      )
    end
  end)

  it("keeps the type", function()
    local source = noisy(20, 20, { 90, 128, 200 })
    assert.same(source:jpeg(50):float():tensor():totable(), source:float():jpeg(50):tensor():totable())
    assert.equal("uint16", source:uint16():jpeg(50):dtype())
  end)

  it("names what it cannot take", function()
    local refusals = {
      { image.new(4, 4, 0), 0, "jpeg: the quality must be a whole number from 1 to 100" },
      { image.new(4, 4, { 0, 0 }), 50, "jpeg: expected 1 or 3 channels, got 2" },
      { image.new(65501, 1, 0), 50, "at most 65500 pixels a side" },
    }
    for _, case in ipairs(refusals) do
      assert.error_matches(function()
        case[1]:jpeg(case[2])
      end, case[3], 1, true)
    end
  end)
end)
