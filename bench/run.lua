-- Runs the recipes in bench/recipes and prints one table. Start it with `make bench`.

local base = require("bench.frame.base")
local contenders = require("bench.frame.contenders")
local files = require("stoker.files")
local report = require("bench.frame.report")
local settings = require("bench.frame.settings")

---@class bench.Row
---@field title string
---@field ours bench.Contender
---@field peers bench.Contender[]? the row shows the best of those installed
---@field figure string? which of the printed figures to compare; "rate" by default
---@field unit string? for a figure that the report does not know
---@field base bench.Contender? `ours` on the commit BASE; recipes do not set it

---@class bench.Recipe
---@field [integer] bench.Row
---@field rounds integer? at most this many, for figures that hardly vary

---The recipes whose names begin with a word of ROWS, or all of them.
---@return string[]
local function chosen_recipes()
  local names, chosen = {}, {}
  for _, file in ipairs(files.list("bench/recipes")) do
    names[#names + 1] = file:match("^(.*)%.lua$")
  end
  for word in settings.rows:gmatch("[^%s,]+") do
    local before = #chosen
    for _, name in ipairs(names) do
      chosen[#chosen + 1] = name:sub(1, #word) == word and name or nil
    end
    if #chosen == before then
      error(('ROWS: no recipe begins with "%s"; there are %s'):format(word, table.concat(names, ", ")), 0)
    end
  end
  return #chosen > 0 and chosen or names
end

---Gives each row its contender on the earlier commit. Rows that share `ours` share that too.
---@param recipe bench.Recipe
---@param earlier bench.Base
local function add_base(recipe, earlier)
  local twins = {}
  for _, row in ipairs(recipe) do
    twins[row.ours] = twins[row.ours] or base.contender(earlier, row.ours)
    row.base = twins[row.ours]
  end
end

---Contenders take turns, so that a drift in the machine's speed falls on all of them alike.
---@param name string
---@param recipe bench.Recipe
local function measure(name, recipe)
  local turns = {}
  for _, row in ipairs(recipe) do
    turns[#turns + 1] = row.base
    turns[#turns + 1] = row.ours
    for _, peer in ipairs(row.peers or {}) do
      turns[#turns + 1] = peer
    end
  end
  local rounds = math.min(recipe.rounds or settings.rounds, settings.rounds)
  for round = 1, rounds do
    io.stderr:write(("%s: round %d of %d\n"):format(name, round, rounds))
    for _, contender in ipairs(turns) do
      if #contender.results < round and not contender.absent then
        contenders.run(contender)
      end
    end
  end
end

---@return boolean whether every recipe ran
local function main()
  local names = chosen_recipes()
  local earlier = settings.base and base.prepare(".", settings.base, files.join(settings.folder, "base"))
  local rows, complete = {}, true
  for _, name in ipairs(names) do
    local ran, failure = pcall(function()
      local recipe = require("bench.recipes." .. name)
      if earlier then
        add_base(recipe, earlier)
      end
      measure(name, recipe)
      for _, row in ipairs(recipe) do
        rows[#rows + 1] = row
      end
    end)
    if not ran then
      io.stderr:write(name, " failed: ", tostring(failure), "\n")
      complete = false
    end
  end
  io.write(
    "\n",
    report.conditions(),
    "\nA rate is that of later epochs unless its row says otherwise.\n\n",
    report.table(rows),
    "\n"
  )
  return complete
end

local ran, result = pcall(main)
if not ran then
  io.stderr:write(tostring(result), "\n")
end
os.exit(ran and result and 0 or 1)
