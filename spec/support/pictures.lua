-- Picture files written byte by byte from their specifications, and ways to compare pixels.

local bit = require("bit")
local ffi = require("ffi")
local files = require("spec.support.files")

local pictures = {}

local OPTIONAL = {
  webp = { flag = "WEBP", package = "libwebp-dev" },
  tif = { flag = "TIFF", package = "libtiff-dev" },
  gif = { flag = "GIF", package = "libgif-dev" },
  yaml = { flag = "YAML", package = "libyaml-dev" },
  url = { flag = "CURL", package = "libcurl4-openssl-dev" },
  video = { flag = "FFMPEG", package = "libavformat-dev" },
}
OPTIONAL.tiff = OPTIONAL.tif

---The package that the build lacked for a file's extension, or for "video" or "url"; else nil.
function pictures.missing_package(name)
  local library = OPTIONAL[name:match("[^.]*$")]
  if library and library.missing == nil then
    local build = package.searchpath("stoker.runtime", package.cpath):match("^(.*)/lib/stoker/")
    library.missing = not files.read(build .. "/flags"):find("-DSTK_HAVE_" .. library.flag, 1, true)
  end
  return library and library.missing and library.package or nil
end

function pictures.is_older(module, version)
  return select(2, files.shell(("pkg-config --atleast-version=%s %s"):format(version, module))) ~= 0
end

---Whole numbers as `size` bytes each, least significant first.
function pictures.little(size, ...)
  local bytes = {}
  for _, value in ipairs({ ... }) do
    for i = 0, size - 1 do
      bytes[#bytes + 1] = string.char(math.floor(value / 256 ^ i) % 256)
    end
  end
  return table.concat(bytes)
end
local little = pictures.little

function pictures.big(size, ...)
  return (little(size, ...):gsub(("."):rep(size), string.reverse))
end
local big = pictures.big

function pictures.floats(values)
  return ffi.string(ffi.new("float[?]", #values, values), 4 * #values)
end

local function crc32(text)
  local sum = -1
  for i = 1, #text do
    sum = bit.bxor(sum, text:byte(i))
    for _ = 1, 8 do
      sum = bit.bxor(bit.rshift(sum, 1), bit.band(0xEDB88320, -bit.band(sum, 1)))
    end
  end
  return bit.bnot(sum)
end

local function stored_zlib(text)
  local low, high = 1, 0
  for i = 1, #text do
    low = (low + text:byte(i)) % 65521
    high = (high + low) % 65521
  end
  return "\120\1\1" .. little(2, #text, 65535 - #text) .. text .. big(2, high, low)
end

local function chunk(kind, body)
  return big(4, #body) .. kind .. body .. big(4, crc32(kind .. body))
end

---A PNG of `rows`, in which each row already follows its filter's byte.
function pictures.png(width, height, bits, color_type, rows)
  local header = chunk("IHDR", big(4, width, height) .. string.char(bits, color_type, 0, 0, 0))
  return "\137PNG\r\n\26\n" .. header .. chunk("IDAT", stored_zlib(rows)) .. chunk("IEND", "")
end

function pictures.bmp(width, height, bits, compression, palette, pixels)
  local header = little(4, 40, width, height) .. little(2, 1, bits) .. little(4, compression, #pixels, 0, 0, 0, 0)
  local offset = 14 + #header + #palette
  return "BM" .. little(4, offset + #pixels, 0, offset) .. header .. palette .. pixels
end

---An uncompressed grey TIFF, or whatever `tags`, a table from number to value, makes of it.
function pictures.tiff(width, height, bits, pixels, tags)
  local all = { [256] = width, [257] = height, [258] = bits, [262] = 1, [273] = 8, [279] = #pixels }
  for tag, value in pairs(tags or {}) do
    all[tag] = value
  end
  local entries = {}
  for tag = 256, 339 do
    entries[#entries + 1] = all[tag] and little(2, tag, 4) .. little(4, 1, all[tag])
  end
  return "II*\0" .. little(4, 8 + #pixels) .. pixels .. little(2, #entries) .. table.concat(entries) .. little(4, 0)
end

---The first 16 digits of the SHA-256 of an image's interleaved bytes.
function pictures.digest(image)
  local path = files.write(os.tmpname(), image:tensor():permute(2, 3, 1):clone():bytes())
  local output = files.shell("sha256sum " .. files.quote(path))
  os.remove(path)
  return output:sub(1, 16)
end

---The rows of a tab-separated table, each keyed by the header. Empty cells are left out.
function pictures.read_table(path)
  local header, rows = nil, {}
  for line in files.read(path):gmatch("[^\r\n]+") do
    local row, column = {}, 0
    for cell in (line .. "\t"):gmatch("([^\t]*)\t") do
      column = column + 1
      row[header and header[column] or column] = cell ~= "" and cell or nil
    end
    rows[#rows + 1] = header and row
    header = header or row
  end
  return rows
end

return pictures
