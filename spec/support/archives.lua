-- Tar archives for specs, made by the system's tar.

local files = require("spec.support.files")

local archives = {}

---@param path string
---@param members string[][] a name and contents for each, in order
---@param flags string? more for tar
function archives.make(path, members, flags)
  local folder, names = files.temporary_folder(), {}
  for i, member in ipairs(members) do
    files.write(folder .. "/" .. member[1], member[2])
    names[i] = files.quote(member[1])
  end
  files.write(path, "")
  local command = "tar -b 1 %s -cf %s -C %s -- %s"
  local output, code =
    files.shell(command:format(flags or "", files.quote(path), files.quote(folder), table.concat(names, " ")))
  files.remove(folder)
  assert(code == 0, output)
  return path
end

return archives
