-- How many CPUs this process can keep busy: its affinity, cut down by any cgroup quota.

local C = require("stoker.internal.base.runtime")

local cpus = {}

---@param path string
---@return string text empty if there is no such file
local function read(path)
  local file = io.open(path, "rb")
  if not file then
    return ""
  end
  local text = file:read("*a")
  file:close()
  return text or ""
end

---@param folder string a cgroup of either version
---@return number cpus
local function quota_of(folder)
  local quota, period = read(folder .. "/cpu.max"):match("^(%d+) (%d+)")
  if not quota then
    quota, period =
      read(folder .. "/cpu.cfs_quota_us"):match("^%d+"), read(folder .. "/cpu.cfs_period_us"):match("^%d+")
  end
  return quota and period and tonumber(quota) / tonumber(period) or math.huge
end

---A group is bound by every group above it. In a container only the top one may be visible.
---@param mount string
---@param group string
---@return number cpus
local function least_quota(mount, group)
  local least, folder = quota_of(mount), mount
  for name in group:gmatch("[^/]+") do
    folder = folder .. "/" .. name
    least = math.min(least, quota_of(folder))
  end
  return least
end

---The CPUs' worth of time that cgroups allow, which may be fractional or infinite.
---@param root string the folder that holds proc and sys
---@return number
function cpus.quota(root)
  local least = math.huge
  for controllers, group in read(root .. "/proc/self/cgroup"):gmatch("%d+:([^:\n]*):([^\n]*)") do
    if controllers == "" or ("," .. controllers .. ","):find(",cpu,", 1, true) then
      local mounts = root .. "/sys/fs/cgroup/"
      least = math.min(least, least_quota(mounts .. controllers, group), least_quota(mounts .. "cpu", group))
    end
  end
  return least
end

---@param root string? the folder that holds proc and sys
---@return integer
function cpus.usable(root)
  return math.max(1, math.min(C.stk_affinity_count(), math.ceil(cpus.quota(root or ""))))
end

return cpus
