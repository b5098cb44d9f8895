local files = require("spec.support.files")
local refuses = require("spec.support.expect").error
local stoker = require("stoker")
local boxes, clip, keypoints, tensor = stoker.boxes, stoker.clip, stoker.keypoints, stoker.tensor

describe("boxes", function()
  local one = boxes({ { 1, 2, 4, 6, 17 } }, 10, 8)

  it("follow each geometric step, with their further columns", function()
    assert.same({ { -1, 1, 2, 5, 17 } }, one:crop(2, 1, 5, 5):totable())
    assert.same({ { 2, 1, 8, 3, 17 } }, one:resize(20, 4):totable())
    assert.same({ { 6, 2, 9, 6, 17 } }, one:hflip():totable())
    assert.same({ { 1, 1, 4, 5, 17 } }, one:crop(0, 0, 10, 7):vflip():totable())
    assert.same({ { 2, 4, 5, 8, 17 } }, one:pad(1, 2, 3, 4):totable())
    assert.same({ { 2, 1, 6, 4, 17 } }, one:warp({ 0, -1, 8, 1, 0, 0 }, 8, 10):totable())
    assert.equal("boxes 1x5 on 14x14", tostring(one:pad(1, 2, 3, 4)))
  end)

  it("are clipped and dropped only on request", function()
    local two = boxes(tensor.from({ { -3, 2, 4, 20, 1 }, { 11, 0, 12, 1, 2 } }), 10, 8)
    assert.same({ { 0, 2, 4, 8, 1 }, { 10, 0, 10, 1, 2 } }, two:clip():totable())
    local left = two:clip():filter(function(row)
      return row[3] > row[1]
    end)
    assert.same({ { 0, 2, 4, 8, 1 } }, left:tensor():totable())
    assert.equal(2, two:count())
  end)

  it("may be empty, and keep their columns", function()
    local none = boxes({}, 10, 8, { columns = 5 })
    assert.equal("0x5", tostring(none:hflip():clip():tensor():size()))
    assert.equal("0x5", tostring(one:filter(function() end):tensor():size()))
    assert.equal("0x5", tostring(boxes.concat({ boxes({}, 10, 8), none }):tensor():size()))
    assert.same(
      { { 1, 2, 4, 6, 17 }, { 6, 2, 9, 6, 17 } },
      boxes.concat({ boxes({}, 10, 8), one, one:hflip() }):totable()
    )
  end)

  it("refuse what is malformed", function()
    refuses("row 2 must be a list of 4 numbers, got a list of 3", boxes, { { 1, 2, 3, 4 }, { 1, 2, 3 } }, 5, 5)
    refuses("row 1 must be a list of 4 numbers, got 1", boxes, { 1, 2, 3, 4 }, 5, 5)
    refuses("row 1, column 4 must be a number", boxes, { { 1, 2, 3, "4" } }, 5, 5)
    refuses("only 3 columns", boxes, tensor.zeros("float32", 2, 3), 5, 5)
    refuses("the width must be a whole number", boxes, {})
    refuses("crop: 5x5 at (6, 0) does not lie inside 10x", one.crop, one, 6, 0, 5, 5)
    refuses("boxes 1x5 on 10x8 and boxes 1x5 on 5x4 do not match", boxes.concat, { one, one:resize(5, 4) })
  end)
end)

describe("keypoints", function()
  local pose = keypoints({ { 5, 1, 2 }, { 2, 3, 1 }, { 7, 4, 0 } }, 10, 8, { pairs = { { 2, 3 } } })

  it("exchange left and right in any mirror image, and in nothing else", function()
    assert.same({ { 5, 1, 2 }, { 3, 4, 0 }, { 8, 3, 1 } }, pose:hflip():totable())
    assert.same({ { 5, 7, 2 }, { 7, 4, 0 }, { 2, 5, 1 } }, pose:vflip():totable())
    assert.same({ { 1, 5, 2 }, { 4, 7, 0 }, { 3, 2, 1 } }, pose:warp({ 0, 1, 0, 1, 0, 0 }, 8, 10):totable())
    assert.same({ { 5, 7, 2 }, { 8, 5, 1 }, { 3, 4, 0 } }, pose:warp({ -1, 0, 10, 0, -1, 8 }, 10, 8):totable())
  end)

  it("are counted, filtered and joined by person", function()
    local options = { pairs = { { 1, 2 } } }
    local people = keypoints({ { { 1, 2 }, { 3, 4 } }, { { 5, 6 }, { 7, 8 } } }, 10, 10, options)
    local second = people:filter(function(person, i)
      return person[1][1] == 5 and i == 2
    end)
    local joined = keypoints.concat({ people:filter(function() end), second, people })
    assert.same({ 2, 1, 3 }, { people:count(), second:count(), joined:count() })
    assert.same({ { 3, 8 }, { 5, 6 } }, joined:hflip():totable()[1])
    refuses("pair joint 1 differently", keypoints.concat, { people, keypoints(people:totable(), 10, 10) })
    refuses("do not match", keypoints.concat, { people, keypoints({ { 1, 2 }, { 3, 4 } }, 10, 10) })
  end)

  it("are counted, filtered and joined by joint in a single list, and keep their pairs", function()
    local sides = pose:filter(function(_, i)
      return i > 1
    end)
    assert.same({ 3, 2 }, { pose:count(), sides:count() })
    assert.same(
      { { 3, 4, 0 }, { 8, 3, 1 }, { 5, 1, 2 }, { 3, 4, 0 }, { 8, 3, 1 } },
      keypoints.concat({ sides, pose }):hflip():totable()
    )
    local seen = pose:filter(function(row)
      return row[3] > 0
    end)
    assert.same({ { 4, 1, 2 }, { 1, 3, 1 } }, seen:crop(1, 0, 9, 8):totable())
    refuses("joint 2 has lost its counterpart", seen.hflip, seen)
  end)

  it("hold several people, or none", function()
    local people = keypoints({ { { 1, 2 }, { 3, 4 } }, { { 5, 6 }, { 7, 8 } } }, 10, 10, { pairs = { { 1, 2 } } })
    local expected = { { { 7, 4 }, { 9, 2 } }, { { 3, 8 }, { 5, 6 } } }
    assert.same(expected, people:hflip():totable())
    assert.same(expected, people:hflip():tensor():totable())
    assert.equal("0x17x3", tostring(keypoints(tensor.zeros("float32", 0, 17, 3), 4, 4):hflip():tensor():size()))
  end)

  it("refuse what is malformed", function()
    refuses(
      "a joint in pairs must be a whole number from 1 to 1",
      keypoints,
      { { 1, 2 } },
      5,
      5,
      { pairs = { { 0, 1 } } }
    )
    refuses("joint 1 is in two pairs", keypoints, pose:tensor(), 5, 5, { pairs = { { 1, 2 }, { 1, 3 } } })
    refuses("person 2 must be a list of 1 joints", keypoints, { { { 1, 2 } }, {} }, 5, 5)
  end)
end)

