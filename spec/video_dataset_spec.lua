-- The video dataset and its lists. Reading video files needs FFmpeg.

local files = require("spec.support.files")
local pictures = require("spec.support.pictures")
local stoker = require("stoker")

local video = stoker.video

local MEAN, DEVIATION = { 0.485, 0.456, 0.406 }, { 0.229, 0.224, 0.225 }

local root

-- Frame t of video v has the colour (10 t, 100 + v, 200). Decoders go by content, so PNG can stand in for JPEG.
setup(function()
  root = files.temporary_folder()
  for v, name in ipairs({ "Archery/v_a", "Biking/v_b" }) do
    for t = 1, 20 do
      local frame = stoker.image.new(16, 12, { 10 * t, 100 + v, 200 })
      files.write(("%s/%s/img_%05d.jpg"):format(root, name, t), frame:encode("png"))
    end
  end
  files.write(root .. "/Biking/v_b/flow_x_00001.jpg", "not a frame")
  for _, split in ipairs({ "train", "val" }) do
    files.write(("%s/ucf101_%s_split_1_rawframes.txt"):format(root, split), "Archery/v_a 20 0\nBiking/v_b 20 1\n")
  end
  files.write(root .. "/splits/classInd.txt", "1 Archery\r\n2 Biking\r\n")
  files.write(root .. "/splits/trainlist01.txt", "Biking/v_b.avi 7\r\nBiking/absent.avi 2\r\nArchery/v_a.avi 1\r\n")
  files.write(root .. "/splits/testlist02.txt", "Biking/v_b.avi\r\n")
end)

local function first_batch(split, options, settings)
  settings = settings or {}
  options.root, options.size = options.root or root, options.size or 8
  options.new_height, options.new_width = options.new_height or 8, options.new_width or 10
  settings.dataset, settings.split, settings.options, settings.batch_size = "video", split, options, 2
  local loader = stoker.loader(settings)
  local _, batch = loader:run()()
  loader:close()
  return batch
end

local function shape(batch)
  return batch.input:size():totable()
end

local function byte_value(normalized, c)
  return math.floor((normalized * DEVIATION[c] + MEAN[c]) * 255 + 0.5)
end

local function rows_of(list)
  local rows = {}
  for i = 1, #list.paths do
    rows[i] = { list.paths[i], list.counts[i], list.labels[i] }
  end
  return rows
end

