local files = require("spec.support.files")
local server = require("spec.support.server")
local stoker = require("stoker")

local FASHION = "/usr/share/datasets/fashion-mnist"
local IMAGES, LABELS = "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"

describe("the mnist dataset", function()
  local root
  before_each(function()
    root = files.temporary_folder()
    files.write(root .. "/" .. IMAGES, "\0\0\8\3\0\0\0\2\0\0\0\1\0\0\0\2\0\255\51\102")
    files.write(root .. "/" .. LABELS, "\0\0\8\1\0\0\0\2\9\0")
  end)

  local function read(options, split)
    local loader = stoker.loader({ dataset = "mnist", split = split or "test", options = options, batch_size = 10000 })
    local _, batch = loader:run()()
    local classes = loader:dataset().classes
    loader:close()
    return batch, classes
  end

  local function problem(...)
    return (select(2, pcall(read, ...)))
  end

  it("gives one channel from 0 to 1, from plain or gzipped files", function()
    files.shell("gzip " .. files.quote(root .. "/" .. IMAGES))
    local batch = read({ root = root })
    assert.same({ 2, 1, 1, 2 }, batch.input:size():totable())
    assert.is_true((batch.input:view(-1) - stoker.tensor.from({ 0, 1, 0.2, 0.4 })):abs():max() < 1e-7)
    assert.same({ "int64", { 10, 1 } }, { batch.target:dtype(), batch.target:totable() })
    assert.same({ 9, 0 }, read({ root = root, label_base = 0 }).target:totable())
  end)

  it("refuses labels that do not fit", function()
    for cause, bytes in pairs({
      ["it has 1 labels for 2 images"] = "\0\0\8\1\0\0\0\1\0",
      ["record 2: the label 10 is not from 0 to 9"] = "\0\0\8\1\0\0\0\2\0\10",
      ["expected 1-dimensional uint8 data, got uint8 2x1x2"] = files.read(root .. "/" .. IMAGES),
    }) do
      assert.matches(files.write(root .. "/" .. LABELS, bytes) .. ": " .. cause, problem({ root = root }), 1, true)
    end
  end)

  it("says what to fetch and where to put it", function()
    local expected = "/train-images-idx3-ubyte.gz into " .. root .. ", or set download = true"
    assert.matches(expected, problem({ root = root }, "train"), 1, true)
  end)

  it("downloads just the missing files, checking the published checksums", function()
    local mirror = root .. "/mirror"
    files.shell(("cd %s && mkdir mirror && gzip %s && mv *.gz mirror"):format(files.quote(root), LABELS))
    local served = server.serving(mirror, function(url)
      local options = { root = root, download = true, url = url }
      assert.matches("not ec29112dd5afa0611ce80d1b7f02629c", problem(options), 1, true)
      options.md5 = { [LABELS .. ".gz"] = server.md5(mirror .. "/" .. LABELS .. ".gz") }
      assert.same({ 10, 1 }, read(options).target:totable())
    end)
    if not served then
      pending("needs python3 and curl")
    end
  end)

  it("reads Debian's Fashion-MNIST as NumPy does", function()
    if not stoker.files.exists(FASHION) then
      pending("needs the package dataset-fashion-mnist")
    end
    local batch, classes = read({ root = FASHION, variant = "fashion" })
    assert.same({ 10000, 1, 28, 28 }, batch.input:size():totable())
    assert.near(0.2868493, batch.input:mean(), 1e-6)
    assert.same({ "Ankle boot", 55000 }, { classes[batch.target[1]], batch.target:sum() })
  end)
end)
