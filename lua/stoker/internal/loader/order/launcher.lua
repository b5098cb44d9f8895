-- Finds this process's rank in the environment that its launcher set.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")

local launcher = {}

-- Innermost first: torchrun and mpirun are often started by Slurm, whose variables they inherit.
local LAUNCHERS = {
  { name = "torchrun", rank = "RANK", world_size = "WORLD_SIZE" },
  { name = "Open MPI", rank = "OMPI_COMM_WORLD_RANK", world_size = "OMPI_COMM_WORLD_SIZE" },
  { name = "MPICH", rank = "PMI_RANK", world_size = "PMI_SIZE" },
  { name = "Slurm", rank = "SLURM_PROCID", world_size = "SLURM_NTASKS" },
}
local LOCAL_RANKS = { "LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID" }

---@param variable string
---@param low integer
---@param high integer
---@return integer
local function read(variable, low, high)
  local text = os.getenv(variable) or ""
  return check.integer(tonumber(text:match("^%d+$") or "") or text, "loader: the variable " .. variable, low, high)
end

---@param largest_world integer
---@return integer rank
---@return integer world_size
function launcher.find(largest_world)
  local tried = {}
  for i, candidate in ipairs(LAUNCHERS) do
    if os.getenv(candidate.rank) and os.getenv(candidate.world_size) then
      local world_size = read(candidate.world_size, 1, largest_world)
      return read(candidate.rank, 0, world_size - 1), world_size
    end
    tried[i] = ("%s and %s (%s)"):format(candidate.rank, candidate.world_size, candidate.name)
  end
  errors.raise("loader: distributed = true found no launcher; it looked for %s", table.concat(tried, ", "))
  return 0, 1
end

---This process's number among those on its machine, or 0.
---@return integer
function launcher.local_rank()
  for _, variable in ipairs(LOCAL_RANKS) do
    local rank = (os.getenv(variable) or ""):match("^%d%d?%d?$")
    if rank then
      return tonumber(rank) --[[@as integer]]
    end
  end
  return 0
end

return launcher
