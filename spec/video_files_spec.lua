-- Reading video files, against what the ffmpeg command decodes from start to end.

local C = require("stoker.internal.base.runtime")
local files = require("spec.support.files")
local pictures = require("spec.support.pictures")
local stoker = require("stoker")

local video, quote = stoker.video, files.quote

local SMALL_VIDEO = "spec/fuzz/seeds/video/h264.mp4"

if pictures.missing_package("video") then
  return it("names the package that video files need", function()
    assert.error_matches(function()
      video.open(SMALL_VIDEO)
    end, "install libavformat%-dev")
  end)
end

local folder

setup(function()
  folder = files.temporary_folder()
end)

local function refuses(bytes, pattern)
  local path = files.write(folder .. "/bad.mp4", bytes)
  assert.error_matches(function()
    local opened = video.open(path)
    for number = 1, opened:count() do
      opened:frame(number)
    end
  end, "bad%.mp4: " .. pattern)
end

describe("a video file", function()
  local encoders = files.shell("ffmpeg -v error -encoders")
  local with_ffmpeg = encoders:find(" libx264 ") and it or pending

  local function ffmpeg(arguments, name)
    local path = folder .. "/" .. name
    local output, code = files.shell(("ffmpeg -nostdin -v error -y %s %s"):format(arguments, quote(path)))
    assert(code == 0, output)
    return path
  end

  local function encode(name, arguments)
    return ffmpeg("-f lavfi -i testsrc2=size=70x46:rate=25 -frames:v 40 -g 12 " .. arguments, name)
  end

  local function check_seeking(path, tries)
    local raw = ffmpeg("-i " .. quote(path) .. " -vsync 0 -f rawvideo -vf format=rgba,format=rgb24", "raw")
    local expected, opened = files.read(raw), video.open(path)
    stoker.random.seed(2)
    for try = 1, tries do
      local number = try == tries and opened:count() or stoker.random.integer(1, opened:count())
      local got = opened:frame(number):tensor():permute(2, 3, 1):clone():bytes()
      assert.equal(#expected / #got, opened:count())
      assert(got == expected:sub((number - 1) * #got + 1, number * #got), "frame " .. number .. " differs")
    end
    opened:close()
  end

  for _, case in ipairs({
    { "reordered.mp4", "-c:v libx264 -bf 3" },
    { "open_groups.mp4", "-c:v libx264 -x264-params open-gop=1" },
    { "full_range_709.mkv", "-c:v libx264 -color_range pc -colorspace bt709" },
    { "open_groups.avi", "-c:v mpeg4 -bf 2" },
    { "packed.avi", "-c:v libxvid -bf 2 -s 160x120" },
    { "intra.avi", "-c:v mjpeg" },
    { "stream.ts", "-c:v mpeg2video -bf 2" },
  }) do
    local with_encoder = encoders:find(case[2]:match(" %S+")) and it or pending
    with_encoder("gives any frame of " .. case[1] .. " as decoding in sequence does", function()
      check_seeking(encode(case[1], case[2]), 30)
    end)
  end

  with_ffmpeg("honours an edit list, a rotation, and not timestamps that were made up", function()
    local source = quote(encode("source.mp4", "-c:v libx264"))
    check_seeking(ffmpeg("-ss 0.2 -i " .. source .. " -c copy", "edited.mp4"), 30)
    check_seeking(ffmpeg("-i " .. quote(encode("untimed.avi", "-c:v libx264")) .. " -c copy", "made_up.mp4"), 30)
    local upright = pictures.big(4, 65536, 0, 0, 0, 65536, 0, 0, 0, 2 ^ 30)
    for _, turn in ipairs({
      { 0, 1, -1, 0 },
      { -1, 0, 0, -1 },
      { 0, -1, 1, 0 },
      { -1, 0, 0, 1 },
      { 1, 0, 0, -1 },
      { 0, 1, 1, 0 },
      { 0, -1, -1, 0 },
    }) do
      local bytes = files.read(folder .. "/source.mp4")
      local first, last = bytes:find(upright, bytes:find("tkhd", 1, true), true)
      local matrix = pictures.big(4, turn[1] * 65536, turn[2] * 65536, 0, turn[3] * 65536, turn[4] * 65536, 0, 0, 0)
      check_seeking(files.write(folder .. "/turned.mp4", bytes:sub(1, first - 1) .. matrix .. bytes:sub(last - 3)), 2)
    end
  end)

  ---The ffmpeg command may turn only the frame that records the turn, so later ones are compared with `filter`.
  local function check_turn(path, filter)
    local function decode(before, after)
      local arguments = "%s -i %s -vsync 0 -f rawvideo -vf format=rgba,format=rgb24%s"
      return files.read(ffmpeg(arguments:format(before, quote(path), after), "raw"))
    end
    local expected, opened = decode("-noautorotate", "," .. filter), video.open(path)
    for _, number in ipairs({ 30, 2, 1, 40 }) do
      local got = opened:frame(number):tensor():permute(2, 3, 1):clone():bytes()
      assert(got == expected:sub((number - 1) * #got + 1, number * #got), filter .. ": frame " .. number .. " differs")
    end
    opened:close()
    local first, total = decode("", " -frames:v 1"), 0
    for i = 1, #first do
      total = total + math.abs(first:byte(i) - expected:byte(i))
    end
    assert(total / #first < 2, filter .. " is not what ffmpeg does")
  end

  with_ffmpeg("takes a turn from its first frame, whichever frame is read first", function()
    check_turn("spec/fixtures/ordinary_pictures/rotation_in_stream.mp4", "transpose=cclock")
    local source = quote(encode("source.mp4", "-c:v libx264 -pix_fmt yuv444p"))
    for _, case in ipairs({
      { "rotate=-90", "transpose=clock", "mkv" },
      { "rotate=180", "hflip,vflip", "ts" },
      { "flip=horizontal", "hflip", "mp4" },
      { "flip=vertical", "vflip", "mp4" },
      { "rotate=90:flip=horizontal", "transpose=cclock_flip", "mp4" },
      { "rotate=90:flip=vertical", "transpose=clock_flip", "mp4" },
    }) do
      local arguments = "-i %s -c copy -bsf:v h264_metadata=display_orientation=insert:%s"
      check_turn(ffmpeg(arguments:format(source, case[1]), "turned." .. case[3]), case[2])
    end
  end)

  with_ffmpeg("takes a turn from the EXIF of its JPEG frames", function()
    if pictures.is_older("libavcodec", "59") then
      return pending("needs FFmpeg 5")
    end
    local frames = "-loop 1 -i spec/fixtures/pictures/orientation6.jpg -frames:v 40 -c copy"
    local width, height = stoker.image.size("spec/fixtures/pictures/orientation6.jpg")
    local frame = video.open(ffmpeg(frames, "turned.avi")):frame(9)
    assert.same({ width, height }, { frame:width(), frame:height() })
  end)

  with_ffmpeg("has the frames that are there, whatever its header counts", function()
    local bytes = files.read(encode("honest.avi", "-c:v mpeg4"))
    local length_field = bytes:find("strh", 1, true) + 40
    assert.equal(pictures.little(4, 40), bytes:sub(length_field, length_field + 3))
    for _, claimed in ipairs({ 7, 4000 }) do
      local lying = bytes:sub(1, length_field - 1) .. pictures.little(4, claimed) .. bytes:sub(length_field + 4)
      assert.equal(40, video.open(files.write(folder .. "/lying.avi", lying)):count())
    end
  end)

  with_ffmpeg("is refused if it is cut short, or is only sound", function()
    local bytes = files.read(encode("whole.mp4", "-c:v libx264 -movflags faststart"))
    refuses(bytes:sub(1, -300), "truncated or corrupt video")
    refuses(files.read(ffmpeg("-f lavfi -i sine=duration=0.1", "sound.m4a")), "has no video stream")
  end)

  with_ffmpeg("from a real dataset has the frames that OpenCV finds", function()
    local real = files.shared("data/files/video/")
    for name, count in pairs({
      ["flipping_a_pancake.mkv"] = 310,
      ["mmaction2_demo.mp4"] = 280,
      ["mmaction2_test.mp4"] = 300,
      ["v_ApplyEyeMakeup_g01_c01.avi"] = 164,
      ["v_BaseballPitch_g01_c01.avi"] = 107,
      ["video_90.mov"] = 3,
    }) do
      assert.equal(count, video.open(real .. name):count())
      if count < 200 then
        check_seeking(real .. name, 10)
      end
    end
  end)

  it("gives frames in the order asked for, which outlive it", function()
    local opened = video.open(SMALL_VIDEO)
    assert.same({ 8, 25 }, { opened:count(), opened:frame_rate() })
    local frames, second = opened:frames({ 7, 2, 7 }), opened:frame(2):tensor()
    opened:close()
    opened:close()
    assert.is_true(frames[2]:tensor():equal(second) and not frames[1]:tensor():equal(second))
    assert.is_true(frames[1]:tensor():equal(frames[3]:tensor()))
    assert.error_matches(function()
      opened:frame(1)
    end, "a video was used after it was freed")
  end)

  it("checks frame numbers", function()
    for _, number in ipairs({ 0, 9, 1.5, "1" }) do
      assert.error_matches(function()
        video.open(SMALL_VIDEO):frames({ number })
      end, "each number must be a whole number from 1 to 8")
    end
  end)

  it("is never a playlist that leads to other files", function()
    files.write(folder .. "/other.mp4", files.read(SMALL_VIDEO))
    refuses("ffconcat version 1.0\nfile other.mp4\n", "not a supported video file")
    refuses("", "the file is empty")
  end)

  it("obeys the limit on pixels", function()
    local previous = stoker.limits.set({ max_pixels = 1000 })
    finally(function()
      stoker.limits.set(previous)
    end)
    refuses(files.read(SMALL_VIDEO), "32x32 is over the max_pixels limit")
  end)

  it("is to blame when its frames are enlarged past that limit", function()
    local frame, previous = stoker.video.open(SMALL_VIDEO):frame(1), stoker.limits.set({ max_pixels = 2000 })
    finally(function()
      stoker.limits.set(previous)
    end)
    local enlarged = frame:resize(64, 64)
    assert.matches(SMALL_VIDEO .. ": this picture of 32x32", select(2, pcall(enlarged.tensor, enlarged)), 1, true)
  end)

  it("reports each failed allocation", function()
    for count = 0, math.huge do
      C.stk_fail_allocation_after(count)
      local done, result = pcall(function()
        return video.open(SMALL_VIDEO):frame(6)
      end)
      if C.stk_fail_allocation_after(-1) >= 0 then
        return assert.is_true(done and count > 4)
      end
      assert.matches("out of memory", result)
    end
  end)

  it("prints nothing when damaged, and keeps no descriptor when forgotten", function()
    local output, code = files.run(([[
      local stoker, path = require("stoker"), %q
      local bytes, refused = stoker.files.read(%q), 0
      local inherited = #stoker.files.list("/proc/self/fd")
      for at = 1, #bytes, 9 do
        local file = assert(io.open(path, "wb"))
        file:write(bytes:sub(1, at - 1), "\255\1\255", bytes:sub(at + 3))
        file:close()
        refused = refused + (pcall(function() stoker.video.open(path):frames({ 3, 8 }) end) and 0 or 1)
        assert(#stoker.files.list("/proc/self/fd") < inherited + 36)
      end
      assert(refused > 10, refused)
    ]]):format(folder .. "/damaged.mp4", SMALL_VIDEO))
    assert.same({ "", 0 }, { output, code })
  end)
end)
