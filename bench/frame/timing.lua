-- How every Lua contender times itself; bench/peers/timing.py does the same for Python.
-- It does not load stoker, whose memory would then be charged to a peer.

local ffi = require("ffi")

ffi.cdef([[
  typedef struct { long seconds, nanoseconds; } bench_instant;
  int bench_clock(int clock, bench_instant *now) __asm__("clock_gettime");
]])

local CLOCK_MONOTONIC, CLOCK_THREAD_CPUTIME_ID = 1, 3

local timing = {}

---What the recipe gave to contenders.lua. Beside a server, the loader's root is that server.
---@return table
function timing.task()
  local task, url = assert(loadstring("return " .. arg[1]))(), os.getenv("BENCH_URL")
  if url then
    task.loader.options.root = url
  end
  return task
end

local instant = ffi.new("bench_instant") --[[@as any]]

---@param clock integer
---@return number seconds
local function read(clock)
  ffi.C.bench_clock(clock, instant)
  return tonumber(instant.seconds) + tonumber(instant.nanoseconds) / 1e9
end

---@return number seconds
function timing.now()
  return read(CLOCK_MONOTONIC)
end

---@return number seconds for which the calling thread has had a CPU
function timing.thread_cpu()
  return read(CLOCK_THREAD_CPUTIME_ID)
end

---@return number megabytes the most that this process has had resident
function timing.peak_memory()
  local status = assert(io.open("/proc/self/status"))
  local kilobytes = status:read("*a"):match("VmHWM:%s*(%d+)")
  status:close()
  return kilobytes * 1024 / 1e6
end

---@param name string
---@param value number
function timing.figure(name, value)
  print(("figure %s %.9g"):format(name, value))
end

---@class bench.Loader
---@field threads integer
---@field batch_size integer
---@field batches integer in an epoch
---@field epoch fun(): (fun(): integer?) begins an epoch, whose iterator waits for a batch and returns its number

---@class bench.Window
---@field samples integer
---@field seconds number
---@field cpu number seconds of the consuming thread's

---Runs an epoch, and adds to `total` the part of it in which every worker is busy. Workers that each
---make a whole batch deliver in bursts of one batch a worker, so the window opens as the first burst
---ends, and closes as a later one does, before the last.
---@param loader bench.Loader
---@param total bench.Window
---@param enough number the epoch is left unfinished once the total has this many seconds
---@return number? first_arrival when the first batch came
local function time_epoch(loader, total, enough)
  local burst = loader.threads
  local last = (math.floor(loader.batches / burst) - 1) * burst
  assert(last > burst, "an epoch needs three batches for each thread")
  local first_arrival, opened, cpu_before
  for n in loader.epoch() do
    first_arrival = first_arrival or timing.now()
    if n == burst then
      opened, cpu_before = timing.now(), timing.thread_cpu()
    elseif n % burst == 0 and n <= last then
      local seconds = total.seconds + timing.now() - opened
      if n == last or seconds >= enough then
        total.seconds, total.cpu = seconds, total.cpu + timing.thread_cpu() - cpu_before
        total.samples = total.samples + (n - burst) * loader.batch_size
      end
      if seconds >= enough then
        break
      end
    end
  end
  return first_arrival
end

---Times a new loader's start, its first epoch and its later ones, and prints the figures of each.
---@param open fun(): bench.Loader
---@param limit { seconds: number, epochs: integer? } how long to time later epochs for, or else how many
function timing.measure(open, limit)
  local first, later = { samples = 0, seconds = 0, cpu = 0 }, { samples = 0, seconds = 0, cpu = 0 }
  local start = timing.now()
  local loader = open()
  local first_arrival = time_epoch(loader, first, math.huge)
  local warm_memory = timing.peak_memory()
  if limit.epochs then
    for _ = 1, limit.epochs do
      time_epoch(loader, later, math.huge)
    end
  else
    repeat
      time_epoch(loader, later, limit.seconds)
    until later.seconds >= limit.seconds
  end
  timing.figure("seconds", first_arrival - start)
  timing.figure("first_rate", first.samples / first.seconds)
  timing.figure("rate", later.samples / later.seconds)
  timing.figure("first_cpu", 1e6 * first.cpu / first.samples)
  timing.figure("cpu", 1e6 * later.cpu / later.samples)
  timing.figure("memory", timing.peak_memory())
  timing.figure("growth", timing.peak_memory() - warm_memory)
end

return timing
