-- The rules of each picture format, TIFF among them, on files written here with known contents.

local files = require("spec.support.files")
local pictures = require("spec.support.pictures")
local stoker = require("stoker")

local image, big, little = stoker.image, pictures.big, pictures.little

local with_tiff = pictures.missing_package("tif") and pending or it

local function pixels(bytes, options)
  return image.decode(bytes, options):tensor():totable()
end

local function grey(bytes, depth)
  return pixels(bytes, { channels = 1, depth = depth })[1]
end

local function labels(bytes)
  return stoker.mask.decode(bytes):tensor():totable()
end

local function refuses(bytes, pattern, decode)
  assert.error_matches(function()
    (decode or image.decode)(bytes):tensor()
  end, pattern)
end

local function fixture(name)
  return files.read("spec/fixtures/pictures/" .. name)
end

---Overwrites bytes, beginning `offset` after the start of `marker`.
local function patch(bytes, marker, offset, replacement)
  local at = bytes:find(marker, 1, true) + offset
  return bytes:sub(1, at - 1) .. replacement .. bytes:sub(at + #replacement)
end

describe("JPEG", function()
  local FRAME, SCAN = "\255\192", "\255\218"
  local file = fixture("420.jpg")

  it("passes over stray bytes, fill bytes and whatever follows the end", function()
    local expected = pixels(file)
    assert.same(expected, pixels(file .. "trailer\255\216\255"))
    assert.same(expected, pixels((file:gsub(SCAN, "stray\255\255%0", 1))))
    assert.same(expected, pixels(file:sub(1, -3) .. "\0\0\0\0\0\0\0\0\0\0\0\0\255\217"))
  end)

  it("is not taken for whole because a thumbnail in it ends", function()
    local thumbnail = "\255\237" .. big(2, #file + 2) .. file
    refuses(file:sub(1, 2) .. thumbnail, "truncated JPEG")
    refuses(file:sub(1, 2) .. thumbnail .. file:sub(3, -50), "truncated JPEG")
  end)

  it("refuses missing data rather than filling in grey", function()
    refuses(file:sub(1, -200) .. "\255\217", "corrupt JPEG file: premature end of data segment")
    refuses(patch(fixture("444_restarts.jpg"), "\255\209", 1, "\213"), "corrupt JPEG")
  end)

  it("names what it cannot decode", function()
    refuses(patch(file, FRAME, 4, "\12"), "12%-bit JPEG is not supported")
    refuses(patch(file, FRAME, 1, "\195"), "lossless")
    refuses(patch(file, FRAME, 9, "\2"), "2 components")
  end)

  it("refuses a flood of scans", function()
    local progressive = fixture("progressive.jpg")
    local first_scan = progressive:match("(" .. SCAN .. ".-)\255\196")
    refuses(progressive:sub(1, -3) .. first_scan:rep(300) .. "\255\217", "too many scans")
  end)

  it("is measured even if its header is long", function()
    local notes = ("\255\254" .. big(2, 60002) .. ("x"):rep(60000)):rep(3)
    local path = files.write(os.tmpname(), file:sub(1, 2) .. notes .. file:sub(3))
    finally(function()
      os.remove(path)
    end)
    assert.same({ 37, 21 }, { image.size(path) })
  end)

  it("is written almost exactly at quality 100", function()
    local original = image.decode(fixture("rgb.png")):grayscale()
    local again = image.decode(original:encode("jpeg", { quality = 100 }), { channels = 0 })
    assert.is_true((again:float():tensor() - original:float():tensor()):abs():max() < 2.5 / 255)
  end)
end)

describe("PNG", function()
  local PREDICTIONS = {
    function(left)
      return left
    end,
    function(_, up)
      return up
    end,
    function(left, up)
      return math.floor((left + up) / 2)
    end,
    function(left, up, corner)
      local estimate = left + up - corner
      local a, b, c = math.abs(estimate - left), math.abs(estimate - up), math.abs(estimate - corner)
      return a <= b and a <= c and left or b <= c and up or corner
    end,
  }

  ---Noise, with long flat stretches and stretches copied from the row above.
  local function make_rows(count, length)
    local rows = { [0] = {} }
    for y = 1, count do
      local row, mode = {}, 1
      for i = 1, length do
        mode = stoker.random.chance(0.02) and stoker.random.integer(1, 3) or mode
        row[i] = mode == 1 and rows[y - 1][i] or mode == 2 and row[i - 1] or stoker.random.integer(0, 255)
      end
      rows[y] = row
    end
    return rows
  end

  local function filter_rows(rows, filter, step)
    local bytes = {}
    for y, row in ipairs(rows) do
      bytes[#bytes + 1] = string.char(filter)
      for i, value in ipairs(row) do
        local predicted = PREDICTIONS[filter](row[i - step] or 0, rows[y - 1][i] or 0, rows[y - 1][i - step] or 0)
        bytes[#bytes + 1] = string.char((value - predicted) % 256)
      end
    end
    return table.concat(bytes)
  end

  it("undoes every filter for every size of pixel", function()
    stoker.random.seed(1)
    local width, height = 83, 12
    for _, kind in ipairs({ { 8, 0, 1 }, { 16, 0, 1 }, { 8, 2, 3 }, { 8, 6, 4 }, { 16, 2, 3 }, { 16, 6, 4 } }) do
      local bits, color_type, channels = unpack(kind)
      local rows = make_rows(height, width * channels * bits / 8)
      for filter = 1, #PREDICTIONS do
        local file = pictures.png(width, height, bits, color_type, filter_rows(rows, filter, channels * bits / 8))
        local got = image.decode(file, { channels = 0, depth = 16 }):tensor():permute(2, 3, 1):clone()
        for y, values in ipairs(got:view(height, width * channels):totable()) do
          assert.equal(string.char(unpack(rows[y])), big(bits / 8, unpack(values)))
        end
      end
    end
  end)

  it("scales 16 bits to 8, or keeps them on request", function()
    local file = pictures.png(5, 1, 16, 0, "\0" .. big(2, 0, 128, 129, 40000, 65535))
    assert.same({ { 0, 0, 1, 156, 255 } }, grey(file))
    assert.same({ { 0, 128, 129, 40000, 65535 } }, grey(file, 16))
    assert.same({ { 0, 128, 129, 40000, 65535 } }, labels(file))
    assert.same(grey(file, 16), grey(image.decode(file, { channels = 1, depth = 16 }):encode("png"), 16))
  end)

  it("scales small depths for an image, but not for a mask", function()
    local file = pictures.png(4, 1, 2, 0, "\0\27")
    assert.same({ { 0, 85, 170, 255 } }, grey(file))
    assert.same({ { 0, 1, 2, 3 } }, labels(file))
  end)

  it("is a mask in RGB only if it has no colour", function()
    assert.same({ { 7, 255 } }, labels(pictures.png(2, 1, 8, 2, "\0\7\7\7\255\255\255")))
    refuses(pictures.png(2, 1, 8, 2, "\0\7\7\7\128\0\0"), "has the colour %(128, 0, 0%)", stoker.mask.decode)
  end)

  it("tolerates too much data, and refuses too little or damage", function()
    assert.same({ { 1, 2 } }, grey(pictures.png(2, 1, 8, 0, "\0\1\2\0\3\4")))
    refuses(pictures.png(2, 2, 8, 0, "\0\1\2"), "corrupt PNG")
    refuses(pictures.png(2, 1, 8, 0, "\5\1\2"), "unknown filter")
    refuses(pictures.png(2, 1, 8, 3, "\0\1\2"), "palette is missing")
    refuses(pictures.png(2, 1, 3, 0, "\0\1\2"), "header is invalid")
    refuses(patch(fixture("rgb.png"), "IDAT", 20, "oops"), "checksum")
  end)
end)

describe("BMP", function()
  local PALETTE = "\0\0\0\0\30\20\10\0"

  it("runs upward unless its height is negative", function()
    assert.same({ { 0 }, { 1 } }, labels(pictures.bmp(1, 2, 8, 0, PALETTE, "\1\0\0\0\0\0\0\0")))
    assert.same({ { 1 }, { 0 } }, labels(pictures.bmp(1, -2, 8, 0, PALETTE, "\1\0\0\0\0\0\0\0")))
    assert.same({ { { 10 } }, { { 20 } }, { { 30 } } }, pixels(pictures.bmp(1, 1, 8, 0, PALETTE, "\1\0\0\0")))
  end)

  it("expands four-bit runs, literals and jumps", function()
    local runs = "\3\18" .. "\0\3\52\80" .. "\0\0" .. "\0\2\2\1" .. "\9\119" .. "\0\1"
    local expected = { { 0, 0, 7, 7, 7, 7 }, { 0, 0, 0, 0, 0, 0 }, { 1, 2, 1, 3, 4, 5 } }
    assert.same(expected, labels(pictures.bmp(6, 3, 4, 2, PALETTE, runs)))
  end)

  it("finds its pixels after the palette if their offset is 0 or leaves the palette out", function()
    local file = pictures.bmp(1, 1, 1, 0, PALETTE, "\128\0\0\0")
    for _, offset in ipairs({ 0, 54 }) do
      assert.same({ { { 10 } }, { { 20 } }, { { 30 } } }, pixels(patch(file, "BM", 10, little(4, offset))))
    end
    assert.same({ { 9 } }, labels(pictures.bmp(1, 1, 8, 0, "", "\9\0\0\0")))
  end)

  it("names a compression that it lacks", function()
    refuses(pictures.bmp(1, 1, 24, 4, "", "1234"), "compression 4 is not supported")
  end)
end)

describe("PNM and PFM", function()
  it("take comments and Windows line ends in the header", function()
    assert.same({ { 10, 200 } }, grey("P5 # made by hand\n2 # wide\n1\n255\n\10\200"))
    assert.same({ { 10, 200 } }, grey("P5\r\n2 1\r\n255\r\n\10\200"))
    assert.same({ { 255, 0, 0 } }, grey("P1\n3 1\n011"))
  end)

  it("scale by the maximum", function()
    assert.same({ { 0, 85, 255 } }, grey("P2 3 1 15 0 5 15"))
    assert.same({ { 0, 341, 1023 } }, labels("P5 3 1 1023\n" .. big(2, 0, 341, 1023)))
    assert.same({ { 0, 21845, 65535 } }, grey("P5 3 1 1023\n" .. big(2, 0, 341, 1023), 16))
    refuses("P2 2 1 255 1 256", "above the maximum")
    refuses("P2 2 1 255 1 x", "a number was expected")
  end)

  it("keep floats, which run upward in either byte order", function()
    local floats = pictures.floats({ -1.5, 300 })
    assert.same({ { 300 }, { -1.5 } }, grey("Pf\n1 2\n-1.0\n" .. floats))
    assert.same({ { -1.5 }, { 300 } }, grey("Pf\n1 2\n1.0\n" .. floats:reverse()))
  end)
end)

describe("TIFF", function()
  with_tiff("reads 16 bits, floats, white as zero, and its orientation", function()
    assert.same({ { 300, 65535 } }, grey(pictures.tiff(2, 1, 16, little(2, 300, 65535)), 16))
    assert.same({ { 0.25, -7 } }, grey(pictures.tiff(2, 1, 32, pictures.floats({ 0.25, -7 }), { [339] = 3 })))
    assert.same({ { 255, 55 } }, grey(pictures.tiff(2, 1, 8, "\0\200", { [262] = 0 })))
    assert.same({ { 2 }, { 1 } }, grey(pictures.tiff(2, 1, 8, "\1\2", { [274] = 8 })))
  end)

  with_tiff("refuses damaged JPEG strips rather than filling in grey", function()
    if pictures.is_older("libtiff-4", "4.5") then
      return pending("needs libtiff 4.5")
    end
    refuses(patch(fixture("ycbcr.tif"), "\255\218", 30, "\255\217"), "premature end of data segment")
  end)

  with_tiff("names samples that it cannot hold", function()
    refuses(pictures.tiff(1, 1, 16, "\0\0", { [339] = 3 }), "16%-bit floating%-point samples")
    refuses(pictures.tiff(1, 1, 8, "123456", { [277] = 6 }), "6 bands")
  end)
end)

describe("optical flow", function()
  local function vectors(bytes)
    return stoker.flow.decode(bytes, { fill = 99 }):tensor():totable()
  end
  local HEADER = "PIEH" .. little(4, 2, 1)

  it("is int16 with the vertical first, or float32 with the horizontal first, by length", function()
    assert.same({ { { -2, 32767 } }, { { 1, -32768 } } }, vectors(HEADER .. little(2, 1, -2, -32768, 32767)))
    assert.same({ { { 1.5, 99 } }, { { -2, 99 } } }, vectors(HEADER .. pictures.floats({ 1.5, -2, 1e10, 0 })))
    refuses(HEADER .. "123456789", "takes 20 bytes as int16 or 28 as float32, not 21", stoker.flow.decode)
  end)

  it("gives a region of int16 vectors", function()
    local file = "PIEH" .. little(4, 3, 2) .. little(2, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
    assert.same({ { { 10, 12 } }, { { 9, 11 } } }, stoker.flow.decode(file):crop(1, 1, 2, 1):tensor():totable())
  end)

  it("comes from KITTI's PNG and from PFM", function()
    local kitti = pictures.png(2, 1, 16, 2, "\0" .. big(2, 32768 + 96, 32768 - 640, 1, 5, 5, 0))
    assert.same({ { { 1.5, 99 } }, { { -10, 99 } } }, vectors(kitti))
    local pfm = "PF\n1 2\n-1\n" .. pictures.floats({ 1, 2, 0, 0 / 0, 4, 0 })
    assert.same({ { { 99 }, { 1 } }, { { 99 }, { 2 } } }, vectors(pfm))
  end)

  it("is not confused with an image", function()
    refuses(fixture("rgb.png"), "this PNG file is not optical flow", stoker.flow.decode)
    refuses(HEADER .. "12345678", "is optical flow, not an image")
  end)
end)

describe("a file that is no picture", function()
  it("is named for what it is", function()
    refuses("", "the file is empty")
    refuses("<!DOCTYPE html>", "looks like HTML")
    refuses("\0\0\0\28ftypavif", "looks like AVIF")
    refuses("P7\nWIDTH 1\n", "looks like PAM")
    refuses("plain text", "not a supported image format")
  end)
end)

describe("a small file that claims an enormous picture", function()
  local function claims(side)
    local all = {
      patch(fixture("420.jpg"), "\255\192", 5, big(2, side, side)),
      pictures.png(side, side, 8, 2, "\0"),
      pictures.bmp(side, side, 24, 0, "", "1234"),
      ("P6 %d %d 255\n123"):format(side, side),
      ("P3 %d %d 255\n1 2 3"):format(side, side),
      "PIEH" .. little(4, side, side),
    }
    local gif = "GIF89a" .. little(2, side, side, 0) .. "\0," .. little(2, 0, 0, side, side) .. "\0\2\2\68\1\0;"
    all[#all + 1] = not pictures.missing_package("gif") and gif or nil
    for _, compression in ipairs(pictures.missing_package("tif") and {} or { 1, 5, 8 }) do
      all[#all + 1] = pictures.tiff(side, side, 8, "1234", { [259] = compression })
    end
    return all
  end

  it("is refused on loading, whether over the limit or under it", function()
    for side, pattern in pairs({ [60000] = "60000x60000 is over the max_pixels limit", [16000] = "truncated" }) do
      for _, bytes in ipairs(claims(side)) do
        assert.error_matches(function()
          image.decode(bytes)
        end, pattern)
      end
    end
    refuses(pictures.png(2 ^ 31 - 1, 1, 8, 0, "\0"), "a side must be from 1 to")
    refuses(pictures.bmp(0, 1, 24, 0, "", "1234"), "a side must be from 1 to")
  end)
end)
