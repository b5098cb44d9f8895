-- What the datasets with annotations have in common.

local annotating = require("spec.support.annotating")
local expect = require("spec.support.expect")
local stoker = require("stoker")

local folder, list, raises = annotating.folder, annotating.list, expect.error

local JOINTS = { { 9, 9, 2 }, { 12, 9, 2 }, { 15, 9, 2 } }

local function coco(samples, spoil)
  local file = { images = {}, annotations = {}, categories = { { id = 1, name = "person" } } }
  for i, sample in ipairs(samples) do
    file.images[i] = { id = i, file_name = sample.name .. ".jpg", width = 64, height = 48 }
    file.annotations[i] =
      annotating.coco_person(i, { sample.x or 5, 5, 20, 20 }, JOINTS, sample.is_bad and spoil or nil)
  end
  return file
end

local function each(samples, make)
  return list(#samples, function(i)
    return make(samples[i])
  end)
end

-- Each has a dataset, its options, and a function that gives the files of labels for some
-- samples of 64x48. `is_sized` says that those state the size.
local FORMATS = {
  ["COCO boxes"] = {
    "detection",
    { format = "coco", annotations = "a.json", images = "images" },
    is_sized = true,
    write = function(samples)
      return { ["a.json"] = coco(samples, { bbox = "none" }) }
    end,
  },
  VOC = {
    "detection",
    { format = "voc" },
    is_sized = true,
    write = function(samples)
      local contents, size = {}, "<size><width>64</width><height>48</height></size>"
      for _, sample in ipairs(samples) do
        local body = size .. annotating.voc_object("cat", { 5, 5, 25, 25 }) .. (sample.is_bad and "" or "</annotation>")
        contents["Annotations/" .. sample.name .. ".xml"] = "<annotation>" .. body
      end
      return contents
    end,
  },
  YOLO = {
    "detection",
    { format = "yolo", annotations = "images", classes = 1 },
    write = function(samples)
      local contents = {}
      for _, sample in ipairs(samples) do
        contents["labels/" .. sample.name .. ".txt"] = "0 .5 .5 .2 .2\n" .. (sample.is_bad and "0 5 5 2 2" or "")
      end
      return contents
    end,
  },
  lines = {
    "detection",
    { format = "lines", annotations = "a.txt", classes = 1 },
    write = function(samples)
      local lines = each(samples, function(sample)
        return ("images/%s.jpg 5,5,25,25,0 5,5,9,9,%d"):format(sample.name, sample.is_bad and 1 or 0)
      end)
      return { ["a.txt"] = table.concat(lines, "\n") }
    end,
  },
  ["COCO people"] = {
    "pose",
    { annotations = "a.json", images = "images" },
    is_sized = true,
    write = function(samples)
      return { ["a.json"] = coco(samples, { keypoints = { 1, 2, 2 } }) }
    end,
  },
  ["COCO detections"] = {
    "pose",
    { annotations = "a.json", images = "images", detections = "found.json" },
    is_sized = true,
    split = "val",
    write = function(samples)
      return { ["a.json"] = coco(samples), ["found.json"] = coco(samples, { score = "high" }).annotations }
    end,
  },
  MPII = {
    "pose",
    { format = "mpii", annotations = "a.json" },
    split = "val",
    write = function(samples)
      return {
        ["a.json"] = each(samples, function(sample)
          return { image = sample.name .. ".jpg", center = { sample.x or 5, 9 }, scale = sample.is_bad and 0 or 1 }
        end),
      }
    end,
  },
  MIX = {
    "multipose",
    { annotations = "a.json" },
    is_sized = true,
    write = function(samples)
      local records = each(samples, function(sample)
        local people = { { { 9, 9, 1, sample.is_bad and 7 or 2 } } }
        return annotating.mix_record("MUCO", "images/" .. sample.name .. ".jpg", 64, 48, people)
      end)
      records[#records + 1] = { isValidation = 1, bodys = "of another split" }
      return { ["a.json"] = { root = records } }
    end,
  },
  ["COCO as MIX"] = {
    "multipose",
    { coco_keypoints = "a.json", folders = { COCO = "images" } },
    is_sized = true,
    write = function(samples)
      return { ["a.json"] = coco(samples, { keypoints = { 1, 2, 2 } }) }
    end,
  },
}

local loaders = {}

local function open(format, samples, options, settings)
  local contents = format.write(samples)
  for _, sample in ipairs(samples) do
    contents["images/" .. sample.name .. ".jpg"] = sample.picture or true
  end
  options, settings = options or {}, settings or {}
  options.root = folder(contents)
  for key, value in pairs(format[2]) do
    options[key] = value
  end
  settings.dataset, settings.options, settings.split = format[1], options, format.split
  settings.threads, settings.batch_size = 1, 1
  loaders[#loaders + 1] = stoker.loader(settings)
  return loaders[#loaders]
end

local function close_all()
  while #loaders > 0 do
    table.remove(loaders):close()
  end
end

local function first_batch(loader)
  return (select(2, loader:run()()))
end

for name, format in pairs(FORMATS) do
  describe("a dataset of " .. name, function()
    after_each(close_all)

    local mixed = list(25, function(i)
      return { name = ("%02d"):format(i), is_bad = i ~= 2 and i ~= 25 }
    end)

    it("lists the first twenty samples with bad labels", function()
      local message = raises("\nand 3 more, of 23 in all\n", open, format, mixed)
      assert.equal(20, select(2, message:gsub("%.%a+: %a+ %d+", "")))
      assert.matches('bad_labels = "skip"', message)
    end)

    it("leaves those out if asked, and counts them", function()
      local loader = open(format, mixed, { bad_labels = "skip" })
      local dataset, left_out = loader:dataset(), loader:stats().left_out
      assert.same({ 2, 23 }, { dataset:size(), #left_out })
      assert.same({ "02.jpg", "25.jpg" }, { dataset:will_read(1):sub(-6), dataset:will_read(2):sub(-6) })
      assert.truthy(stoker.files.exists(left_out[23].file) and left_out[23].cause:find("^%a+ %d"))
      assert.truthy(first_batch(loader).images)
      raises("No sample has good labels", open, format, { mixed[1] }, { bad_labels = "skip" })
    end)

    it("turns pictures by their EXIF orientation, unless asked not to", function()
      local samples = { { name = "a", picture = annotating.jpeg(64, 48, 6) } }
      local stored, upright = open(format, samples, { exif = false }), open(format, samples)
      assert.same({ 64, 48 }, { stored:dataset():image_size(1) })
      assert.same({ 48, 64 }, { upright:dataset():image_size(1) })
      assert.truthy(first_batch(stored).images)
      assert.equal(0, stored:stats().images.turned)
      if format.is_sized then
        raises(
          "says 64x48; that is its size before its EXIF orientation turns it, so set exif = false",
          first_batch,
          upright
        )
        samples[1].picture = annotating.jpeg(48, 64, 8)
        raises("so set exif = true", first_batch, open(format, samples, { exif = false }))
        samples[1].picture = annotating.jpeg(48, 64)
        raises("as when a copy loses its EXIF orientation", first_batch, open(format, samples))
      else
        first_batch(upright)
        assert.is_true(upright:stats().images.turned > 0)
      end
    end)

    it("resumes from a moved root, but not with other samples", function()
      local samples = { { name = "a" }, { name = "b" } }
      local state = open(format, samples):state()
      assert.same(state, open(format, samples, {}, { resume = state }):state())
      raises("allow_changed_dataset", open, format, { samples[1], { name = "c" } }, {}, { resume = state })
      if format[1] == "pose" then -- Another person in the same picture.
        raises("allow_changed_dataset", open, format, { samples[1], { name = "b", x = 30 } }, {}, { resume = state })
      end
    end)
  end)
end

describe("joined annotations", function()
  after_each(close_all)

  for name, format in pairs({ COCO = FORMATS["COCO boxes"], MIX = FORMATS.MIX }) do
    it("of " .. name .. " have their bad labels listed together", function()
      local function open_joined(bad_labels, ...)
        local sets = { ... }
        local options = { format = format[2].format, annotations = { "a.json", "b.json" }, bad_labels = bad_labels }
        local function write()
          return { ["a.json"] = format.write(sets[1])["a.json"], ["b.json"] = format.write(sets[2])["a.json"] }
        end
        return open({ format[1], options, write = write }, {})
      end
      local good, bad = { name = "a" }, { name = "b", is_bad = true }
      local many = list(13, function(i)
        return i > 1 and bad or good
      end)
      local message = raises("\nand 4 more, of 24 in all\nThe option bad_labels", open_joined, "raise", many, many)
      assert.truthy(message:find("a.json: record 2 ") and message:find("b.json: record 2 "))
      assert.equal(24, #open_joined("skip", many, many):stats().left_out)
      raises("has good labels", open_joined, "skip", many, { bad })
    end)
  end
end)

describe("a COCO annotation of no image", function()
  after_each(close_all)

  it("is passed over with a warning if bad labels are skipped", function()
    local format = {
      "detection",
      FORMATS["COCO boxes"][2],
      write = function(samples)
        return { ["a.json"] = coco(samples, { image_id = 9 }) }
      end,
    }
    local stats = open(format, { { name = "a", is_bad = true } }, { bad_labels = "skip" }):stats()
    assert.same({}, stats.left_out)
    assert.matches("record 1 of annotations: image_id 9 is not among the images", stats.warnings[1])
  end)
end)

describe("the matting dataset", function()
  after_each(close_all)

  local function listing(text)
    return {
      "matting",
      {},
      write = function()
        return { ["train.txt"] = text, ["train/Images/a.jpg"] = annotating.jpeg(64, 48, 6) }
      end,
    }
  end

  it("takes pictures as they are stored, unless asked to turn them", function()
    assert.same({ 64, 48 }, { open(listing("a.jpg"), {}):dataset():image_size(1) })
    assert.same({ 48, 64 }, { open(listing("a.jpg"), {}, { exif = true }):dataset():image_size(1) })
  end)

  it("resumes from a moved root, but not with other samples", function()
    local state = open(listing("a.jpg\nb.jpg"), {}):state()
    assert.same(state, open(listing("a.jpg\r\nb.jpg\r\n"), {}, {}, { resume = state }):state())
    raises("allow_changed_dataset", open, listing("a.jpg\nc.jpg"), {}, {}, { resume = state })
  end)
end)
