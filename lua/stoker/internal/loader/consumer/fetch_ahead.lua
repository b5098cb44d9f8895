-- Tells the fetcher what the coming batches will read from servers, further ahead than the workers' jobs go.
--
-- The fetcher numbers batches in the order in which it is told of them. A leg is a run with its place in that order.

local C = require("stoker.internal.base.runtime")
local Run = require("stoker.internal.loader.order.run")
local ffi = require("ffi")

---@class stoker.internal.Leg
---@field run stoker.internal.Run
---@field cursor stoker.internal.Run the rest of it, as a copy that is planned without disturbing it
---@field before integer the fetcher's number for the run's kth batch, less k
---@field told integer how many of its batches are behind the cursor
---@field made integer? how many the fetcher knows to be done

---@class stoker.internal.FetchAhead
---@field private _workers stoker.internal.Workers
---@field private _hints stoker.internal.Hints
---@field private _is_wanted fun(path: string): boolean
---@field private _depth integer how many batches the workers are given ahead
---@field private _lead integer how many to fetch ahead
---@field private _batch_size integer
---@field private _has_sampler boolean
---@field private _horizon any an stk_horizon
---@field private _told integer the number of the last batch that the fetcher knows of
---@field private _current stoker.internal.Leg?
---@field private _following stoker.internal.Leg?
local FetchAhead = {}
FetchAhead.__index = FetchAhead

-- A quarter of a second's work, at the rate of a thread that decodes photographs.
local SAMPLES_AHEAD_PER_THREAD, MOST_SAMPLES_AHEAD = 256, 8192
-- The next epoch may never be run, so what is fetched for it is at most this share of an epoch.
local SHARE_ON_TRUST = 1 / 16
-- A second window is learned of bit by bit, so that no batch waits long for `will_read`.
local EXTRA_BATCHES_AT_ONCE = 4

---@param hints stoker.internal.Hints
---@param workers stoker.internal.Workers
---@param settings table<string, any>
---@param depth integer
---@return stoker.internal.FetchAhead
function FetchAhead.new(hints, workers, settings, depth)
  local samples = math.min(SAMPLES_AHEAD_PER_THREAD * math.max(settings.threads, 1), MOST_SAMPLES_AHEAD)
  return setmetatable({
    _workers = workers,
    _hints = hints,
    _is_wanted = function(path)
      return C.stk_is_url(path) and not workers:has_decoded(path)
    end,
    _depth = depth,
    _lead = math.max(depth + 1, math.ceil(samples / settings.batch_size)),
    _batch_size = settings.batch_size,
    _has_sampler = settings.sampler ~= nil,
    _horizon = ffi.new("stk_horizon"),
    _told = 0,
  }, FetchAhead)
end

---How many batches lie at most between the first and the last sample of a shard; 0 without shuffle_window.
---@private
---@param schedule stoker.internal.Schedule
---@return integer
function FetchAhead:_window(schedule)
  return schedule.window_samples and math.ceil(schedule.window_samples / self._batch_size) + 1 or 0
end

---How many batches of the next epoch to fetch for during this one. One batch of a window costs the whole window.
---@private
---@param schedule stoker.internal.Schedule
---@param run stoker.internal.Run
---@return integer
function FetchAhead:_reach_beyond(schedule, run)
  local affordable = math.floor((run:extent().before + run.count) * SHARE_ON_TRUST)
  return self:_window(schedule) > affordable and 0 or math.min(self._lead, math.max(self._depth, affordable))
end

---Whether the workers may begin on the next epoch before it is run.
---@param schedule stoker.internal.Schedule
---@param run stoker.internal.Run
---@return boolean
function FetchAhead:allows_beyond(schedule, run)
  return not self._current or self:_reach_beyond(schedule, run) > 0
end

---@private
---@param run stoker.internal.Run
---@param made integer
---@return stoker.internal.Leg
function FetchAhead:_new_leg(run, made)
  return { run = run, cursor = Run.new(run:progress()), before = self._told - made, told = made }
end

---@private
---@param leg stoker.internal.Leg
---@param last integer the number of the last batch to tell of, if the leg has it
function FetchAhead:_tell(leg, last)
  local run, cursor = leg.run, leg.cursor
  while leg.told < math.min(run.count, last - leg.before) do
    self._hints:ask(cursor:batch(leg.told + 1 - (run.count - cursor.count)), self._is_wanted, function(list)
      C.stk_fetcher_expect(self._workers:client().supply, list, leg.before + leg.told + 1)
    end)
    leg.told = leg.told + 1
    self._told = leg.before + leg.told
  end
end

---@private
---@param run stoker.internal.Run
---@param made integer
---@return stoker.internal.Leg
function FetchAhead:_leg_for(run, made)
  local leg = self._current
  if not (leg and leg.run == run) then
    local following = self._following
    leg = following and following.run == run and following or self:_new_leg(run, made)
    self._current, self._following = leg, nil
    self._horizon.first = leg.told == made and leg.before + made + 1 or 0
  end
  return leg --[[@as stoker.internal.Leg]]
end

---Nothing is asked of the script until the data has shown itself to be remote.
---@private
---@param run stoker.internal.Run
---@param made integer
---@return boolean
function FetchAhead:_has_work(run, made)
  local leg = self._current
  if leg then
    return leg.run ~= run or leg.made ~= made
  end
  return self._hints.has_named_url or C.stk_client_has_asked(self._workers:client())
end

---@param schedule stoker.internal.Schedule
---@param run stoker.internal.Run the consumer's
---@param made integer how many of its batches are done
function FetchAhead:advance(schedule, run, made)
  if not self:_has_work(run, made) then
    return
  end
  local leg, window, horizon = self:_leg_for(run, made), self:_window(schedule), self._horizon
  local now, ending, beyond = leg.before + made, leg.before + run.count, self:_reach_beyond(schedule, run)
  local near = now + self._lead
  local far = math.min(near + window, math.max(near, tonumber(horizon.far) + EXTRA_BATCHES_AT_ONCE))
  -- A sampler is asked for an epoch no sooner than for local files, since its answer may depend on when that is.
  local known = self._has_sampler and math.max(leg.before + run:planned(), now + self._depth) or math.huge
  self:_tell(leg, math.min(far + window, known))

  local following = far > ending and beyond > 0 and schedule:following(run)
  if following then
    self._following = self._following or self:_new_leg(following, 0)
    self:_tell(self._following, math.min(far, ending + beyond) + window)
  end
  horizon.made, horizon.submitted, horizon.near = now, now + math.max(self._depth, 1), near
  horizon.far, horizon.has_windows = math.min(far, ending + beyond), window > 0
  C.stk_fetcher_advance(self._workers:client().supply, horizon)
  leg.made = made
end

return FetchAhead
