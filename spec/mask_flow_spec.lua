local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local function numbers(value)
  return (pixels.numbers(value))
end

local function mask_of(rows, options, dtype)
  return stoker.mask.from(stoker.tensor.from(rows, dtype or "uint8"), options)
end

describe("a mask", function()
  it("is never blended, and takes its own fill", function()
    local mask = mask_of({ { 3, 9 } })
    assert.same({ 3, 3, 9, 9 }, numbers(mask:resize(4, 1, "bicubic")))
    assert.same({ 255, 3, 9 }, numbers(mask:pad(1, 0, 0, 0, { fill = 7 })))
    assert.same({ 0, 3 }, numbers(mask_of({ { 3, 9 } }, { fill = 0 }):warp({ 1, 0, 0.7, 0, 1, 0 }, 2, 1)))
  end)

  it("keeps wide labels exactly", function()
    assert.same({ 70000, -1 }, numbers(mask_of({ { -1, 70000 } }, nil, "int64"):hflip()))
    assert.same({ 300, 65535 }, numbers(stoker.mask.decode(pixels.image({ { 300, 65535 } }, "uint16"):encode("png"))))
    assert.error_matches(function()
      mask_of({ { 2 ^ 24 + 1 } }, nil, "int32")
    end, "labels must be within")
  end)

  it("changes units, with its fill, and is still not blended", function()
    local depth = mask_of({ { 1026, 65535 } }, { fill = 0 }, "uint16"):linear(1 / 4, 1)
    assert.equal("float32", depth:dtype())
    assert.same({ 1, 257.5, 257.5, 16384.75, 16384.75 }, numbers(depth:resize(4, 1):pad(1, 0, 0, 0)))
  end)

  it("combines as a set", function()
    local a, b = mask_of({ { 0, 0, 2, 2 } }), mask_of({ { 0, 5, 0, 5 } })
    assert.same({ 0, 5, 2, 2 }, numbers(a:union(b)))
    assert.same({ 0, 0, 0, 2 }, numbers(a:intersection(b)))
    assert.same({ 0, 0, 2, 0 }, numbers(a:difference(b)))
    assert.same({ 1, 1, 0, 0 }, numbers(a:invert()))
  end)

  it("finds its bounding box", function()
    local dots =
      stoker.image.new(40, 30, 0):paste(stoker.image.new(1, 1, 4), 17, 3):paste(stoker.image.new(2, 2, 1), 30, 20)
    assert.same({ 17, 3, 15, 19 }, { stoker.mask.from(dots):bounding_box() })
    assert.same({ 17, 3, 15, 19 }, { stoker.mask.from(dots:float()):bounding_box() })
    assert.is_nil(mask_of({ { 0, 0 } }):bounding_box())
  end)
end)

describe("a flow", function()
  local NAN = 0 / 0
  local function flow_of(horizontal, vertical, options)
    return stoker.flow.from(stoker.tensor.from({ horizontal, vertical }, "float32"), options)
  end
  local uniform = flow_of({ { 3, 3 }, { 3, 3 } }, { { 1, 1 }, { 1, 1 } })

  local function vector(flow)
    return numbers(flow:crop(0, 0, 1, 1))
  end

  it("scales, flips and turns its vectors", function()
    assert.same({ 6, 0.5 }, vector(uniform:resize(4, 1)))
    assert.same({ -3, 1 }, vector(uniform:hflip()))
    assert.same({ 3, -1 }, vector(uniform:vflip()))
    assert.same({ 1, -3 }, vector(uniform:warp({ 0, 1, 0, -1, 0, 2 }, 2, 2)))
  end)

  it("never blends an unknown pixel in", function()
    local holed = flow_of({ { 8, NAN, 8, 8 } }, { { 2, 2, 2, 2 } }, { fill = -1 })
    for _, filter in ipairs({ "bilinear", "bicubic", "opencv_bilinear", "nearest" }) do
      local resized = holed:resize(8, 1, filter)
      assert.same({ 1, 1, 0, 0, 1, 1, 1, 1 }, numbers(resized:valid()))
      pixels.assert_close(
        pixels.image({ { 16, 16, -1, -1, 16, 16, 16, 16 } }, "float32"),
        resized:image():select(1),
        1e-5
      )
    end
    local shifted = holed:warp({ 1, 0, 0.25, 0, 1, 0 }, 5, 1):image():select(1)
    pixels.assert_close(pixels.image({ { 8, -1, 8, 8, -1 } }, "float32"), shifted, 1e-5)
  end)

  it("gives NaN for new pixels unless it has a fill", function()
    local value = vector(uniform:pad(1, 0, 0, 0, { mode = "reflect" }))[1]
    assert.is_true(value ~= value)
    assert.same({ 0, 0 }, vector(flow_of({ { 3 } }, { { 1 } }, { fill = 0 }):pad(1, 0, 0, 0)))
  end)

  it("takes validity from a mask", function()
    local flow = flow_of({ { 3, 4 } }, { { 1, 2 } }, { valid = mask_of({ { 0, 9 } }), fill = 0 })
    assert.same({ 0, 4, 0, 2 }, numbers(flow))
  end)
end)

describe("a trimap", function()
  it("puts a band around soft alpha", function()
    local alpha = pixels.image({ { 0, 0, 0, 90, 255, 255, 255 } })
    assert.same({ 0, 0, 0, 1, 2, 2, 2 }, numbers(stoker.trimap.from_alpha(alpha, 1)))
    assert.same({ 0, 0, 1, 1, 1, 2, 2 }, numbers(stoker.trimap.from_alpha(alpha:float(), 3)))
    assert.same({ 0, 1, 1, 1, 1, 2, 2 }, numbers(stoker.trimap.from_alpha(alpha, 3, 5)))
  end)

  it("fills an object's box", function()
    local object, certain = mask_of({ { 0, 1, 0 }, { 0, 1, 1 } }), mask_of({ { 0, 0, 0 }, { 0, 1, 0 } })
    assert.same({ 0, 1, 1, 0, 2, 1 }, numbers(stoker.trimap.from_box(object, certain)))
  end)
end)

describe("a uint8 mask", function()
  local bytes = stoker.mask.from(stoker.tensor.from({ { 0, 7, 0 } }, "uint8"))

  it("loses no label in a union with a wider one", function()
    for dtype, label in pairs({ uint16 = 300, int32 = -5 }) do
      local wide = stoker.mask.from(stoker.tensor.from({ { label, 1, 0 } }, dtype))
      assert.same({ { label, 7, 0 } }, bytes:union(wide):tensor():totable())
      assert.same({ { label, 1, 0 } }, wide:union(bytes):tensor():totable())
    end
  end)

  it("refuses a misspelt option", function()
    assert.error_matches(function()
      bytes:pad(1, 1, 1, 1, { mod = "edge" })
    end, 'did you mean "mode"')
  end)
end)
