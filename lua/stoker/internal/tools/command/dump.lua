-- `stoker dump`: batches as files that NumPy reads.

local dataset = require("stoker.internal.tools.command.dataset")
local earlier_dump = require("stoker.internal.tools.command.earlier_dump")
local fields = require("stoker.internal.tools.fields")
local files = require("stoker.internal.read.files")
local json = require("stoker.internal.base.json")
local new_loader = require("stoker.internal.loader.consumer")
local npy = require("stoker.internal.read.arrays.npy")
local progress = require("stoker.internal.base.progress")
local release = require("stoker.internal.base.handles").release_all
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")

---A field's name with nothing in it that could lead out of the folder.
---@param name string
---@return string
local function file_name(name)
  return (name:gsub("[%c/%%]", function(character)
    return ("%%%02X"):format(character:byte())
  end))
end

---@param contents table<string, any> gets the value for each of the field's files, by name
---@param stem string
---@param value any
local function add_files(contents, stem, value)
  if type(value) == "table" and tensor.is(value[1]) then
    for row, item in ipairs(value) do
      add_files(contents, stem .. "." .. row, item)
    end
  else
    contents[stem .. (tensor.is(value) and ".npy" or ".list.json")] = value
  end
end

---@param batch table
---@param info stoker.BatchInfo
---@return table<string, any> contents by the name of the file
local function files_of(batch, info)
  local contents = {}
  for _, field in ipairs(fields.of(batch, info)) do
    add_files(contents, file_name(field.name), field.value)
  end
  return contents
end

---Names the files in a batch's folder that an earlier run wrote and this one does not.
---@param folder string
---@param contents table<string, any>
---@return { name: string }[]?
local function report_earlier_files(folder, contents)
  local kept = {}
  for _, name in ipairs(earlier_dump.files(folder, contents) or {}) do
    if contents[name] == nil then
      kept[#kept + 1] = { name = name }
      io.stderr:write(("stoker: %s is from an earlier run, not this batch\n"):format(files.join(folder, name)))
    end
  end
  return kept[1] and kept
end

---info.json comes first, so that a killed run leaves no file that it does not list.
---@param folder string
---@param contents table<string, any>
---@param info stoker.BatchInfo
local function write_batch(folder, contents, info)
  local names, records = tables.sorted_keys(contents), {}
  for i, name in ipairs(names) do
    records[i] = { name = name }
  end
  json.object(info.sizes)
  local described = tables.merged(info, { files = records, earlier_files = report_earlier_files(folder, contents) })
  files.make_folder(folder)
  files.write(files.join(folder, "info.json"), json.encode(described) .. "\n")
  for _, name in ipairs(names) do
    if tensor.is(contents[name]) then
      npy.save(files.join(folder, name), contents[name])
    else
      files.write(files.join(folder, name), json.encode(contents[name]) .. "\n")
    end
  end
end

---@param flags table<string, any>
---@param positionals string[]
---@return integer
local function run(flags, positionals)
  local loader = new_loader(dataset.settings(flags, positionals))
  local wanted = flags.all and loader:batches() or math.min(flags.batches, loader:batches())
  local bar, written = progress.new("batches", wanted), 0
  local continues = flags.resume or (flags.start_iteration or 0) > 0
  for n, batch, info in loader:run({ epoch = flags.epoch }) do
    local contents = files_of(batch, info)
    if written == 0 and not continues then -- Only now, so that a script that fails at once costs nothing.
      earlier_dump.remove(flags.output, contents)
    end
    write_batch(files.join(flags.output, ("%06d"):format(n)), contents, info)
    release(batch)
    written = written + 1
    bar:update(written)
    if written == wanted then
      break
    end
  end
  bar:finish()
  if written == 0 and not continues then
    earlier_dump.remove(flags.output, {})
  end
  print(("Wrote %d of %d batches to %s"):format(written, loader:batches(), flags.output))
  loader:close()
  return 0
end

return {
  summary = "Write batches as .npy files",
  usage = "stoker dump DATASET [flags]",
  example = "stoker dump imagefolder --set root=photos --batch-size 8 --batches 2 --output batches",
  flags = dataset.flags({
    output = { type = "path", default = "batches", help = "the folder that gets a subfolder for each batch" },
    batches = { type = "integer", min = 1, default = 1, help = "how many to write" },
    all = { type = "boolean", help = "write the whole epoch" },
    epoch = { type = "integer", min = 1, help = "the epoch to take them from" },
  }),
  more_help = dataset.help,
  run = run,
}
