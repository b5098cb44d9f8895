-- Reads the input as each kind of short text: a command line, a brace pattern, the names of frames, a CPU quota.

local braces = require("stoker.internal.read.archives.braces")
local cpus = require("stoker.internal.loader.consumer.cpus")
local flags = require("stoker.internal.tools.command.flags")
local fuzzing = require("spec.support.fuzzing")
local pattern = require("stoker.internal.read.video.pattern")

local RULES = require("stoker.internal.tools.command.check").flags

fuzzing.file("proc/self/cgroup", "0::/job")

local PARSERS = {
  function(text)
    local words = {}
    for word in text:gmatch("[^\n]+") do
      words[#words + 1] = word
    end
    fuzzing.call(flags.parse, words, RULES)
  end,
  function(text)
    local names = fuzzing.call(braces.expand, text)
    assert(not names or #names > 1 or text:find("..", 1, true) or names[1] == text)
  end,
  function(text)
    local names = fuzzing.call(pattern.parse, text, "fuzzing")
    assert(not names or names.number(names.name(7)) == 7 and names.name(7) ~= names.name(8))
  end,
  function(text)
    fuzzing.file("sys/fs/cgroup/job/cpu.max", text)
    assert(cpus.usable(fuzzing.folder) % 1 == 0 and cpus.usable(fuzzing.folder) >= 1)
  end,
}

return function(bytes)
  fuzzing.chooser(bytes)(PARSERS)((bytes:sub(2):gsub("%z", "")))
end
