-- `stoker preview`: a labelled contact sheet of one batch.

local dataset = require("stoker.internal.tools.command.dataset")
local fields = require("stoker.internal.tools.fields")
local files = require("stoker.internal.read.files")
local image = require("stoker.internal.values.image")
local new_loader = require("stoker.internal.loader.consumer")
local panels = require("stoker.internal.tools.preview.panels")
local release = require("stoker.internal.base.handles").release_all
local resolve_rules = require("stoker.internal.values.fields").resolve
local sheet = require("stoker.internal.tools.preview.sheet")

---@param loader stoker.Loader
---@param wanted integer
---@param epoch integer?
---@return table batch, table info
local function take_batch(loader, wanted, epoch)
  local count = 0
  for _, batch, info in loader:run({ epoch = epoch }) do
    count = count + 1
    if count == wanted then
      return batch, info
    end
    release(batch)
  end
  error(("there is no batch %d to show: the epoch has %d"):format(wanted, count), 0)
end

---@param flags table<string, any>
---@param positionals string[]
---@return integer
local function run(flags, positionals)
  local settings = dataset.settings(flags, positionals)
  settings.channels_last = false
  local loader = new_loader(settings)
  local batch, info = take_batch(loader, flags.batch, flags.epoch)
  local found = fields.of(batch, info, resolve_rules(loader:dataset().fields, settings.fields))
  local class_name, cards = dataset.class_names(loader, settings), {}
  loader:close()

  for row, index in ipairs(info.indices) do
    cards[row] = panels.of_sample(found, row, flags.side, class_name)
    table.insert(cards[row].notes, 1, "#" .. index)
  end
  local title =
    { settings.dataset, settings.split, "seed " .. settings.seed, "epoch " .. info.epoch, "batch " .. flags.batch }
  files.make_folder(flags.output:match("^(.+)/") or ".")
  image.from(sheet.draw(title, cards)):save(flags.output)
  print(("Wrote %d samples to %s"):format(#cards, flags.output))
  return 0
end

return {
  summary = "Draw a batch as a labelled contact sheet",
  usage = "stoker preview DATASET [flags]",
  example = "stoker preview matting --set root=glass --set in_trimap=true --batch-size 4 --output sheet.png",
  flags = dataset.flags({
    output = { type = "path", default = "preview.png", help = "the picture to write" },
    side = { type = "integer", min = 16, max = 2048, default = 224, help = "the longer side of each panel" },
    batch = { type = "integer", min = 1, default = 1, help = "which batch of the epoch" },
    epoch = { type = "integer", min = 1, help = "which epoch" },
  }, { batch_size = 8 }),
  more_help = dataset.help,
  run = run,
}
