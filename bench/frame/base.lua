-- An earlier commit of stoker as a contender. It runs today's programs with its own Lua files,
-- runtime and bundled datasets.

local contenders = require("bench.frame.contenders")
local files = require("stoker.files")
local shell = require("bench.frame.shell")

local base = {}

---@class bench.Base
---@field name string the commit's short hash
---@field folder string its files, with its runtime built in build/

---@param repository string
---@param commit string anything that git takes for one
---@return string hash
local function resolve(repository, commit)
  local output, status = shell.run({
    "git",
    "-C",
    repository,
    "rev-parse",
    "--verify",
    "--quiet",
    "--end-of-options",
    commit .. "^{commit}",
  })
  local hash = status == 0 and ("\n" .. output):match("\n(%x+)\n$")
  if not hash then
    local complaint = status > 1 and "; " .. output:match("[^\n]*") or "" -- As when git is missing.
    error(("BASE: %q is not a commit of this repository%s"):format(commit, complaint), 0)
  end
  return hash
end

---The folder gets its name only when it is complete, so an interrupted export is done again.
---@param repository string
---@param hash string
---@param folder string
local function export(repository, hash, folder)
  local partial, archive = folder .. ".partial", folder .. ".tar"
  shell.output({ "rm", "-rf", "--", partial })
  files.make_folder(partial)
  shell.output({ "git", "-C", repository, "archive", "--output", archive, hash })
  shell.output({ "tar", "-xf", archive, "-C", partial })
  assert(os.remove(archive))
  assert(os.rename(partial, folder))
end

---Exports and builds a commit, unless an earlier run has done so.
---@param repository string
---@param commit string
---@param parent string the absolute path of a folder to keep it in
---@return bench.Base
function base.prepare(repository, commit, parent)
  local hash = resolve(repository, commit)
  local folder = files.join(parent, hash)
  if not files.is_folder(folder) then
    io.stderr:write("building ", folder, "\n")
    export(repository, hash, folder)
  end
  local jobs = shell.output({ "nproc" }):match("%d+")
  shell.output({ "env", "MAKEFLAGS=", "make", "-C", folder, "-j", jobs, "BUILD=build" })
  return { name = hash:sub(1, 7), folder = folder }
end

---The same program on the earlier commit. Today's library is left off the search paths altogether,
---so a module that the commit lacks is an error rather than a mixture of the two.
---@param earlier bench.Base
---@param ours bench.Contender
---@return bench.Contender
function base.contender(earlier, ours)
  local contender = contenders.command(earlier.name, {
    "env",
    ("LUA_PATH=%s/lua/?.lua;%s/lua/?/init.lua;./?.lua"):format(earlier.folder, earlier.folder),
    ("LUA_CPATH=%s/build/lib/?.so"):format(earlier.folder),
    unpack(ours.command),
  })
  contender.may_fail = true
  return contender
end

return base
