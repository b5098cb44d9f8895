-- Fetching datasets, with the system's curl, md5sum and tar. All work happens in a hidden folder,
-- and only whole, verified files are moved out of it.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local finally = require("stoker.internal.base.finally")
local progress = require("stoker.internal.base.progress")
local schema = require("stoker.internal.base.schema")

local RULES = {
  url = { type = "path", required = true },
  folder = { type = "path", required = true },
  md5 = { type = "string", required = true },
  unpack = { type = "boolean", default = false },
}

local CURL = "curl --disable --silent --show-error --fail --location --globoff --proto =http,https "
  .. "--connect-timeout 30 --speed-limit 1 --speed-time 60"
local CHUNK_BYTES = 2 ^ 16
local NOT_INSTALLED = "127" -- The shell's exit code.

---A shell command in which each "%s" of `template` is one quoted word, so no argument is ever interpreted.
---@param template string
---@param ... string
---@return string
local function command(template, ...)
  local words = { ... }
  for i, word in ipairs(words) do
    words[i] = "'" .. word:gsub("'", [['\'']]) .. "'"
  end
  return template:format(unpack(words))
end

---Raises the error of a command whose messages and exit code `report` holds, if it failed.
---@param report string
---@param line string the command
---@param subject string the file or address to blame
---@return string messages
local function check_report(report, line, subject)
  local messages, code = report:match("^(.-)\n?exit (%d+)\n$")
  if code == NOT_INSTALLED then
    errors.raise("stoker.download needs the program %s, which is not installed", line:match("%S+"))
  elseif code ~= "0" then
    errors.bad_data(subject, messages and messages ~= "" and messages or line:match("%S+") .. " was interrupted")
  end
  return messages
end

---@param line string
---@param subject string
---@return string output
local function run(line, subject)
  local pipe = assert(io.popen(line .. ' 2>&1; echo "exit $?"'))
  local report = pipe:read("*a")
  pipe:close()
  return check_report(report, line, subject)
end

---The Content-Length of the last response among some headers, or 0.
---@param headers string
---@return number
local function announced_length(headers)
  return tonumber(headers:lower():match(".*\ncontent%-length:%s*(%d+)")) or 0
end

---The body passes through us, so that the bar can follow it.
---@param url string
---@param path string in a folder of our own
local function fetch(url, path)
  local headers, report = path .. ".headers", path .. ".report"
  local line = command(CURL .. " --dump-header %s --url %s", headers, url)
  local output = assert(io.open(path, "wb"))
  local pipe = assert(io.popen(line .. command(' 2>%s; echo "exit $?" >>%s', report, report)))
  local received, problem, bar = 0, nil, nil
  for chunk in pipe:lines(CHUNK_BYTES) do
    bar = bar or progress.new(url:match("[^/]*$") .. " (kB)", announced_length(files.read(headers)) / 1000)
    received = received + #chunk
    bar:update(received / 1000)
    problem = select(2, output:write(chunk))
    if problem then
      break
    end
  end
  pipe:close()
  if bar then
    bar:finish()
  end
  problem = select(2, output:close()) or problem
  if problem then
    errors.bad_data(path, "cannot write: " .. problem)
  end
  check_report(files.read(report), line, url)
end

---Moves each file by itself, which also completes a folder that was there in part.
---@param from string
---@param to string
local function move_contents(from, to)
  files.make_folder(to)
  for _, name in ipairs(files.list(from)) do
    local source, target = files.join(from, name), files.join(to, name)
    if files.is_folder(source) then
      move_contents(source, target)
    else
      local moved, problem = os.rename(source, target)
      if not moved then
        errors.bad_data(target, "cannot put it in place: " .. tostring(problem))
      end
    end
  end
end

---@param request stoker.DownloadRequest
---@param name string
---@param scratch string
local function download_through(request, name, scratch)
  local fetched, ready = files.join(scratch, "fetched"), files.join(scratch, "ready")
  fetch(request.url, fetched)
  local md5 = run(command("md5sum <%s", fetched), fetched):match("^%x+")
  if md5 ~= request.md5:lower() then
    errors.bad_data(request.url, ("wrong checksum: its MD5 is %s, not %s"):format(md5, request.md5))
  end
  files.make_folder(ready)
  if request.unpack then
    run(command("tar -xzf - --no-same-owner --no-same-permissions -C %s <%s", ready, fetched), request.url)
  else
    assert(os.rename(fetched, files.join(ready, name)))
  end
  move_contents(ready, request.folder)
end

---@class stoker.DownloadRequest
---@field url string http or https
---@field folder string made if it is missing
---@field md5 string
---@field unpack boolean? it is a .tar.gz archive, and only its contents are kept

---Fetches a file into a folder, under the last name in its address.
---@param request stoker.DownloadRequest
return function(request)
  request = schema.apply(request, RULES, "stoker.download") --[[@as stoker.DownloadRequest]]
  local name = request.url:gsub("[?#].*", ""):match("^https?://.+/([^/.][^/]*)$")
  if not name then
    check.fail(request.url, "stoker.download: url", "the http or https address of a file")
  elseif not request.md5:find("^" .. ("%x"):rep(32) .. "$") then
    check.fail(request.md5, "stoker.download: md5", "32 hexadecimal digits")
  end
  files.make_folder(request.folder)
  local template = files.join(".", request.folder, ".download-XXXXXX") -- The dot keeps it from looking like a flag.
  local scratch = run(command("mktemp -d %s", template), request.folder)
  finally(function()
    run(command("rm -rf %s", scratch), scratch)
  end, download_through, request, name, scratch)
end
