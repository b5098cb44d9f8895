-- Which frames of a video are chosen, and which parts of them.

local stoker = require("stoker")

local video = stoker.video

local function sampler(k, l, d, options)
  options = options or {}
  options.num_segments, options.new_length, options.new_step = k, l, d
  return video.segments(options)
end

---The sorted distinct results of many calls.
local function outcomes(draw, tries)
  local seen, list = {}, {}
  for _ = 1, tries or 2000 do
    local outcome = draw()
    list[#list + 1] = not seen[outcome] and outcome or nil
    seen[outcome] = true
  end
  table.sort(list)
  return list
end

before_each(function()
  stoker.random.seed(3)
end)

describe("video.segments", function()
  -- F, K, L, D; the starts in evaluation, early and revised; their ranges in training, by either rule.
  for _, case in ipairs({
    { 100, 1, 1, 1, early = { 51 }, revised = { 51 }, ranges = { { 1, 100 } } },
    { 100, 3, 1, 1, early = { 17, 50, 83 }, revised = { 17, 51, 84 }, ranges = { { 1, 33 }, { 34, 66 }, { 67, 99 } } },
    { 11, 3, 1, 1, early = { 2, 5, 8 }, revised = { 2, 6, 10 }, ranges = { { 1, 3 }, { 4, 6 }, { 7, 9 } } },
    { 3, 3, 1, 1, early = { 1, 2, 3 }, revised = { 1, 2, 3 }, ranges = { { 1, 1 }, { 2, 2 }, { 3, 3 } } },
    { 2, 3, 1, 1, early = { 1, 1, 1 }, revised = { 1, 2, 2 }, ranges = { { 1, 1 }, { 1, 1 }, { 1, 1 } } },
    { 20, 2, 4, 2, revised = { 4, 10 }, ranges = { { 1, 6 }, { 7, 12 } } },
  }) do
    local f, k, l, d = unpack(case)
    for _, rule in ipairs(case.early and { "early", "revised" } or { "revised" }) do
      it(("places %d segments in %d frames by the %s rule"):format(k, f, rule), function()
        local evaluate, train = sampler(k, l, d, { rule = rule }), sampler(k, l, d, { rule = rule, training = true })
        for segment, range in ipairs(case.ranges) do
          local at = (segment - 1) * l + 1
          assert.equal(case[rule][segment], evaluate(f)[at])
          local starts = outcomes(function()
            return train(f)[at]
          end)
          assert.same({ range[1], range[2], range[2] - range[1] + 1 }, { starts[1], starts[#starts], #starts })
        end
      end)
    end
  end

  it("steps through a segment, and repeats the last frame that it reaches", function()
    assert.same({ 4, 6, 8, 10, 10, 12, 14, 16 }, sampler(2, 4, 2)(20))
    assert.same({ 1, 2, 3, 4 }, sampler(1, 4, 1)(4))
    assert.same({ 1, 3, 5, 5 }, sampler(1, 4, 2)(5))
    assert.same({ 1, 2, 2, 2 }, sampler(1, 4, 1, { rule = "early" })(2))
  end)

  it("rounds as double precision does, even once compiled", function()
    local from_python = { 1, 2, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 17, 18, 19, 20, 22, 23, 24, 25, 26, 28, 29, 30 }
    for _ = 1, 300 do
      assert.same(from_python, sampler(25, 1, 1)(30))
    end
  end)

  local function frame_lists(choose, count)
    return outcomes(function()
      return table.concat(choose(count), " ")
    end)
  end

  it("draws sorted starts with repeats when the segments must overlap", function()
    local expected = { "1 3 1 3 1 3", "1 3 1 3 2 4", "1 3 2 4 2 4", "2 4 2 4 2 4" }
    assert.same(expected, frame_lists(sampler(3, 2, 2, { training = true }), 5))
  end)

  it("shares the jitter between segments, and keeps it inside the video", function()
    local expected = { "2 4 6 8", "2 5 6 9", "3 4 7 8", "3 5 7 9" }
    assert.same(expected, frame_lists(sampler(2, 2, 2, { temporal_jitter = true }), 10))
    assert.same({ "1 3", "2 3" }, frame_lists(sampler(1, 2, 2, { temporal_jitter = true }), 3))
  end)

  it("refuses what the early rule lacks, and an empty video", function()
    assert.error_matches(function()
      sampler(1, 2, 2, { rule = "early" })
    end, 'need rule = "revised"')
    assert.error_matches(function()
      video.segments()(0)
    end, "the frame count must be")
  end)
end)

describe("the crops of a clip", function()
  ---Frames whose channels hold each pixel's row, its column, and the frame's number.
  local function coordinates(height, width, count)
    local frames = {}
    for t = 1, count do
      local planes = stoker.tensor.zeros("uint16", 3, height, width)
      for y = 1, height do
        planes[{ 1, y }]:fill(y - 1)
      end
      for x = 1, width do
        planes[2]:select(2, x):fill(x - 1)
      end
      planes[3]:fill(t)
      frames[t] = stoker.image.from(planes)
    end
    return stoker.clip(frames)
  end

  ---For each frame: the row, column and frame that its top-left pixel came from.
  local function origins(clip)
    return clip:tensor()[{ {}, {}, 1, 1 }]:totable()
  end

  ---The boxes that a transform cuts, seen by how it moves a box round the whole frame.
  local function cuts(options, tries)
    options.size = 1000
    local transform, whole = video.MultiScaleCrop(options), stoker.boxes({ { 0, 0, 340, 256 } }, 340, 256)
    return outcomes(function()
      local x1, y1, x2, y2 = unpack(transform(whole):totable()[1])
      local across, down = 340 / (x2 - x1), 256 / (y2 - y1)
      return ("%.0fx%.0f %03.0f,%03.0f"):format(1000 * down, 1000 * across, math.abs(y1 * down), math.abs(x1 * across))
    end, tries or 3000)
  end

  local function matching(list, pattern)
    local i = 0
    return outcomes(function()
      i = i + 1
      return list[i]:match(pattern) or ""
    end, #list)
  end

  it("come in ten shapes, at thirteen places", function()
    local all = cuts({})
    assert.equal(
      "168x168 168x192 192x168 192x192 192x224 224x192 224x224 224x256 256x224 256x256",
      table.concat(matching(all, "^%S+"), " ")
    )
    assert.equal(
      " 000,000 000,086 000,172 016,043 016,129 032,000 032,086 032,172 048,043 048,129 064,000 064,086 064,172",
      table.concat(matching(all, "^192x168 (.*)"), " ")
    )
  end)

  it("keep to five places, or go anywhere, on request", function()
    local five = cuts({ scale_ratios = { 0.75 }, more_fix_crop = false }, 200)
    assert.same({ "000,000", "000,148", "032,074", "064,000", "064,148" }, matching(five, " (.*)"))
    local anywhere = cuts({ scale_ratios = { 0.75 }, fix_crop = false })
    assert.same({ 65, 149 }, { #matching(anywhere, " (%d+)"), #matching(anywhere, ",(%d+)") })
    assert.same({ "128x128", "256x256" }, matching(cuts({ scale_ratios = { 1, 0.5 }, max_distort = 0 }, 99), "^%S+"))
  end)

  it("are drawn once for all the frames", function()
    local clip, transform = coordinates(26, 34, 3), video.MultiScaleCrop(8)
    for _ = 1, 20 do
      local frames = transform(clip):tensor():narrow(2, 1, 2)
      assert.is_true(frames[1]:equal(frames[2]) and frames[1]:equal(frames[3]))
    end
  end)

  it("take the centre, with halves to even", function()
    assert.same({ { 16, 58, 1 } }, origins(video.CenterCrop(224)(coordinates(256, 340, 1))))
    assert.same({ { 0, 2, 1 } }, origins(video.CenterCrop({ 4, 6 })(coordinates(5, 9, 1))))
  end)

  it("take three views along the longer axis", function()
    assert.same({ { 0, 0, 1 }, { 0, 84, 1 }, { 0, 42, 1 } }, origins(video.ThreeCrop(256)(coordinates(256, 340, 1))))
    assert.same({ { 0, 0, 1 }, { 4, 0, 1 }, { 2, 0, 1 } }, origins(video.ThreeCrop(4)(coordinates(9, 4, 1))))
  end)

  it("take ten views, each with all its frames in order", function()
    local expected = {}
    for _, mirrored in ipairs({ 0, 223 }) do
      for _, view in ipairs({ { 16, 58 }, { 0, 0 }, { 32, 0 }, { 0, 116 }, { 32, 116 } }) do
        for t = 1, 2 do
          expected[#expected + 1] = { view[1], view[2] + mirrored, t }
        end
      end
    end
    assert.same(expected, origins(video.TenCrop(224)(coordinates(256, 340, 2))))
  end)

  it("must fit", function()
    for _, name in ipairs({ "CenterCrop", "ThreeCrop", "TenCrop" }) do
      assert.error_matches(function()
        video[name](9)(coordinates(8, 12, 1))
      end, name .. ": a crop of 9x9 does not fit in 12x8")
    end
    assert.error_matches(function()
      video.ThreeCrop(7)(coordinates(8, 12, 1))
    end, "as high or as wide")
  end)
end)
