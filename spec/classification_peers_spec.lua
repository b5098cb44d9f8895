-- These need TORCH_PYTHON: a Python with torchvision, OpenCV and webdataset.

local stoker = require("stoker")
local support = require("spec.support.files")

local PYTHON = os.getenv("TORCH_PYTHON")

local function run(command)
  local output, code = support.shell(command)
  assert(code == 0, output)
end

local function peer(...)
  run(("%s spec/support/classification_peers.py %s '%s' '%s'"):format(support.quote(PYTHON), ...))
end

local function everything(dataset, options)
  options.label_base, options.normalize = 0, false
  local loader = stoker.loader({ dataset = dataset, split = "val", options = options, batch_size = 1000 })
  local _, batch = loader:run()()
  loader:close()
  return batch
end

describe("beside Python's libraries,", function()
  local root

  before_each(function()
    root = support.temporary_folder()
  end)

  it("validation crops of real photographs are within one level", function()
    local photos = support.shared("data/photos")
    if not PYTHON then
      return pending("needs TORCH_PYTHON")
    end
    peer("validate", photos, root)
    for recipe, exif in pairs({ torchvision = false, opencv = true }) do
      local batch = everything("imagefolder", { root = photos, recipe = recipe, exif = exif })
      local expected = stoker.npy.load(("%s/%s.npy"):format(root, recipe))
      assert.same(stoker.npy.load(root .. "/labels.npy"):totable(), batch.target:totable())
      local difference = (batch.input:to("int16") - expected:to("int16")):abs()
      assert.near(0, difference:max(), 1)
    end
  end)

  it("webdataset reads our shards, and we read its", function()
    if not PYTHON then
      return pending("needs TORCH_PYTHON")
    end
    local photos = stoker.synthetic.imagefolder(root .. "/photos", { train = 12, val = 1, size = 64 }) .. "/train"
    run(("bin/stoker pack %s --output %s/ours --shard-megabytes 0.01 && mkdir %s/theirs"):format(photos, root, root))
    peer(
      "rewrite",
      ("%s/ours/shard-{000000..%06d}.tar"):format(
        root,
        #stoker.folders.scan(root .. "/ours", { extensions = { "tar" } }) - 1
      ),
      root .. "/theirs"
    )
    local expected, found =
      everything("imagefolder", { root = photos }), everything("shards", { root = root .. "/theirs" })
    assert.same(expected.target:totable(), found.target:totable())
    assert.is_true(expected.input:bytes() == found.input:bytes())
  end)
end)
