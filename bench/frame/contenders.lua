-- A contender is a program that times one thing in a process of its own, and prints each of its
-- figures on a line such as "figure rate 1480".

local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")

local contenders = {}

local COMMAND_NOT_FOUND = 127

---@class bench.Contender
---@field name string
---@field command (string|number)[]
---@field results table<string, number>[] one for each round
---@field may_fail boolean? a failure makes it absent, as an earlier commit may lack what a program uses
---@field absent boolean? it is not installed, or cannot run

---@param name string
---@param command (string|number)[]
---@return bench.Contender
function contenders.command(name, command)
  return { name = name, command = command, results = {} }
end

---@param value any plain data
---@return string
local function literal(value)
  if type(value) ~= "table" then
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local items = {}
  for key, item in pairs(value) do
    items[#items + 1] = ("[%s]=%s"):format(literal(key), literal(item))
  end
  return "{" .. table.concat(items, ",") .. "}"
end

---A Lua program, which gets `task` back from timing.task().
---@param name string
---@param program string
---@param task table plain data
---@return bench.Contender
function contenders.lua(name, program, task)
  task.seconds = settings.seconds
  return contenders.command(name, { settings.luajit, program, literal(task) })
end

---A stoker loader. Its figures are those of timing.measure.
---@param loader table as for stoker.loader; `threads` is the benchmark's unless given
---@param how { name: string?, epochs: integer?, stall: boolean? }? `epochs` times that many, however long they take
---@return bench.Contender
function contenders.stoker(loader, how)
  how = how or {}
  loader.threads = loader.threads or settings.threads
  local task = { loader = loader, epochs = how.epochs, stall = how.stall }
  return contenders.lua(how.name or "stoker", "bench/programs/loader.lua", task)
end

---A program in bench/peers, which also gets --threads and --seconds.
---@param name string
---@param script string
---@param arguments (string|number)[]
---@param python string? by default the interpreter that has PyTorch, Pillow and OpenCV
---@return bench.Contender
function contenders.python(name, script, arguments, python)
  return contenders.command(name, {
    python or settings.torch_python,
    "bench/peers/" .. script,
    "--threads=" .. settings.threads,
    "--seconds=" .. settings.seconds,
    unpack(arguments),
  })
end

---Runs one round.
---@param contender bench.Contender
function contenders.run(contender)
  local output, status = shell.run(contender.command)
  if status == COMMAND_NOT_FOUND or status ~= 0 and output:find("ModuleNotFoundError") then
    io.stderr:write("  ", contender.name, " is not installed: ", output:match("([^\n]*)%s*$"), "\n")
    contender.absent = true
    return
  end
  if status ~= 0 and contender.may_fail then
    io.stderr:write("  ", contender.name, " cannot run this: ", output:match("[^\n]*"), "\n")
    contender.absent, contender.results = true, {}
    return
  end
  local figures = {}
  for name, value in ("\n" .. output):gmatch("\nfigure (%S+) (%S+)") do
    figures[name] = tonumber(value)
  end
  if status ~= 0 or not next(figures) then
    error(("%s\nended with status %d and no result:\n%s"):format(shell.line(contender.command), status, output), 0)
  end
  contender.results[#contender.results + 1] = figures
end

return contenders
