-- The new command and flags, and the new keys of the commands' JSON. Also a Torch7 program, as it too is a process.

local files = require("spec.support.files")
local stoker = require("stoker")

local folder = ...
local cases = {}

---Runs a command line, which must succeed. $R is the release's folder, and $OUT an empty one.
local function run(line)
  local scratch = files.temporary_folder()
  local variables = ("R=%s OUT=%s; "):format(files.quote(folder), files.quote(scratch))
  return scratch, files.shell_in(".", variables .. "bin/stoker " .. line)
end

local SHARDS = 'shards --set root="$R/stored/shards" --threads 1 '

-- Some of the loader's flags exclude others, so it takes two lines to give them all.
local LOADER_FLAGS = {
  SHARDS
    .. "--batch-size 2 --shuffle-window 2 --buckets '{{4, 6}, {6, 4}}' --even-epochs --allow-changed-dataset "
    .. "--transform '{{name = ResizeToCover}, {name = CenterCrop}}' --postprocess '{name = MixUp, num_classes = 2}'",
  SHARDS
    .. "--set size=4 --no-even-shards --even-steps --strict-decode --marks-bytes 0 --fetch-bytes 1000000 "
    .. [[--disk-cache "{path = '$OUT/cache', bytes = 1e8}"]],
}

for command, output in pairs({ preview = '"$OUT/sheet.png"', dump = '"$OUT/batches"', check = false, bench = false }) do
  cases[command .. ", with the loader's new flags"] = function()
    for _, flags in ipairs(LOADER_FLAGS) do
      run(("%s %s %s"):format(command, flags, output and "--output " .. output or ""))
    end
    return true
  end
end

cases["check"] = function()
  local options = '--set root="$R/inputs/export" --set format=yolo --set classes=2 --set bad_labels=skip '
  local _, text = run("check detection " .. options .. "--set size=32 --set augment=false --threads 1 --json")
  local report = stoker.json.decode(text)
  return { report.ok, report.images, report.left_out[1].file, type(report.warnings[1]) }
end

cases["check, one sample"] = function()
  local _, text = run('check "$R/scripts/numbers.lua" --sample 5 --epoch 2 --seed 7 --json')
  local report = stoker.json.decode(text)
  return { report.ok, report.samples, report.fields.own_draw.mean }
end

cases["dump"] = function()
  local scratch = run("dump " .. SHARDS .. '--set size=4 --output "$OUT"')
  local is_listed = {} -- A set, since a later release may write more files.
  for _, file in ipairs(stoker.json.decode(files.read(scratch .. "/000001/info.json")).files) do
    is_listed[file.name] = true
  end
  return is_listed
end

cases["index"] = function()
  local scratch = run('index spec/releases/0.1.0/stored/shards --output "$OUT/stoker.manifest"')
  return stoker.tar.open("spec/releases/0.1.0/stored/shards", { manifest = scratch .. "/stoker.manifest" }).keys
end

cases["Torch7's tensors and fb.resnet.torch's loader, on a mock"] = function()
  local output, code = files.run([[
    package.path = "spec/fixtures/torch7/mock/?.lua;" .. package.path
    local stoker, torch = require("stoker"), require("torch")
    local function show(tensor)
      print(torch.typename(tensor), table.concat(tensor:size():totable(), "x"), stoker.tensor.from_torch7(tensor):sum())
    end
    show(stoker.tensor.from({ { 1, 2, 3 } }, "int32"):to_torch7())
    local loader = stoker.loader({ dataset = "spec/releases/0.2.0/scripts/numbers.lua", tensors = "torch7" })
    show(select(2, loader:run()()).number)
    loader:close()
    local opt = { dataset = "cifar10", data = "spec/releases/0.1.0/inputs/cifar10", gen = "spec/releases/0.2.0" }
    opt.batchSize, opt.nThreads, opt.manualSeed = 2, 1, 7
    local train, val = require("stoker.dataloader.resnet").create(opt)
    print(train:size(), val:size(), train.batchSize, train.nCrops, train.seed)
    for _, sample in train:run() do
      print(torch.typename(sample.input))
      show(sample.target)
    end
    train:close()
    val:close()
  ]])
  assert(code == 0, output)
  return output
end

return cases
