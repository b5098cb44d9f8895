-- Files and child processes for specs.

local ffi = require("ffi")

ffi.cdef('int spec_fcntl(int descriptor, int command, int value) asm("fcntl");')

local files = {}

local function quote(text)
  return "'" .. tostring(text):gsub("'", [['\'']]) .. "'"
end
files.quote = quote

---Runs a shell command, and returns what it printed on either stream and its exit code.
function files.shell(command)
  -- The shell's own "Killed" would land among the test runner's output.
  local pipe = assert(io.popen("exec 2>/dev/null; (" .. command .. '\n) 2>&1; printf "\\n%d" $?'))
  local output, code = pipe:read("*a"):match("^(.*)\n(%d+)$")
  pipe:close()
  return output, tonumber(code)
end

local function must(command)
  local output, code = files.shell(command)
  assert(code == 0, output)
  return (output:gsub("\n$", ""))
end

---Runs a shell command in a folder, and returns what it printed. It must succeed.
function files.shell_in(folder, command)
  local output, code = files.shell("cd " .. quote(folder) .. " && " .. command)
  assert(code == 0, output)
  return output
end

local temporary_folders = {}

---Under busted, it is removed when its spec file ends.
function files.temporary_folder()
  table.insert(temporary_folders, must('mktemp -d "${TMPDIR:-/tmp}/stoker-spec.XXXXXX"'))
  return temporary_folders[#temporary_folders]
end

function files.remove_temporary_folders()
  while #temporary_folders > 0 do
    files.remove(table.remove(temporary_folders))
  end
end

---Makes missing parent folders, and returns the path.
function files.write(path, bytes)
  local file = io.open(path, "wb")
  if not file then
    must("mkdir -p -- " .. quote(path:match("^(.*)/")))
    file = assert(io.open(path, "wb"))
  end
  assert(file:write(bytes))
  assert(file:close())
  return path
end

function files.read(path)
  local file = assert(io.open(path, "rb"))
  local bytes = file:read("*a")
  file:close()
  return bytes
end

function files.remove(path)
  must("rm -rf -- " .. quote(path))
end

local function exists(path)
  local file = io.open(path, "rb")
  return file and file:close()
end

---The path of something in the folder of test data beside the checkout. Call it inside a test, which ends as pending
---if that whole folder is absent, and fails if the folder lacks the path.
---@param relative string such as "data/files/npy"
function files.shared(relative)
  local folder = os.getenv("STOKER_SHARED") or "../shared"
  if not exists(folder) then
    -- Busted gives `pending` only to a spec's own environment. .ci/run looks for these words.
    getfenv(2).pending("the shared folder is absent: " .. folder)
  end
  assert(exists(folder .. "/" .. relative), ("the shared folder %s lacks %s"):format(folder, relative))
  return folder .. "/" .. relative
end

---Runs Lua source in a new LuaJIT. The exit code is 124 or 137 if it outlasts the timeout.
---@param options { env: table<string, string>?, timeout: number? }?
function files.run(source, options)
  options = options or {}
  local words = { "env", quote("LUA_PATH=" .. package.path), quote("LUA_CPATH=" .. package.cpath) }
  for name, value in pairs(options.env or {}) do
    words[#words + 1] = quote(name .. "=" .. value)
  end
  local script = files.write(os.tmpname(), source)
  words[#words + 1] = ("timeout -k 1 %g luajit %s"):format(options.timeout or 60, quote(script))
  local output, code = files.shell(table.concat(words, " "))
  os.remove(script)
  return output, code
end

---A shell command that limits a child's descriptors. The child would otherwise inherit the sockets with which libcurl
---wakes itself, and how many those are depends on the specs that ran before.
function files.limit_descriptors(count)
  local SET_FLAGS, CLOSE_ON_EXEC = 2, 1
  for descriptor = 3, count - 1 do
    ffi.C.spec_fcntl(descriptor, SET_FLAGS, CLOSE_ON_EXEC)
  end
  return "ulimit -n " .. count
end

return files
