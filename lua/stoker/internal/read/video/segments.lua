-- Temporal segment sampling (TSN), by either of GluonCV's two rules.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local random = require("stoker.internal.base.random")
local schema = require("stoker.internal.base.schema")

local segments = {}

local floor = math.floor

local MOST = 4096

local RULES = {
  num_segments = { type = "integer", min = 1, max = MOST, default = 1 },
  new_length = { type = "integer", min = 1, max = MOST, default = 1 },
  new_step = { type = "integer", min = 1, max = MOST, default = 1 },
  rule = { one_of = { "revised", "early" }, default = "revised" },
  temporal_jitter = { type = "boolean", default = false },
  training = { type = "boolean", default = false },
}

---@class stoker.SegmentOptions
---@field num_segments integer?
---@field new_length integer? frames in a segment
---@field new_step integer? between them
---@field rule "revised"|"early"?
---@field temporal_jitter boolean?
---@field training boolean? draw the starts rather than centre them

---For each rule, the first frame of segment k, which counts from 0.
---@type table<string, fun(k: integer, frames: integer, options: table): integer>
local start_by_rule = {}

function start_by_rule.early(k, frames, options)
  local share = floor(frames / options.num_segments)
  local slack = share - options.new_length
  if slack < 0 then
    return 1
  end
  return 1 + k * share + (options.training and random.integer(0, slack) or floor((slack + 1) / 2))
end

function start_by_rule.revised(k, frames, options)
  local count, span = options.num_segments, options.new_length * options.new_step
  local choices = frames - span + 1
  local share = choices / count
  if not options.training and choices >= 1 then
    return 1 + floor(share / 2 + share * k)
  elseif options.training and share >= 1 then
    return 1 + k * floor(share) + random.integer(0, floor(share) - 1)
  elseif options.training and frames > math.max(count, span) then
    return random.integer(1, choices)
  end
  return 1
end

---@param frames integer
---@param options table
---@return integer[]
local function choose(frames, options)
  local starts, step = {}, options.new_step
  for k = 0, options.num_segments - 1 do
    starts[k + 1] = start_by_rule[options.rule](k, frames, options)
  end
  table.sort(starts) -- In a short video they are drawn independently.
  local jitter, numbers = {}, {}
  for i = 1, options.new_length do
    jitter[i] = options.temporal_jitter and random.integer(0, step - 1) or 0
  end
  for _, start in ipairs(starts) do
    local position = start
    for _, offset in ipairs(jitter) do
      numbers[#numbers + 1] = position + offset <= frames and position + offset or position
      position = position + step <= frames and position + step or position
    end
  end
  return numbers
end

---A function from a video's frame count to the numbers of the frames to read, segment by segment.
---@param options stoker.SegmentOptions?
---@return fun(count: integer): integer[]
function segments.sampler(options)
  local chosen = schema.apply(options, RULES, "video.segments")
  if chosen.rule == "early" and (chosen.new_step > 1 or chosen.temporal_jitter) then
    errors.raise('video.segments: new_step and temporal_jitter need rule = "revised"')
  end
  return function(count)
    return choose(check.integer(count, "video.segments: the frame count", 1), chosen)
  end
end

return segments
