-- How every Lua contender times itself; bench/peers/timing.py does the same for Python.
-- It does not load stoker, whose memory would then be charged to a peer.

local ffi = require("ffi")

ffi.cdef([[
  typedef struct { long seconds, nanoseconds; } bench_instant;
  int bench_clock(int clock, bench_instant *now) __asm__("clock_gettime");
]])

local CLOCK_MONOTONIC = 1

local timing = {}

---What the recipe gave to contenders.lua.
---@return table
function timing.task()
  return assert(loadstring("return " .. arg[1]))()
end

---@return number seconds
function timing.now()
  local instant = ffi.new("bench_instant") --[[@as any]]
  ffi.C.bench_clock(CLOCK_MONOTONIC, instant)
  return tonumber(instant.seconds) + tonumber(instant.nanoseconds) / 1e9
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

---Times whole epochs after one of warm-up, and prints rate, memory and growth.
---The clock starts as the warm-up's last batch arrives and stops at the same point of a later epoch.
---Nothing pauses in between, so the loader is as far ahead at the end as it was at the start.
---@param epoch fun(): integer runs an epoch and returns its number of samples
---@param limit { seconds: number, epochs: integer? }
function timing.measure(epoch, limit)
  epoch()
  local start, warm_memory = timing.now(), timing.peak_memory()
  local samples, epochs = 0, 0
  local elapsed
  repeat
    samples, epochs = samples + epoch(), epochs + 1
    elapsed = timing.now() - start
  until epochs == limit.epochs or not limit.epochs and elapsed >= limit.seconds
  timing.figure("rate", samples / elapsed)
  timing.figure("memory", timing.peak_memory())
  timing.figure("growth", timing.peak_memory() - warm_memory)
end

return timing
