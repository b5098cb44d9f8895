local files = require("spec.support.files")
local pickles = require("spec.support.pickles")
local server = require("spec.support.server")
local stoker = require("stoker")

local MEAN, DEVIATION = { 125.3, 123.0, 113.9 }, { 63.0, 62.1, 66.7 }

---Image n's value, with coordinates from 0. No two shifts or mirrorings of an image are alike.
local function pixel(n, c, y, x)
  return (n * 29 + c * 83 + y * y * 3 + x * (x + y) + x) % 256
end

local function pixel_bytes(n)
  local bytes = {}
  for offset = 0, 3071 do
    bytes[offset + 1] = string.char(pixel(n, math.floor(offset / 1024), math.floor(offset / 32) % 32, offset % 32))
  end
  return table.concat(bytes)
end

local function names(prefix, count)
  local list = {}
  for i = 1, count do
    list[i] = prefix .. i
  end
  return list
end

---Two images a file, numbered on through the files. Image n has the labels n % 10, or n and 60 + n.
local function write_ten(folder, python)
  local batches = { "data_batch_1", "data_batch_2", "data_batch_3", "data_batch_4", "data_batch_5", "test_batch" }
  for i, name in ipairs(batches) do
    local a, b = 2 * i - 1, 2 * i
    if python then
      local data = pickles.byte_matrix(2, 3072, pixel_bytes(a) .. pixel_bytes(b))
      files.write(
        folder .. "/" .. name,
        pickles.dictionary({ data = data, labels = pickles.value({ a % 10, b % 10 }) })
      )
    else
      files.write(
        folder .. "/" .. name .. ".bin",
        string.char(a % 10) .. pixel_bytes(a) .. string.char(b % 10) .. pixel_bytes(b)
      )
    end
  end
  if python then
    files.write(folder .. "/batches.meta", pickles.dictionary({ label_names = pickles.value(names("ten", 10)) }))
  else
    files.write(folder .. "/batches.meta.txt", table.concat(names("ten", 10), "\r\n") .. "\n\n")
  end
end

local function write_hundred(folder, python)
  local fine, coarse = names("fine", 100), names("coarse", 20)
  if python then
    local data = pickles.byte_matrix(2, 3072, pixel_bytes(1) .. pixel_bytes(2))
    local value = pickles.value
    files.write(
      folder .. "/test",
      pickles.dictionary({ data = data, coarse_labels = value({ 1, 2 }), fine_labels = value({ 61, 62 }) })
    )
    files.write(
      folder .. "/meta",
      pickles.dictionary({ fine_label_names = value(fine), coarse_label_names = value(coarse) })
    )
  else
    files.write(folder .. "/test.bin", "\1\61" .. pixel_bytes(1) .. "\2\62" .. pixel_bytes(2))
    files.write(folder .. "/fine_label_names.txt", table.concat(fine, "\n"))
    files.write(folder .. "/coarse_label_names.txt", table.concat(coarse, "\n"))
  end
end

---Whether `input` is image n, mirrored, padded with its edge repeated, cropped at (left, top) and normalised.
local function is_variant(input, n, mirrored, left, top)
  local function reflect(i)
    return i < 0 and -1 - i or i > 31 and 63 - i or i
  end
  for offset = 0, 3071 do
    local c, y, x = math.floor(offset / 1024), math.floor(offset / 32) % 32, offset % 32
    local column = reflect(x + left - 4)
    local value = pixel(n, c, reflect(y + top - 4), mirrored and 31 - column or column)
    if math.abs(input:data()[offset] - (value - MEAN[c + 1]) / DEVIATION[c + 1]) > 1e-5 then
      return false
    end
  end
  return true
end