describe("a mask", function()
  local labels = stoker.mask.from(tensor.from({ { 0, 7, 300 } }, "int32"))

  it("is compared with a number or another mask", function()
    local expected =
      { eq = { 0, 1, 0 }, ne = { 1, 0, 1 }, lt = { 1, 0, 0 }, le = { 1, 1, 0 }, gt = { 0, 0, 1 }, ge = { 0, 1, 1 } }
    for name, row in pairs(expected) do
      assert.same({ row }, labels[name](labels, 7):tensor():totable())
    end
    assert.same({ { 0, 0, 0, 1 } }, labels:gt(labels:hflip()):pad(1, 0, 0, 0):tensor():totable())
  end)

  it("is saved without a label changing, or not at all", function()
    local path = files.temporary_folder() .. "/labels.png"
    for _, mask in ipairs({ labels, labels:eq(7) }) do
      mask:save(path)
      assert.same(mask:tensor():totable(), stoker.mask.load(path):tensor():totable())
    end
    refuses("JPEG would change the labels", labels.save, labels, path .. ".jpg")
    for _, change in ipairs({ { 0.5, 0 }, { 1, -1 }, { 1000, 0 } }) do
      refuses("whole numbers from 0 to 65535", labels.save, labels:linear(unpack(change)), path)
    end
  end)
end)

describe("a clip", function()
  -- Colour c of frame t is 10 t + c.
  local function numbered(count)
    local frames = {}
    for t = 1, count do
      frames[t] = stoker.image.new(2, 1, { 10 * t + 1, 10 * t + 2, 10 * t + 3 })
    end
    return clip(frames)
  end

  local function levels(frames)
    local values = frames:tensor()
    return values:select(values:dim(), 2):select(values:dim() - 1, 1):totable()
  end

  it("has a stacked layout, and one with colour before time", function()
    assert.same({ { 11, 12, 13 }, { 21, 22, 23 } }, levels(numbered(2)))
    assert.same({ { 11, 12, 13 }, { 21, 22, 23 } }, levels(numbered(2):arrange({ layout = "clip" })))
    assert.same({ { 11, 12, 13, 21, 22, 23 }, { 31, 32, 33, 41, 42, 43 } }, levels(numbered(4):arrange({ length = 2 })))
    assert.same(
      { { { 11, 21 }, { 12, 22 }, { 13, 23 } }, { { 31, 41 }, { 32, 42 }, { 33, 43 } } },
      levels(numbered(4):arrange({ length = 2, layout = "clip" }):hflip())
    )
  end)

  it("is written into a batch with its colours last, in either layout", function()
    local folder = files.temporary_folder()
    finally(function()
      files.remove(folder)
    end)
    local script = files.write(
      folder .. "/frames.lua",
      [[
      local stoker = require("stoker")
      return { size = function() return 1 end, get = function()
        local frames = stoker.clip({ stoker.image.new(1, 1, { 1, 2, 3 }), stoker.image.new(1, 1, { 4, 5, 6 }) })
        return { stacked = frames:arrange({ length = 2 }), timed = frames:arrange({ length = 2, layout = "clip" }) }
      end }]]
    )
    local loader = stoker.loader({ dataset = script, channels_last = true })
    local _, batch = loader:run()()
    loader:close()
    assert.same({ { { 1, 2, 3, 4, 5, 6 } } }, batch.stacked[1][1]:totable())
    assert.same({ { { { 1, 2, 3 } } }, { { { 4, 5, 6 } } } }, batch.timed[1][1]:totable())
  end)

  it("joins others and maps its frames", function()
    local joined = clip.concat({ numbered(1), numbered(2) }):map(function(frame, channel)
      return frame:select({ channel })
    end, 3)
    assert.same({ { 13 }, { 13 }, { 23 } }, levels(joined))
    assert.equal(3, #joined:frames())
  end)

  it("refuses frames that are not alike", function()
    local frame = numbered(1):frames()[1]
    refuses("frame 1 is 2x1 with 3 uint8 channels, but frame 2 is 1x1", clip, { frame, frame:crop(0, 0, 1, 1) })
    refuses("frame 2 must be an image", clip, { frame, "a.jpg" })
    refuses("not empty", clip, {})
    refuses("3 frames do not divide into segments of 2", numbered(3).arrange, numbered(3), { length = 2 })
  end)
end)
