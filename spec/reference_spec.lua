local files = require("spec.support.files")
local loading = require("spec.support.loading")
local manual = require("spec.support.manual")
local public_names = require("spec.support.public_names")
local stoker = require("stoker")

local LOADER_RULES = require("stoker.internal.loader.consumer.settings").rules

local function assert_documented(path, names)
  local missing = manual.missing(files.read(path), names)
  assert(#missing == 0, path .. " lacks " .. table.concat(missing, ", "))
end

---The page that an index links a name to.
local function page_of(folder, name)
  local page = files.read(folder .. "/README.md"):match("%[`" .. name .. "`%]%(([^)#]+)")
  return folder .. "/" .. assert(page, folder .. "/README.md lacks " .. name)
end

local function upvalue(closure, wanted)
  for i = 1, debug.getinfo(closure, "u").nups do
    local name, value = debug.getupvalue(closure, i)
    if name == wanted then
      return value
    end
  end
end

---A value with only the shared methods, which remembers its last step.
local function spatial_value()
  local Kind = {}
  stoker.spatial.define(Kind, {
    size = function()
      return 8, 8
    end,
    move = function(_, step)
      return setmetatable({ step = step }, Kind)
    end,
  })
  return setmetatable({}, Kind)
end

---For each class, its module and something that has its methods.
local function values()
  local image = stoker.image.new(8, 8, 0)
  local keypoints = stoker.keypoints({ { 1, 1 } }, 8, 8)
  return {
    Alpha = { "alpha", stoker.alpha.from(image) },
    Boxes = { "boxes", stoker.boxes({ { 0, 0, 1, 1 } }, 8, 8) },
    Clip = { "clip", stoker.clip({ image }) },
    DataLoader = { "dataloader", stoker.dataloader },
    Flow = { "flow", stoker.flow.from(stoker.tensor.zeros("float32", 2, 8, 8)) },
    FrameFolder = { "video", stoker.video.folder(".", { count = 1 }) },
    Image = { "image", image },
    Keypoints = { "keypoints", keypoints },
    Loader = { "loader", loading.loader("function D:get() return {} end") },
    Mask = { "mask", stoker.mask.from(image) },
    Masks = { "masks", stoker.masks({ image }) },
    OneHot = { "mask", stoker.mask.from(image):one_hot(2) },
    Shape = { "tensor", image:tensor():size() },
    Spatial = { "spatial", spatial_value() },
    Step = { "spatial", spatial_value():hflip().step },
    Strings = { "strings", stoker.strings() },
    Target = { "targets", stoker.targets.heatmaps(keypoints, { size = 3 }) },
    Tensor = { "tensor", image:tensor() },
    -- An empty handle, since a video cannot be opened without FFmpeg.
    Video = { "video", upvalue(upvalue(stoker.video.open, "Handle").is, "Handle")() },
  }
end

describe("the reference", function()
  after_each(loading.clean_up)

  it("has the top-level names", function()
    assert_documented("docs/reference/README.md", public_names.keys(stoker))
  end)

  for _, module in ipairs(public_names.scripts("lua/stoker")) do
    it("has stoker." .. module, function()
      assert_documented(page_of("docs/reference", module), public_names.keys(stoker[module]))
    end)
  end

  for _, class in ipairs(public_names.classes()) do
    it("has the methods of stoker." .. class, function()
      local module, value = unpack((assert(values()[class], "this spec needs a value of that class")))
      local methods = public_names.methods(value)
      assert.is_true(#methods > 0)
      assert_documented(page_of("docs/reference", module), methods)
    end)
  end

  it("has the loader's settings", function()
    assert_documented("docs/reference/loader.md", public_names.keys(LOADER_RULES))
  end)

  for _, dataset in ipairs(public_names.scripts("datasets")) do
    it("has the options of " .. dataset, function()
      local accepts = assert(dofile("datasets/" .. dataset .. ".lua").accepts)
      assert_documented(page_of("docs/datasets", dataset), public_names.keys(accepts))
    end)
  end

  for command in files.shell("bin/stoker --help"):match("\n\n(  .-\n)\n"):gmatch("  (%l+)[^\n]*\n") do
    it("has the flags of stoker " .. command, function()
      local flags, common = {}, require("stoker.internal.tools.command.dataset").flags({})
      for _, name in ipairs(public_names.keys(require("stoker.internal.tools.command." .. command).flags)) do
        flags[#flags + 1] = not common[name] and "--" .. name:gsub("_", "-") or nil
      end
      local page = assert(files.read("docs/command.md"):match("%[`" .. command .. "`%]%(([^)#]*)"))
      assert_documented("docs/" .. (page == "" and "command.md" or page), flags)
    end)
  end

  it("is found wanting when a name is only in prose, an example or a longer name", function()
    local page = "# x\n\n`x.load(path)` can crop, with `hflip_all` and `--batch-size`.\n```lua\nx.pad()\n```\n"
    assert.same(
      { "crop", "hflip", "pad", "--batch" },
      manual.missing(page, { "load", "crop", "hflip", "pad", "--batch", "--batch-size" })
    )
  end)

  it("is found wanting when a method's row is removed", function()
    local page = files.read("docs/reference/image.md"):gsub("\n| `hue%([^\n]*", "")
    assert.same({ "hue" }, manual.missing(page, public_names.methods(stoker.image.new(1, 1, 0))))
  end)
end)
