-- `stoker index`: a manifest for shards that exist already.

local Manifests = require("stoker.internal.read.archives.manifests")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local find = require("stoker.internal.read.archives.find")
local flags = require("stoker.internal.tools.command.flags")
local paths = require("stoker.internal.base.paths")
local unfinished = require("stoker.internal.read.archives.unfinished")

local WHAT = "index"

---@param source string
---@return boolean
local function is_folder(source)
  local head = paths.detach_query(source)
  if paths.is_url(source) and (head:find("{", 1, true) or head:lower():find("%.tar$")) then
    return false
  end
  return files.is_folder(source) or paths.is_web(source) and not files.exists(source)
end

---@param folder string
---@return string[] archives
---@return string[] names
local function in_folder(folder)
  local names = Manifests.use(nil, nil, function(manifests)
    return find.tar_names(folder, manifests)
  end)
  local archives = {}
  for i, name in ipairs(names) do
    archives[i] = files.join(folder, name)
  end
  if #archives == 0 then
    errors.bad_data(folder, "it has no .tar files, and nor have its folders")
  end
  unfinished.refuse(archives)
  return archives, names
end

---@param sources string[]
---@return string[] archives each once
---@return string[] names from the folder
---@return string folder the deepest that holds them all
local function in_sources(sources)
  local found = Manifests.use(false, nil, function(manifests)
    return find.tar(sources, nil, manifests, WHAT)
  end)
  local folder, archives, names, named = paths.literal(found[1]):match("^.*/") or "", {}, {}, {}
  for _, path in ipairs(found) do
    while paths.literal(path):sub(1, #folder) ~= folder do
      folder = folder:match("^(.*/).") or ""
    end
  end
  for _, path in ipairs(found) do
    local name = paths.literal(path):sub(#folder + 1)
    if name == "" or name:find("://", 1, true) or named[name] and named[name] ~= path then
      errors.bad_data(path, "a manifest knows archives by their paths in one folder, and this has none of its own")
    elseif not named[name] then
      archives[#archives + 1], names[#names + 1], named[name] = path, name, path
    end
  end
  return archives, names, folder
end

---A slip of the keyboard must not cost a shard.
---@param output string
local function check_replaceable(output)
  local file = io.open(output, "rb")
  local start = file and file:read(8)
  if file then
    file:close()
  end
  if start and start ~= "STKSHARD" and select(2, paths.split(output)) ~= Manifests.NAME then
    errors.bad_data(output, "it exists and is not a manifest; choose another --output")
  end
end

---@param output string? as it was given
---@param folder string
---@return string
local function choose_output(output, folder)
  if paths.is_url(output or folder) then
    flags.misuse("stoker cannot write to a URL; give --output a local path, and upload that or name it as `manifest`")
  end
  local is_file = output and not output:find("/$") and not files.is_folder(output)
  local path = is_file and output or files.join(output or folder, Manifests.NAME)
  check_replaceable(path)
  files.make_folder(paths.split(path) .. ".")
  return path
end

---@param sources string[]
---@param output string?
---@return string summary
local function write(sources, output)
  local folder = #sources == 1 and is_folder(sources[1]) and sources[1]
  local archives, names
  if folder then
    archives, names = in_folder(folder)
  else
    archives, names, folder = in_sources(sources)
  end
  local path = choose_output(output, paths.is_url(archives[1]) and archives[1] or folder)
  local samples = Manifests.write(path, archives, names)
  return ("Wrote %s: %.0f samples in %d shard%s"):format(path, samples, #archives, #archives == 1 and "" or "s")
end

---@param given table<string, any>
---@param positionals string[]
---@return integer
local function run(given, positionals)
  if #positionals == 0 then
    flags.only_positional(positionals, "SHARDS")
  end
  print(write(positionals, given.output))
  return 0
end

return {
  summary = "Write the manifest that lets shards open without being read",
  usage = "stoker index SHARDS... [flags]",
  example = "stoker index s3://bucket/shards --output stoker.manifest",
  flags = {
    output = { type = "path", help = "the file or folder to write; by default, stoker.manifest beside the shards" },
  },
  run = run,
  write = write,
}