describe("the video dataset", function()
  it("has the documented shapes", function()
    assert.same({ 2, 6, 8, 8 }, shape(first_batch("train", { new_length = 2 })))
    assert.same({ 6, 6, 8, 8 }, shape(first_batch("train", { num_segments = 3, new_length = 2 })))
    assert.same({ 60, 3, 8, 8 }, shape(first_batch("test", { num_segments = 3, crop = "ten" })))
    assert.same({ 2, 9, 3, 8, 8 }, shape(first_batch("test", { num_segments = 3, crop = "three", layout = "clip" })))
    assert.same({ 2, 1, 3, 4, 6, 7 }, shape(first_batch("train", { new_length = 4, layout = "clip", size = { 6, 7 } })))
    assert.same({ 2, 3, 12, 16 }, shape(first_batch("val", { new_height = 0, size = { 12, 16 } })))
  end)

  it("orders normalised frames by video, view, segment and time, in either layout", function()
    local chosen = { { 4, 6, 8, 10 }, { 10, 12, 14, 16 } }
    local function read(layout)
      return first_batch("test", { num_segments = 2, new_length = 4, new_step = 2, crop = "three", layout = layout })
    end
    local stacked, clip = read("stacked"), read("clip")
    assert.same({ { 1, 2 }, "int64" }, { stacked.target:totable(), stacked.target:dtype() })
    for v = 1, 2 do
      for row = 1, 6 do
        for t, frame in ipairs(chosen[(row - 1) % 2 + 1]) do
          for c, expected in ipairs({ 10 * frame, 100 + v, 200 }) do
            assert.equal(expected, byte_value(stacked.input[{ (v - 1) * 6 + row, 3 * (t - 1) + c, 5, 5 }], c))
            assert.equal(expected, byte_value(clip.input[{ v, row, c, t, 5, 5 }], c))
          end
        end
      end
    end
  end)

  it("gives the same batch for any number of threads", function()
    local function read(threads)
      return first_batch("train", { num_segments = 3 }, { threads = threads, seed = 4 }).input
    end
    assert.is_true(read(0):equal(read(3)))
  end)

  it("reads the official split files", function()
    assert.same({ 1 }, first_batch("test", { splits = "splits", fold = 2, label_base = 0 }).target:totable())
  end)

  it("finds its list in the root, and names a video that is not there", function()
    files.write(root .. "/absent.txt", "Archery/v_absent 3 0")
    assert.error_matches(function()
      first_batch("val", { list = "absent.txt" })
    end, "Archery/v_absent: there is no such folder of frames or video file")
  end)

  it("names a frame that it cannot read", function()
    local list = files.write(root .. "/long.txt", "Archery/v_a 100 0")
    assert.error_matches(function()
      first_batch("val", { list = list })
    end, "Archery/v_a/img_00051%.jpg: cannot open")
  end)

  it("takes only patterns with exactly one integer field", function()
    for _, pattern in ipairs({ "img.jpg", "%d_%d.jpg", "%s.jpg", "%05d%", "%f" }) do
      assert.error_matches(function()
        stoker.loader({ dataset = "video", options = { root = root, pattern = pattern } })
      end, "exactly one integer field")
    end
    files.write(root .. "/odd/100%_7.png", stoker.image.new(3, 2, 0):encode("png"))
    assert.equal(3, video.folder(root .. "/odd", { pattern = "100%%_%d.png", count = 9 }):frame(7):width())
  end)

  for _, first in ipairs({ 0, 1, 2, 100 }) do
    it(("reads frames numbered from %d, among litter"):format(first), function()
      local folder = files.temporary_folder()
      for t = 1, 4 do
        files.write(("%s/v/%05d.jpg"):format(folder, first + t - 1), stoker.image.new(9, 8, { t, 0, 0 }):encode("png"))
      end
      for _, name in ipairs({ "Thumbs.db", "00001.jpg:Zone.Identifier", "@eaDir/00001.jpg", "00002.jpg~", "7.jpg" }) do
        files.write(folder .. "/v/" .. name, "")
      end
      local counted = video.folder(folder .. "/v", { pattern = "%05d.jpg" })
      assert.same({ 4, 9, 8 }, { counted:count(), counted:frame_size() })
      files.write(folder .. "/list.txt", "v 4 0")
      local options = { root = folder, list = "list.txt", pattern = "%05d.jpg", num_segments = 4 }
      local input = first_batch("val", options).input
      for t = 1, 4 do
        assert.equal(t, counted:frame(t):tensor()[{ 1, 1, 1 }])
        assert.equal(t, byte_value(input[{ t, 1, 1, 1 }], 1))
      end
    end)
  end

  it("starts at 1 if the counted frames are there, and does not hide a lost first frame", function()
    local folder = files.temporary_folder()
    for t = 0, 3 do
      files.write(("%s/img_%05d.jpg"):format(folder, t), stoker.image.new(1, 1, t):encode("png"))
    end
    assert.equal(1, video.folder(folder, { count = 3 }):frame(1):tensor()[{ 1, 1, 1 }])
    files.shell_in(folder, "rm img_00000.jpg img_00001.jpg")
    assert.error_matches(function()
      video.folder(folder, { count = 3 }):frame(1)
    end, "img_00001%.jpg: cannot open")
  end)

  local with_ffmpeg = pictures.missing_package("video") and pending or it

  with_ffmpeg("reads video files as it would their frames, whatever count the list gives", function()
    local path = files.write(root .. "/files/Biking/v_b.avi", files.read("spec/fuzz/seeds/video/mpeg4.avi"))
    for t, frame in ipairs(video.open(path):frames({ 1, 2, 3, 4, 5, 6, 7, 8 })) do
      files.write(("%s/frames/img_%05d.jpg"):format(root, t), frame:encode("png"))
    end
    local list = files.write(root .. "/mixed.txt", "files/Biking/v_b.avi 999 0\nframes 8 0")
    local input = first_batch("val", { list = list, num_segments = 3, layout = "clip" }).input
    assert.is_true(input[1]:equal(input[2]))

    video.write_list(list, video.read_split(root .. "/splits/trainlist01.txt", { root = root .. "/files" }))
    assert.equal("Biking/v_b.avi 8 1\n", files.read(list))
  end)
end)

