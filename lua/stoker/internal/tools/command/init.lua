-- The frame of the stoker command: finds the subcommand, reads its flags, and reports its errors.

local errors = require("stoker.internal.base.errors")
local flags = require("stoker.internal.tools.command.flags")
local help = require("stoker.internal.tools.command.help")
local indexing = require("stoker.internal.read.archives.indexing")
local schema = require("stoker.internal.base.schema")
local version = require("stoker.internal.base.version")

local cli = {}

---@class stoker.internal.Command
---@field summary string
---@field usage string
---@field example string
---@field flags table<string, stoker.internal.Flag>
---@field run fun(flags: table<string, any>, positionals: string[]): integer? the exit code
---@field more_help? fun(positionals: string[]): string? what the positionals add to `--help`

local NAMES = { "new", "preview", "check", "bench", "dump", "pack", "index" }

local FAILED, MISUSED, INTERRUPTED = 1, 2, 130

---@param name string
---@return stoker.internal.Command
local function find_command(name)
  for _, known in ipairs(NAMES) do
    if name == known then
      return require("stoker.internal.tools.command." .. name)
    end
  end
  return flags.misuse('unknown command "%s"; %s', name, schema.advice(name, NAMES))
end

---@param words string[]
---@return integer?
local function dispatch(words)
  local name, rest = words[1], { unpack(words, 2) }
  if name == "help" and rest[1] then
    name, rest = rest[1], { "--help" }
  end
  if name == "--version" or flags.mentions(rest, "--version") then
    io.stdout:write("stoker ", version, "\n")
  elseif name == nil then
    io.stderr:write(help.overview(NAMES, find_command))
    return MISUSED
  elseif name == "help" or name == "--help" or name == "-h" then
    io.stdout:write(help.overview(NAMES, find_command))
  elseif flags.mentions(rest, "--help") or flags.mentions(rest, "-h") then
    io.stdout:write(help.command(find_command(name), rest))
  else
    local command = find_command(name)
    return command.run(flags.parse(rest, command.flags))
  end
end

---@param raised any
---@param command string?
---@return integer code
local function report(raised, command)
  if flags.is_misuse(raised) then
    local known = package.loaded["stoker.internal.tools.command." .. tostring(command)] and command .. " " or ""
    io.stderr:write(("stoker: %s\nTry `stoker %s--help`.\n"):format(raised.message, known))
    return MISUSED
  end
  local message = tostring(raised)
  if errors.is_interrupt(message) then
    io.stderr:write("\nstoker: interrupted\n")
    return INTERRUPTED
  end
  io.stderr:write("stoker: ", os.getenv("STOKER_TRACEBACK") and message or flags.without_traceback(message), "\n")
  return FAILED
end

---Runs the command line, and ends the process.
---@param words string[]
function cli.main(words)
  indexing.is_shown_by_default = true
  local finished, result = xpcall(dispatch, debug.traceback, words)
  local code = finished and (result or 0) or report(result, words[1])
  if code == 0 and not io.stdout:flush() then
    code = report("cannot write to standard output")
  end
  os.exit(code)
end

return cli
