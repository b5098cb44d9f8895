-- `stoker new`: a dataset script to start from.

local files = require("stoker.internal.read.files")
local flags = require("stoker.internal.tools.command.flags")
local sources = require("stoker.internal.loader.script.source")

local TEMPLATE = [[
-- A dataset script says what one sample is. stoker runs it on every core and makes the batches.
--
-- As it stands, this one draws coloured squares. With `--set root=FOLDER` it reads FOLDER/train.txt
-- (or val.txt, by the split), whose lines are an image's path and its label, counting from 1.

local stoker = require("stoker")
local T = stoker.transforms

local Dataset = {
  -- The options, which the loader checks and `--help` lists.
  accepts = {
    root = { type = "path", help = "the folder of the lists and the images" },
    size = { type = "integer", min = 1, default = 224, help = "the side of the output" },
    label_base = { one_of = { 0, 1 }, default = 1, help = "the first class's label; Python and C set it to 0" },
  },
  -- Numbers become float64 in a batch, unless a type is given here.
  fields = { target = { dtype = "int64" } },
}

-- Runs once. Workers get a copy of plain data on `self`, and share stoker.strings and tensors.
function Dataset:init(options, split)
  self.side, self.training, self.shift = options.size, stoker.is_training(split), options.label_base - 1
  if options.root then
    local list, labels = stoker.files.join(options.root, split .. ".txt"), {}
    self.paths = stoker.strings()
    for number, line in stoker.lists.lines(list) do
      local path, label = line:match("^(.-)%s+(%d+)%s*$")
      if not path then
        stoker.bad_data(list, "line " .. number .. " is not a path and a label")
      end
      self.paths:append(stoker.files.join(options.root, path))
      labels[#labels + 1] = tonumber(label)
    end
    self.labels = stoker.tensor.from(labels, "int64")
  end
end

function Dataset:size()
  return self.paths and #self.paths or 64
end

-- Runs on a worker, for i from 1 to the size. Images are lazy: only what survives a crop is decoded.
function Dataset:get(i)
  if self.paths then
    return { input = stoker.image.load(self.paths[i]), target = self.labels[i] + self.shift }
  end
  local label, colour = i % 3 + 1, { 40, 40, 40 }
  colour[label] = 230
  local square = stoker.image.new(96, 96, colour)
  return { input = stoker.image.new(256, 256, { 128, 128, 128 }):paste(square, 80, 80), target = label + self.shift }
end

-- Transforms move every image, mask, box and keypoint of a sample together.
function Dataset:preprocess()
  local normalize = T.Normalize({ 0.485, 0.456, 0.406 }, { 0.229, 0.224, 0.225 })
  if self.training then
    return T.Compose({ T.RandomResizedCrop(self.side), T.RandomHorizontalFlip(), normalize })
  end
  return T.Compose({ T.Resize(self.side), T.CenterCrop(self.side), normalize })
end

return Dataset
]]

---Type annotations are left out of a copy, since their class names belong to the original.
---@param name string
---@return string
local function copy_of(name)
  local source = sources.find(name).text:gsub("%f[^\n] *%-%-%-@[^\n]*\n", "")
  return source
end

---@param given table<string, any>
---@param positionals string[]
---@return integer
local function run(given, positionals)
  local path = flags.only_positional(positionals, "NAME"):gsub("%.lua$", "") .. ".lua"
  if files.exists(path) then
    error(path .. " exists already; choose another name, or remove it", 0)
  end
  local source = given.like and copy_of(given.like) or TEMPLATE
  files.make_folder(path:match("^(.+)/") or ".")
  files.write(path, source)
  print("Wrote " .. path .. ". Next:")
  print(("  stoker preview %s --help   lists its options"):format(path))
  print(("  stoker preview %s          draws a batch"):format(path))
  print(("  stoker check %s            runs every sample"):format(path))
  return 0
end

return {
  summary = "Write a dataset script to start from",
  usage = "stoker new NAME [--like DATASET]",
  example = "stoker new birds --like imagefolder",
  flags = { like = { type = "string", value_name = "DATASET", help = "start from a copy of this dataset's script" } },
  run = run,
}
