-- A loader's fetcher and disk cache: their settings, and what they have done.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local schema = require("stoker.internal.base.schema")

local network = {}

---@class stoker.DiskCache
---@field path string a local folder
---@field bytes number the most that it may hold

---@class stoker.NetworkStats
---@field bytes integer downloaded
---@field requests integer
---@field retries integer
---@field reads integer of remote bytes, by the script
---@field disk_cache_hits integer the reads that `disk_cache` served without a download
---@field seconds number for which workers waited for downloads
---@field peak_bytes integer the most bytes that were fetched ahead and held at once
---@field disk_cache_error string? why a write to `disk_cache` last failed

local DISK_CACHE_RULES = {
  path = { type = "path", required = true },
  bytes = { type = "number", min = 0, max = 2 ^ 53, required = true },
}

-- A thread that decodes photographs gets through some 50 in the time of one request.
local REQUESTS_PER_THREAD = 64

---@param given table
---@return stoker.DiskCache
function network.check_disk_cache(given)
  local cache = schema.apply(given, DISK_CACHE_RULES, "loader: disk_cache")
  if cache.path == "" or C.stk_is_url(cache.path) then
    errors.raise("loader: disk_cache: path must be a local folder")
  end
  return cache
end

---Gives a client its fetcher, before anything is read.
---@param client any an stk_client
---@param settings table<string, any>
function network.equip(client, settings)
  local cache = settings.disk_cache or { bytes = 0 }
  local requests = REQUESTS_PER_THREAD * math.max(settings.threads, 1)
  if C.stk_fetcher_attach(client, settings.fetch_bytes, requests, cache.path, cache.bytes) == nil then
    local failure = C.stk_last_error()
    errors.raise("loader: disk_cache: %s: %s", cache.path, ffi.string(failure.cause))
  end
end

---@param client any an stk_client
---@return stoker.NetworkStats? nil if nothing remote has been asked for
function network.stats(client)
  local usage = ffi.new("stk_fetcher_usage") --[[@as any]]
  C.stk_fetcher_measure(client.supply, usage)
  if usage.reads == 0 and usage.requests == 0 then
    return nil
  end
  return {
    bytes = tonumber(usage.bytes),
    requests = tonumber(usage.requests),
    retries = tonumber(usage.retries),
    reads = tonumber(usage.reads),
    disk_cache_hits = tonumber(usage.disk_hits),
    seconds = tonumber(usage.waited) / 1e9,
    peak_bytes = tonumber(usage.most_memory),
    disk_cache_error = usage.disk_trouble ~= nil and ffi.string(usage.disk_trouble) or nil,
  }
end

return network