describe("a list of videos", function()
  local function read(text)
    return rows_of(video.read_list(files.write(root .. "/list.txt", text)))
  end

  it("may have CRLF, blank lines, backslashes and further fields", function()
    assert.same({ { "a/b", 120, 1 }, { "c", 1, 101 } }, read("\239\187\191a\\b 120 0 extra\r\n\r\n  c\t1\t100"))
  end)

  it("may have spaces in paths, unless that is ambiguous", function()
    assert.same({ { "my clips/a b", 5, 1 }, { "take 2", 4, 2 } }, read('my clips/a b 5 0\n"take 2" 4 1'))
    local list = files.write(root .. "/list.txt", "take 2 4 1")
    assert.same({ { "take", 2, 5 } }, rows_of(video.read_list(list, { root = root })))
    files.write(root .. "/take 2/img_00001.jpg", "")
    assert.error_matches(function()
      video.read_list(list, { root = root })
    end, 'line 1: the path may be "take" or "take 2"; put it in quotes')
    video.write_list(list, video.read_list(files.write(list, '"take 2" 4 1')))
    assert.equal('"take 2" 4 1\n', files.read(list))
  end)

  it("ends a path at a tab, whatever is on the disk", function()
    files.write(root .. "/Archery/clip/img_00001.jpg", "")
    files.write(root .. "/Archery/clip 2/img_00001.jpg", "")
    local text = 'Archery/clip 1\t120\t0\nArchery/clip 2 \t9 1\t7\n2019 06 15\t30\t2\na 5 0\tnote\n"b"\t"6"\t"1"'
    assert.same({
      { "Archery/clip 1", 120, 1 },
      { "Archery/clip 2", 9, 2 },
      { "2019 06 15", 30, 3 },
      { "a", 5, 1 },
      { "b", 6, 2 },
    }, rows_of(video.read_list(files.write(root .. "/list.txt", text), { root = root })))
  end)

  it("refuses a row with an empty cell, and a row of sums", function()
    files.write(root .. "/take 3/img_00001.jpg", "")
    for text, cause in pairs({
      ["a\t9\t0\ngone 1\t\t0"] = 'line 2: "gone 1" lacks its frame count or its label',
      ["gone 1\t\t0"] = 'line 1: "gone 1" lacks',
      ["gone 1\t120\t"] = 'line 1: "gone 1" lacks',
      ["take 3\t120\t"] = 'line 1: "take 3" lacks',
      ["a\t9\t0\nb\t9\t1\nTotal\t18\t1"] = 'line 3: "Total" is a row of sums',
    }) do
      assert.error_matches(function()
        video.read_list(files.write(root .. "/list.txt", text), { root = root })
      end, cause)
    end
    assert.same({ { "b", 6, 2 }, { "c", 7, 1 } }, read("b 6\t1\nc 7 0"))
  end)

  it("does not take the end of a missing video's name for its frame count", function()
    for _, text in ipairs({
      "gone 1 120 0",
      "gone 1 120 0\ngone 2 95 1",
      "gone 300 5 0\nArchery/v_a 20 0",
      "gone 6 15 trip 120 0",
      "Archery/v_a 1 120 0\nArchery/v_a 20 0",
    }) do
      assert.error_matches(function()
        video.read_list(files.write(root .. "/list.txt", text), { root = root })
      end, "line 1: the path may be .*; put it in quotes")
    end
  end)

  it("ignores further numbers where the other lines or the disk show them to be that", function()
    assert.same({ { "a", 20, 58 }, { "b", 30, 1 } }, read("a 20 57 3\nb 30 0 3"))
    local list = files.write(root .. "/list.txt", "gone 20 57 3\nArchery/v_a 20 40 2\nBiking/v_b 20 1")
    assert.same({ 58, 41, 2 }, video.read_list(list, { root = root }).labels:totable())
  end)

  it("from a split file leaves out only what is not there at all", function()
    local folder = files.temporary_folder()
    files.write(folder .. "/classInd.txt", "1 A")
    files.write(folder .. "/trainlist01.txt", "A/frames.avi\nA/file.avi\nA/empty.avi\nA/odd.avi\nA/gone.avi")
    files.shell_in(folder, "mkdir -p A/frames A/empty A/odd.avi && touch A/frames/img_00001.jpg A/file.avi")
    local list = video.read_split(folder .. "/trainlist01.txt", { root = folder })
    assert.same(
      { { "A/frames", 1, 1 }, { "A/file.avi", 0, 1 }, { "A/empty", 0, 1 }, { "A/odd.avi", 0, 1 } },
      rows_of(list)
    )
    assert.same({ "A/gone.avi" }, list.missing)
    local options = { root = folder, splits = "." }
    files.write(folder .. "/trainlist01.txt", "A/empty.avi\nA/odd.avi")
    local loader = stoker.loader({ dataset = "video", options = options, on_error = "skip" })
    assert.is_nil(loader:run()())
    assert.equal("it is a folder without frames", loader:stats().errors[2].cause)
    loader:close()
  end)

  it("is refused with the line and the cause", function()
    for text, pattern in pairs({
      ["a 1 0\nb 5"] = "line 2: expected a path, a frame count and a label",
      ["a 0 0"] = 'line 1: the frame count must be a whole number from 1, got "0"',
      ["a b 0"] = "line 1: expected a path, a frame count and a label",
      ["a 5 -1"] = "line 1: the label must be a whole number from 0",
      ["\n\n"] = "lists no videos",
    }) do
      assert.error_matches(function()
        read(text)
      end, "list%.txt: " .. pattern)
    end
  end)

  it("is built from a split file, with labels from the folders and without absent videos", function()
    local list = video.read_split(root .. "/splits/trainlist01.txt", { root = root })
    assert.same({ "Archery", "Biking" }, list.classes)
    video.write_list(root .. "/built.txt", list)
    assert.equal("Biking/v_b 20 1\nArchery/v_a 20 0\n", files.read(root .. "/built.txt"))
  end)

  it("is not built from unknown classes or from nothing", function()
    assert.error_matches(function()
      video.read_split(files.write(root .. "/splits/other.txt", "Rowing/v.avi"))
    end, 'other%.txt: line 1: "Rowing/v.avi" is not in the folder of a class')
    assert.error_matches(function()
      video.read_split(root .. "/splits/trainlist01.txt", { root = root .. "/splits" })
    end, "none of its videos")
  end)

  it("is read or refused as bad data, however it is damaged", function()
    stoker.random.seed(8)
    local text = "Archery/v_a 20 0\nBiking/v_b 20 1\n"
    for _ = 1, 300 do
      local at = stoker.random.integer(1, #text)
      local done, result =
        pcall(read, text:sub(1, at - 1) .. string.char(stoker.random.integer(0, 255)) .. text:sub(at + 1))
      assert(done or result:find("list.txt: ", 1, true), result)
    end
  end)
end)
