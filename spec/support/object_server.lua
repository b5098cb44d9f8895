-- Drives object_server.py, a web and S3 server on loopback that counts its work and fails to order.

local ffi = require("ffi")
local files = require("spec.support.files")
local json = require("stoker.internal.base.json")
local pictures = require("spec.support.pictures")

ffi.cdef([[
  int setenv(const char *name, const char *value, int overwrite);
  int unsetenv(const char *name);
]])

local object_server = {}

local Server = {}
Server.__index = Server

-- Busted's `describe` and `it`, but pending in a build without libcurl.
for _, block in ipairs({ "describe", "it" }) do
  object_server[block] = function(name, body)
    local spec = getfenv(2)
    if pictures.missing_package("url") then
      spec.pending(name .. " (needs libcurl)")
    else
      spec[block](name, body)
    end
  end
end

---Sets variables of this process, and so of its children. `false` removes one.
---@param variables table<string, string|number|false>
function object_server.set_environment(variables)
  for name, value in pairs(variables) do
    assert((value and ffi.C.setenv(name, tostring(value), 1) or ffi.C.unsetenv(name)) == 0)
  end
end

---Forgets the machine's proxies and AWS settings, and sends `s3://` to the endpoint, which must be on loopback.
---@param endpoint string
function object_server.isolate(endpoint)
  assert(endpoint:match("^https?://127%.0%.0%.1:%d+$"))
  local variables = { CURL_CA_BUNDLE = false, SSL_CERT_FILE = false, SSL_CERT_DIR = false }
  for name in ("\n" .. files.shell("env")):gmatch("\n([%w_]+)=") do
    if name:match("^AWS_") or name:match("^STOKER_REMOTE_") or name:lower():match("_proxy$") then
      variables[name] = false
    end
  end
  variables.AWS_ENDPOINT_URL = endpoint
  variables.AWS_CONFIG_FILE, variables.AWS_SHARED_CREDENTIALS_FILE = "/nonexistent", "/nonexistent"
  object_server.set_environment(variables)
end

---Starts a program in this folder that speaks as object_server.py does, and isolates the process to it.
---@param name string
---@param arguments string[]
---@param scheme "http"|"https"
function object_server.launch(name, arguments, scheme)
  local commands = os.tmpname()
  assert(select(2, files.shell(("rm %s && mkfifo %s"):format(commands, commands))) == 0)
  local words = { files.quote(debug.getinfo(1, "S").source:match("^@(.*/)") .. name) }
  for i, argument in ipairs(arguments) do
    words[i + 1] = files.quote(argument)
  end
  local command = ("exec python3 %s < %s"):format(table.concat(words, " "), commands)
  local self = setmetatable({ _answers = assert(io.popen(command)) }, Server)
  self._commands = assert(io.open(commands, "we"))
  os.remove(commands)
  local port = assert(self._answers:read("*l"), "the server did not start")
  self.url = ("%s://127.0.0.1:%s"):format(scheme, port)
  object_server.isolate(self.url)
  return self
end

---Serves a folder at `server.url`, until `stop` or the end of this process, and isolates the process to it.
---Its subfolders are also the buckets of `s3://`.
---@param folder string
---@param tls { certificate: string, key: string }?
function object_server.start(folder, tls)
  local arguments = { folder, tls and tls.certificate, tls and tls.key }
  return object_server.launch("object_server.py", arguments, tls and "https" or "http")
end

---Changes the settings that are named, and returns the counts as they were: `connections`, `requests`, the `bytes` of
---files sent, and a `log` with each request's `method`, `target`, `headers` (in lower case), `bytes` and `time`.
---
---  delay    seconds added to each request
---  page     the most keys in a page of a listing
---  log      whether to keep the log
---  reset    true starts the counts again
---  faults   a list, of which a request suffers the first that applies
---
---A fault applies to targets that contain `match`. It spares the first `after` of them, and then strikes one in
---`every`, at most `times` times. It may have:
---
---  status, code          an error to answer with
---  redirect, keep_query  an address to put before the path, and whether the query follows it
---  headers               to add or replace, or to leave out if false
---  action                "reset", "stall", "garble", "cut" or "stall_body" (after half of it), "ignore_range"
---                        or "chunked"
function Server:set(settings)
  assert(self._commands:write(json.encode(json.object(settings)), "\n"))
  self._commands:flush()
  return assert(loadstring("return " .. assert(self._answers:read("*l"), "the server has ended")))()
end

---The counts since the last call.
function Server:counts()
  return self:set({ reset = true })
end

function Server:stop()
  self._commands:close()
  self._answers:close()
end

return object_server
