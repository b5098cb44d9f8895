-- Finds this process's rank in the environment that its launcher set.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")

local launcher = {}

-- Innermost first: torchrun and mpirun are often started by Slurm, whose variables they inherit.
local LAUNCHERS = {
  { name = "torchrun", rank = "RANK", world_size = "WORLD_SIZE" },
  { name = "Open MPI", rank = "OMPI_COMM_WORLD_RANK", world_size = "OMPI_COMM_WORLD_SIZE" },
  { name = "MPICH", rank = "PMI_RANK", world_size = "PMI_SIZE" },
  { name = "Slurm", rank = "SLURM_PROCID", world_size = "SLURM_STEP_NUM_TASKS" },
  { name = "Slurm", rank = "SLURM_PROCID", world_size = "SLURM_NTASKS", may_be_batch_script = true },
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
      local rank = read(candidate.rank, 0, world_size - 1)
      -- A batch script is told that it is task 0, although it is the only one that runs.
      if candidate.may_be_batch_script and rank == 0 and world_size > 1 then
        errors.raise(
          "loader: distributed = true, and Slurm has allotted %d tasks, but srun did not start this process "
            .. "(SLURM_STEP_NUM_TASKS is not set); start it with srun, or leave out distributed",
          world_size
        )
      end
      return rank, world_size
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
