-- `stoker preview`: a labelled contact sheet of one batch.

local dataset = require("stoker.internal.tools.command.dataset")
local draw_preview = require("stoker.internal.tools.preview")
local files = require("stoker.internal.read.files")
local new_loader = require("stoker.internal.loader.consumer")
local release = require("stoker.internal.base.handles").release_all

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
  local loader = new_loader(settings)
  local batch, info = take_batch(loader, flags.batch, flags.epoch)
  loader:close()

  local title =
    { settings.dataset, settings.split, "seed " .. settings.seed, "epoch " .. info.epoch, "batch " .. flags.batch }
  local options = { title = title, side = flags.side, index_base = 1 }
  local picture = draw_preview(loader, settings, { { batch = batch, info = info } }, options)
  files.make_folder(flags.output:match("^(.+)/") or ".")
  picture:save(flags.output)
  print(("Wrote %d sample%s to %s"):format(#info.indices, #info.indices == 1 and "" or "s", flags.output))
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
