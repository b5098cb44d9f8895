-- Runs the recipes in bench/recipes and reports them as tables and a chart. Start it with `make bench`.

local base = require("bench.frame.base")
local chart = require("bench.frame.chart")
local contenders = require("bench.frame.contenders")
local files = require("stoker.files")
local report = require("bench.frame.report")
local settings = require("bench.frame.settings")
local summarize = require("bench.frame.summary")

---@class bench.Row
---@field title string
---@field ours bench.Contender
---@field peers bench.Contender[]? other programs that do the same work; the row shows the best of those installed
---@field yardstick bench.Contender? in place of peers, something that does other work
---@field headline boolean? the chart shows it
---@field figure string? which of the printed figures to compare; "rate" by default
---@field unit string? for a figure that the report does not know
---@field base bench.Contender? `ours` on the commit BASE; recipes do not set it

---@class bench.Recipe
---@field [integer] bench.Row
---@field rounds integer? at most this many, for figures that hardly vary

-- A whole run begins with the work that most readers come for. The rest follows by name.
local FIRST =
  { "imagenet_train", "imagenet_cached", "imagenet_val", "remote", "matting", "composition", "video_matting" }

---The recipes whose names begin with a word of ROWS, in that order, or all of them.
---@return string[]
local function chosen_recipes()
  local names, chosen, taken = {}, {}, {}
  for _, file in ipairs(files.list("bench/recipes")) do
    names[#names + 1] = file:match("^(.*)%.lua$")
  end
  local everything = table.concat(FIRST, " ") .. " " .. table.concat(names, " ")
  for word in (settings.rows:find("[^%s,]") and settings.rows or everything):gmatch("[^%s,]+") do
    local found = false
    for _, name in ipairs(names) do
      if name:sub(1, #word) == word then
        chosen[#chosen + 1] = not taken[name] and name or nil
        found, taken[name] = true, true
      end
    end
    if not found then
      error(('ROWS: no recipe begins with "%s"; there are %s'):format(word, table.concat(names, ", ")), 0)
    end
  end
  return chosen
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
    for _, peer in ipairs(row.peers or { row.yardstick }) do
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

---Loads a recipe, whose rows say so if it chose its own number of threads.
---@param name string
---@return bench.Recipe
local function load_recipe(name)
  local usual = settings.threads
  local recipe = require("bench.recipes." .. name)
  for _, row in ipairs(settings.threads ~= usual and recipe or {}) do
    row.title = ("%s, on %d thread%s"):format(row.title, settings.threads, settings.threads == 1 and "" or "s")
  end
  return recipe
end

---Prints the tables, and draws those headline rows that had a peer.
---@param summaries bench.Summary[]
local function publish(summaries)
  io.write("\n", report.conditions(), "\n", report.tables(summaries))
  local headlines, path = {}, files.join(settings.folder, "speed.svg")
  for _, summary in ipairs(summaries) do
    headlines[#headlines + 1] = summary.headline and summary.ratio and summary or nil
  end
  if #headlines > 0 then
    files.write(path, chart(headlines))
    io.write("\nThe chart of the headline rows is ", path, "\n")
  end
end

---@return boolean whether every recipe ran
local function main()
  local names = chosen_recipes()
  local earlier = settings.base and base.prepare(".", settings.base, files.join(settings.folder, "base"))
  local summaries, complete = {}, true
  for _, name in ipairs(names) do
    local ran, failure = pcall(function()
      local recipe = load_recipe(name)
      if earlier then
        add_base(recipe, earlier)
      end
      measure(name, recipe)
      for _, row in ipairs(recipe) do
        summaries[#summaries + 1] = summarize(row)
      end
    end)
    settings.prefer({})
    if not ran then
      io.stderr:write(name, " failed: ", tostring(failure), "\n")
      complete = false
    end
  end
  publish(summaries)
  return complete
end

local ran, result = pcall(main)
if not ran then
  io.stderr:write(tostring(result), "\n")
end
os.exit(ran and result and 0 or 1)
