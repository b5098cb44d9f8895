-- Reads the input as a list of videos, and as UCF101's split file and class file, which a "=" parts.

local fuzzing = require("spec.support.fuzzing")
local video = require("stoker").video

fuzzing.file("videos/Archery/a.avi", "")
fuzzing.file("videos/Biking/b/img_00001.jpg", "")

local function check(list)
  assert(not list or #list.paths == #list.labels and #list.paths == #list.counts and list.labels:ge(1):all())
end

return function(bytes)
  local listed, classes = bytes:match("^([^=]*)=?(.*)$")
  local path = fuzzing.file("list.txt", listed)
  check(fuzzing.read(video.read_list, path))
  -- The list names the folders that are looked in, and must stay inside ours.
  if not (listed:find("..", 1, true) or ("\n" .. listed):find('%f[^%s"][/\\]') or listed:find("[%z\128-\255]")) then
    fuzzing.file("classInd.txt", classes)
    check(fuzzing.read(video.read_split, path, { root = fuzzing.folder .. "/videos" }))
  end
end