describe("the cifar dataset", function()
  local root
  before_each(function()
    root = files.temporary_folder()
  end)

  local function open(split, options)
    options = options or {}
    options.root = options.root or root
    return stoker.loader({ dataset = "cifar", split = split, options = options, batch_size = 128, threads = 2 })
  end

  local function read(split, options)
    local loader = open(split, options)
    local _, batch, info = loader:run()()
    local classes = loader:dataset().classes
    loader:close()
    return batch, info, classes
  end

  local function problem(...)
    return (select(2, pcall(open, ...)))
  end

  for version, python in pairs({ binary = false, Python = true }) do
    it("reads CIFAR-10's " .. version .. " files in order", function()
      write_ten(root .. (python and "/cifar-10-batches-py" or "/cifar-10-batches-bin"), python)
      local batch, info, classes = read("train", { augment = false })
      assert.same({ 10, 3, 32, 32 }, batch.input:size():totable())
      assert.same({ "float32", "int64", names("ten", 10) }, { batch.input:dtype(), batch.target:dtype(), classes })
      for i, n in ipairs(info.indices) do
        assert.equal(n % 10 + 1, batch.target[i])
        assert.is_true(is_variant(batch.input[i], n, false, 4, 4))
      end
      batch = read("test", { label_base = 0 })
      assert.same({ 1, 2 }, batch.target:totable())
      assert.is_true(is_variant(batch.input[2], 12, false, 4, 4))
    end)

    it("reads CIFAR-100's " .. version .. " files, with fine or coarse labels", function()
      write_hundred(root, python)
      local batch, _, classes = read("val")
      assert.same({ { 62, 63 }, names("fine", 100) }, { batch.target:totable(), classes })
      assert.is_true(is_variant(batch.input[2], 2, false, 4, 4))
      batch, _, classes = read("val", { coarse = true })
      assert.same({ { 2, 3 }, names("coarse", 20) }, { batch.target:totable(), classes })
    end)
  end

  it("normalises (0, 128, 255) as published, and knows the ten names", function()
    files.write(root .. "/test_batch.bin", "\9" .. ("\0"):rep(1024) .. ("\128"):rep(1024) .. ("\255"):rep(1024))
    local batch, _, classes = read("test")
    for c, expected in ipairs({ -1.988889, 0.080515, 2.115442 }) do
      assert.near(expected, batch.input[{ 1, c, 7, 20 }], 2e-6)
    end
    assert.equal("truck", classes[batch.target[1]])
  end)

  it("trains on mirrored, padded crops at every offset", function()
    write_ten(root)
    local loader, seen = open("train"), { mirrored = {}, left = {}, top = {} }
    for _ = 1, 12 do
      for _, batch, info in loader:run() do
        for i, n in ipairs(info.indices) do
          local input, found = batch.input[i], false
          for choice = 0, 161 do
            local mirrored, left, top = choice >= 81, choice % 9, math.floor(choice / 9) % 9
            if is_variant(input, n, mirrored, left, top) then
              found, seen.mirrored[mirrored], seen.left[left + 1], seen.top[top + 1] = true, true, left, top
            end
          end
          assert.is_true(found)
        end
      end
    end
    loader:close()
    local offsets = { 0, 1, 2, 3, 4, 5, 6, 7, 8 }
    assert.same({ mirrored = { [true] = true, [false] = true }, left = offsets, top = offsets }, seen)
  end)

  it("names the file and record of a fault", function()
    local path, record = root .. "/test_batch.bin", "\0" .. pixel_bytes(1)
    files.write(path, record .. "\1abc")
    assert.matches(path .. ": record 2 is partial", problem("test"), 1, true)
    files.write(path, record .. "\10" .. pixel_bytes(2))
    assert.matches(path .. ": record 2: the label 10 is not from 0 to 9", problem("test"), 1, true)
    os.remove(path)
    path = files.write(
      root .. "/test_batch",
      pickles.dictionary({ data = pickles.byte_matrix(1, 3072, pixel_bytes(1)), labels = pickles.value({ 1, 2 }) })
    )
    assert.matches(path .. ": it has 1 images but 2 labels", problem("test"), 1, true)
  end)

  it("asks which is meant when both are there", function()
    write_ten(root .. "/cifar-10-batches-bin")
    write_hundred(root .. "/cifar-100-python", true)
    assert.matches("holds both CIFAR-10 and CIFAR-100; set variant", problem("test"), 1, true)
    assert.same({ 62, 63 }, read("test", { variant = 100 }).target:totable())
  end)

  it("says what to fetch and where to put it", function()
    local message = problem("train", { variant = 100 })
    assert.matches(root .. ": no complete CIFAR data", message, 1, true)
    assert.matches("/cifar-100-binary.tar.gz and unpack it here, or set download = true", message, 1, true)
  end)

  it("downloads missing data once, checking the published checksum", function()
    write_ten(root .. "/cifar-10-batches-bin")
    files.shell(("cd %s && tar -czf cifar-10-binary.tar.gz cifar-10-batches-bin"):format(files.quote(root)))
    local served = server.serving(root, function(url)
      local options = { root = root .. "/new", download = true, url = url }
      assert.matches("not c32a1d4ab5d03f1284b67883e8d87530", problem("test", options), 1, true)
      assert.equal("", (files.shell("ls -A " .. files.quote(options.root))))
      options.md5 = server.md5(root .. "/cifar-10-binary.tar.gz")
      assert.same({ 2, 3 }, read("test", options).target:totable())
      os.remove(root .. "/cifar-10-binary.tar.gz")
      assert.equal(10, #read("train", options).target)
    end)
    if not served then
      pending("needs python3 and curl")
    end
  end)
end)
