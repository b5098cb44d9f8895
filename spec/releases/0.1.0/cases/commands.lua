-- Every flag of every subcommand, those that `check` leaves out of its help too.

local files = require("spec.support.files")
local stoker = require("stoker")

local folder = ...
local cases = {}

---Runs command lines in an empty folder, each of which must succeed.
local function run(...)
  local scratch, output = files.temporary_folder(), nil
  for _, line in ipairs({ ... }) do
    local variables = ("C=$PWD R=$PWD/%s; export RANK=0 WORLD_SIZE=1; "):format(files.quote(folder))
    output = files.shell_in(".", variables .. "cd " .. files.quote(scratch) .. ' && "$C/bin/stoker" ' .. line)
  end
  return scratch, output
end

---A set, since a later release may write more files.
local function listing(scratch)
  local paths = {}
  for path in files.shell_in(scratch, "find . -type f"):gmatch("[^\n]+") do
    paths[path] = true
  end
  return paths
end

local function has_keys(json, keys)
  for key in keys:gmatch("%S+") do
    assert(json:find('"' .. key .. '"', 1, true), "the JSON lacks " .. key)
  end
  return true
end

local PHOTOS = 'imagefolder --set root="$R/inputs/photos" --set size=8 --threads 1 '

-- Some of the loader's flags exclude others, so it takes three lines to give them all.
local LOADER_FLAGS = {
  PHOTOS
    .. "--split train --batch-size 2 --drop-last --limit 6 --prefetch 1 --seed 7 --shuffle --dtype float32 "
    .. "--fields '{target = {dtype = int32}}' --channels-last --size-divisible 4 --on-error skip --max-errors 1 "
    .. "--timeout 600 --cache-bytes 1000000 --fast-decode --no-pin-memory --rank 0 --world-size 2 --shard contiguous "
    .. "--no-even-shards --multiscale '{sizes = {8, 12}, step = 1}'",
  PHOTOS
    .. "--pin-memory=false --even-shards --distributed --sampler class_balanced --group-by-aspect "
    .. "--iterations 3 --start-iteration 1",
  [["$R/scripts/numbers.lua" --threads 0 --batch-size 4 --seed 7 --resume "$(sed 's/^return //; s/\["\(\w*\)"\]/\1/' \
    "$R/stored/states/shuffled.txt" | tr -d '\n')"]],
}

for _, command in ipairs({ "preview", "check", "bench", "dump" }) do
  cases[command .. ", with the loader's flags"] = function()
    return listing(
      (run(command .. " " .. LOADER_FLAGS[1], command .. " " .. LOADER_FLAGS[2], command .. " " .. LOADER_FLAGS[3]))
    )
  end
end

cases["the frame"] = function()
  local _, version = run("--help", "-h", "help new", "dump imagefolder --help", "--version")
  return { version == "stoker " .. stoker.version .. "\n", (select(2, files.shell("bin/stoker dump --no-such-flag"))) }
end

cases["new"] = function()
  return listing((run("new birds", "new copy --like imagefolder")))
end

cases["preview"] = function()
  return listing((run("preview " .. PHOTOS .. "--output sheet.png --side 16 --batch 2 --batch-size 2 --epoch 2")))
end

cases["check"] = function()
  local _, json = run("check " .. PHOTOS .. "--json")
  return has_keys(
    json,
    "ok faults dataset split samples good errors fields repeatable compared kind dtype shape mean std"
  )
end

cases["bench"] = function()
  local _, json = run("bench " .. PHOTOS .. "--epochs 1 --batches 1 --seconds 600 --json")
  return has_keys(json, "samples_per_second samples batches epochs seconds startup_seconds first_batch_seconds")
    and has_keys(json, "stage_seconds bad_samples summary")
end

cases["dump"] = function()
  local scratch =
    run("dump " .. PHOTOS .. "--output two --batches 2", "dump " .. PHOTOS .. "--all --epoch 2 --batch-size 4")
  return { listing(scratch), stoker.npy.load(scratch .. "/batches/000001/target.npy") }
end

cases["pack"] = function()
  local scratch = run(
    'pack imagefolder --set root="$R/inputs/photos" --threads 1',
    'pack "$R/inputs/photos" --output mixed --split train --max-side 16 --quality 80 --shard-megabytes 1 --shuffle '
      .. "--seed 7 --on-error skip --allow-empty"
  )
  local mixed = stoker.tar.open(scratch .. "/mixed")
  return {
    listing(scratch),
    files.read(scratch .. "/shards/classes.txt"),
    mixed.keys,
    stoker.tar.image(mixed, 1):width(),
  }
end

return cases
