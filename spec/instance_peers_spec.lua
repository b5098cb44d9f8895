-- These need TORCH_PYTHON: a Python with torchvision and pycocotools.

local files = require("spec.support.files")
local stoker = require("stoker")
local encode = require("stoker.internal.base.json").encode

local T = stoker.transforms
local PYTHON = os.getenv("TORCH_PYTHON")
local WIDTH, HEIGHT, MASKS = 37, 29, 3000

describe("beside pycocotools and torchvision,", function()
  if not PYTHON then
    return pending("needs TORCH_PYTHON")
  end

  local folder, cases, pixels, expected

  setup(function()
    folder = files.temporary_folder()
    files.shell_in(".", ("%s spec/support/instance_peers.py %s %d"):format(files.quote(PYTHON), folder, MASKS))
    cases, pixels = stoker.json.decode(files.read(folder .. "/masks.json")), stoker.npy.load(folder .. "/masks.npy")
    expected = stoker.json.decode(files.read(folder .. "/transforms.json"))
    assert.equal(MASKS, #cases)
  end)

  local function forms_of(case)
    return {
      case.parts,
      { size = { HEIGHT, WIDTH }, counts = case.text },
      { size = { HEIGHT, WIDTH }, counts = case.runs },
    }
  end

  it("polygons and both kinds of RLE give the same pixels and boxes", function()
    for i, case in ipairs(cases) do
      for form, given in ipairs(forms_of(case)) do
        local mask = form == 1 and stoker.mask.from_polygons(given, WIDTH, HEIGHT) or stoker.mask.from_rle(given)
        local x, y, width, height = unpack(case.box)
        assert(mask:tensor():equal(pixels[i]), ("case %d, form %d"):format(i, form))
        assert.same({ { x, y, x + width, y + height } }, stoker.masks({ mask }):boxes():totable())
      end
    end
  end)

  it("so does a COCO file of them", function()
    local records = {}
    for i, case in ipairs(cases) do
      records[i] = { image_id = 1, category_id = 1, bbox = { 0, 0, 9, 9 }, segmentation = forms_of(case)[i % 3 + 1] }
    end
    local file = { images = { { id = 1, file_name = "a" } }, categories = { { id = 1 } }, annotations = records }
    local path = files.write(folder .. "/coco.json", encode(file, { exact = true }))
    local set = stoker.annotations.coco(path, { masks = true })
    assert.is_true(stoker.annotations.masks(set, 1, WIDTH, HEIGHT):tensor():equal(pixels))
  end)

  local function numbered(count)
    local labels = {}
    for i = 1, count do
      labels[i] = i
    end
    return stoker.tensor.from(labels, "int64")
  end

  for name, steps in pairs({
    sanitize = { T.SanitizeBoundingBoxes() },
    sanitize_large = { T.SanitizeBoundingBoxes(3, 30) },
    clamp = { T.ClampBoundingBoxes() },
    crop_sanitize = { T.CenterCrop(17), T.SanitizeBoundingBoxes() },
    flip_sanitize = { T.RandomHorizontalFlip(1), T.SanitizeBoundingBoxes() },
    clamping = { T.SetClampingMode("hard"), T.CenterCrop(17), T.Pad(4), T.SanitizeBoundingBoxes() },
    no_clamping = { T.SetClampingMode(false), T.CenterCrop(17), T.SanitizeBoundingBoxes() },
    xywh = { T.ConvertBoundingBoxFormat("XYWH"), T.RandomHorizontalFlip(1) },
    cxcywh = { T.ConvertBoundingBoxFormat("CXCYWH"), T.ClampBoundingBoxes(), T.SanitizeBoundingBoxes() },
  }) do
    it(name .. " gives the same boxes and labels", function()
      local rows = expected.rows
      local made = T.Compose(steps)({ boxes = stoker.boxes(rows, WIDTH, HEIGHT), labels = numbered(#rows) })
      assert.same(expected[name], { boxes = made.boxes:tensor():totable(), labels = made.labels:totable() })
    end)
  end

  it("keypoints are clamped and dropped alike", function()
    for _, case in ipairs({ expected.people, expected.joints }) do
      local sample = { points = stoker.keypoints(case.given, WIDTH, HEIGHT), labels = numbered(#case.given) }
      local kept = T.SanitizeKeyPoints("default")(sample)
      assert.same(case.clamped, T.ClampKeyPoints()(sample).points:totable())
      assert.same({ case.kept, case.labels }, { kept.points:totable(), kept.labels:totable() })
    end
  end)

  it("RandomIoUCrop gives the same sizes and boxes on average", function()
    stoker.random.seed(1)
    local crop, draws, means = T.RandomIoUCrop(), 5000, {}
    local boxes = stoker.boxes({ { 2, 3, 20, 25 }, { 22, 5, 34, 15 }, { 30, 22, 33, 27 } }, WIDTH, HEIGHT)
    for _ = 1, draws do
      local made = crop(boxes)
      for i, fact in ipairs({ made:width(), made:height(), unpack(made:tensor():view(-1):totable()) }) do
        means[i] = (means[i] or 0) + fact / draws
      end
    end
    for i, mean in ipairs(expected.iou_crop.means) do
      assert.near(mean, means[i], 4 * expected.iou_crop.errors[i])
    end
  end)
end)
