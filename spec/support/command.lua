-- Runs the stoker command. bin/stoker would take the plain build's runtime, even when a sanitized one is under test.

local files = require("spec.support.files")

local command = {}

local LAUNCHER = "package.path, package.cpath = %q, %q; return require('stoker.internal.tools.command').main(arg)"

---Returns what it printed on either stream, and its exit code.
---@param words string as they are typed in a shell
---@param before string? a shell command to run first
function command.run(words, before)
  local launcher = files.write(os.tmpname(), LAUNCHER:format(package.path, package.cpath))
  local output, code = files.shell(("%s\nluajit %s %s"):format(before or "", launcher, words))
  os.remove(launcher)
  return output, code
end

return command
