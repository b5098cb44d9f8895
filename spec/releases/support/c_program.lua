-- Builds and runs C programs against today's libstoker.

local files = require("spec.support.files")

local c_program = {}

local FOLDER = files.shell_in((os.getenv("STOKER_BUILD") or "build") .. "/prefix/lib", "pwd"):gsub("\n$", "")

c_program.LIBRARY = files.quote(FOLDER .. "/libstoker.so.0")

---What the program prints. It must build and succeed.
---@param source string its path
---@param header_folder string where its stoker.h is
---@param ... string its arguments
function c_program.run(source, header_folder, ...)
  local words = { files.temporary_folder() .. "/program", ... }
  for i, word in ipairs(words) do
    words[i] = files.quote(word)
  end
  local build = "cc -std=c11 -Werror -Wno-deprecated-declarations -I%s %s %s -Wl,-rpath,%s -o %s"
  build =
    build:format(files.quote(header_folder), files.quote(source), c_program.LIBRARY, files.quote(FOLDER), words[1])
  return files.shell_in(".", build .. " && " .. table.concat(words, " "))
end

return c_program
