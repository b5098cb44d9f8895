-- `stoker dump`: batches as files that NumPy reads.

local dataset = require("stoker.internal.tools.command.dataset")
local fields = require("stoker.internal.tools.fields")
local files = require("stoker.internal.read.files")
local json = require("stoker.internal.base.json")
local new_loader = require("stoker.internal.loader.consumer")
local npy = require("stoker.internal.read.arrays.npy")
local progress = require("stoker.internal.base.progress")
local release = require("stoker.internal.base.handles").release_all
local tensor = require("stoker.internal.values.tensor")

---A field's name with nothing in it that could lead out of the folder.
---@param name string
---@return string
local function file_name(name)
  return (name:gsub("[%c/%%]", function(character)
    return ("%%%02X"):format(character:byte())
  end))
end

---@param path string without an extension
---@param value any
local function write_field(path, value)
  if tensor.is(value) then
    npy.save(path .. ".npy", value)
  elseif type(value) == "table" and tensor.is(value[1]) then
    for row, item in ipairs(value) do
      write_field(path .. "." .. row, item)
    end
  else
    files.write(path .. ".list.json", json.encode(value) .. "\n")
  end
end

---@param flags table<string, any>
---@param positionals string[]
---@return integer
local function run(flags, positionals)
  local loader = new_loader(dataset.settings(flags, positionals))
  local wanted = flags.all and loader:batches() or math.min(flags.batches, loader:batches())
  local bar, written = progress.new("batches", wanted), 0
  for n, batch, info in loader:run({ epoch = flags.epoch }) do
    local folder = files.join(flags.output, ("%06d"):format(n))
    files.make_folder(folder)
    json.object(info.sizes)
    files.write(files.join(folder, "info.json"), json.encode(info) .. "\n")
    for _, field in ipairs(fields.of(batch, info)) do
      write_field(files.join(folder, file_name(field.name)), field.value)
    end
    release(batch)
    written = written + 1
    bar:update(written)
    if written == wanted then
      break
    end
  end
  bar:finish()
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
