-- What `pack` and `dump` leave in their output folders, also when spec/support/interrupter.c stops them at each step.

local files = require("spec.support.files")
local leftovers = require("stoker.internal.tools.command.leftovers")
local stoker = require("stoker")

local BUILD = package.searchpath("stoker.runtime", package.cpath):match("^(.*)/lib/stoker/")
local FAILURE, SIGINT, SIGKILL, SIGTERM = 0, 2, 9, 15

local root, command, interrupter

local function shell(line)
  return files.shell_in(root, line)
end

local function run(words)
  return files.shell(("cd %s && %s %s"):format(root, command, words))
end

local function succeed(words)
  local output, code = run(words)
  assert.equal(0, code, output)
  return output
end

---Runs the command once `folder` is a copy of the folder `start`.
---@return boolean reached whether the command has so many steps
local function interrupt(folder, signal, step, words)
  local line = "cd %s && rm -rf %s && cp -a start %s && LD_PRELOAD=%s INTERRUPT_SIGNAL=%d INTERRUPT_STEP=%d %s %s"
  line = line:format(root, folder, folder, interrupter, signal, step, command, words)
  return files.shell(line):find("interrupter: now") ~= nil
end

---Everything in a folder, hidden or not: each file's bytes, or true for a folder, by its path.
local function contents(folder, found)
  found = found or {}
  local names, is_folder = leftovers.list(root .. "/" .. folder)
  for _, name in ipairs(names) do
    local path = folder .. "/" .. name
    found[path] = is_folder[name] or files.read(root .. "/" .. path)
    if is_folder[name] then
      contents(path, found)
    end
  end
  return found
end

---The paths in a folder, without the numbers that differ from run to run.
local function outline(folder)
  local paths = {}
  for path in pairs(contents(folder)) do
    paths[#paths + 1] = path:gsub("draft%-%d+", "draft"):gsub("%.stoker%-%d+%-%x+", ".stoker-write")
  end
  table.sort(paths)
  return table.concat(paths, "\n")
end

local function prepare()
  root = files.temporary_folder()
  local checkout = files.shell_in(".", "pwd"):gsub("\n$", "")
  local build = files.shell_in(BUILD, "pwd"):gsub("\n$", "")
  command = ("env STOKER_BUILD=%s %s"):format(files.quote(build), files.quote(checkout .. "/bin/stoker"))
  interrupter = files.quote(build .. "/spec/interrupter.so")
  stoker.synthetic.imagefolder(root .. "/photos", { train = 2, val = 1, size = 16 })
end

describe("stoker pack #unsanitized", function()
  local PACK = "pack photos --shard-megabytes 0.001 --threads 0 --output work/out"
  local whole
  local midway = 1 -- The step at which two of the three shards are in place, once that is found.
  local mended = {} -- What a run makes of a folder needs testing only once, whatever left it so.

  ---The samples that each way of naming shards finds; 0 where it is refused.
  local function found()
    local out, counts = root .. "/work/out", {}
    local globbed = {}
    for _, name in ipairs((leftovers.list(out))) do
      globbed[#globbed + 1] = name:find("^[^.].*%.tar$") and out .. "/" .. name or nil
    end
    for i, source in ipairs({ { out, { split = "train" } }, { out, { split = "val" } }, { out }, { globbed } }) do
      local opened, index = pcall(stoker.tar.open, unpack(source))
      counts[i] = opened and index.count or 0
    end
    return table.concat(counts, " "), #globbed
  end

  local function add_own_files()
    files.write(root .. "/work/out/notes.txt", "mine")
    files.write(root .. "/work/out/.train-notes.tar", "mine")
  end

  setup(function()
    prepare()
    succeed(PACK)
    add_own_files()
    whole = contents("work")
  end)

  -- `before` is what is found until the pack is whole.
  local STARTS = {
    { name = "a new folder", before = "0 0 0 0", set_up = function() end },
    { name = "a folder with the user's files", before = "0 0 0 0", set_up = add_own_files },
    {
      name = "a folder with another split",
      before = "0 1 1 1",
      also = "0 1 0 0",
      flags = " --split train",
      set_up = function()
        succeed(PACK .. " --split val")
      end,
    },
    {
      name = "what a killed run left",
      before = "0 0 0 0",
      set_up = function()
        shell("rm -rf start && mkdir -p start/out")
        while not (interrupt("work", SIGKILL, midway, PACK) and select(2, found()) == 2) do
          midway = midway + 1
          assert.is_true(midway < 100)
        end
      end,
    },
  }

  for _, case in ipairs({
    { SIGKILL, 1 },
    { SIGKILL, 2 },
    { SIGKILL, 3 },
    { SIGKILL, 4 },
    { SIGINT, 1 },
    { SIGINT, 2 },
    { SIGTERM, 2, " --threads 1" }, -- A worker must not take the signal that the caller holds back.
    { FAILURE, 2 },
  }) do
    local signal, start = case[1], STARTS[case[2]]
    it(("publishes all or nothing in %s, whenever signal %d comes"):format(start.name, signal), function()
      local words, step, outcomes = PACK .. (start.flags or ""), 1, {}
      shell("rm -rf work && mkdir work")
      start.set_up()
      shell("rm -rf start && mv work start")
      while interrupt("work", signal, step, words .. (case[3] or "")) do
        local counts, visible = found()
        local is_whole = counts == "2 1 3 3"
        assert(is_whole or counts == start.before or counts == start.also, ("step %d: %s"):format(step, counts))
        if start == STARTS[1] or signal == SIGINT or signal == SIGTERM then -- Then other programs are safe too.
          assert.equal(is_whole and 3 or 0, visible, "step " .. step)
        end
        local left = outline("work")
        assert(signal ~= SIGINT or not left:find(".stoker", 1, true), left)
        if not mended[words .. left] then
          local output, code = run(words)
          assert.equal(is_whole and 1 or 0, code, output)
          if start ~= STARTS[2] then
            add_own_files()
          end
          assert.same(whole, contents("work"), "step " .. step)
          mended[words .. left] = true
        end
        step, outcomes[is_whole] = step + 1, true
      end
      assert.same({ [true] = true, [false] = true }, outcomes)
    end)
  end

  it("tells check of a killed run, and spares a file that has since taken a shard's name", function()
    STARTS[4].set_up()
    local output, code = run("check shards --set root=work/out")
    assert.matches("train%-000000.tar: stoker pack has not finished.*run it again", output)
    assert.equal(1, code)
    shell("echo mine >work/out/val-000000.tar")
    assert.matches("val%-000000.tar exists", (run(PACK)))
    assert.equal("val-000000.tar\n", shell("ls -A work/out"))
  end)

  it("clears the drafts of release 0.1.0, but not those of a run that is alive", function()
    shell("rm -rf work && mkdir -p work/out/.stoker-draft-7")
    shell("cd work/out && touch .train-000009.tar .stoker-99999999-1f .stoker-draft-7/train-000000.tar")
    shell(("flock work/out/.stoker-draft-7.lock %s %s"):format(command, PACK))
    assert.equal(".stoker-draft-7\n.stoker-draft-7.lock\n", shell("ls -A work/out | grep '^[.]' | LC_ALL=C sort"))
    assert.is_true(stoker.files.exists(root .. "/work/out/.stoker-draft-7/train-000000.tar"))
  end)

  it("lets runs share a folder, and gives a split to only one", function()
    for _ = 1, 5 do
      shell(("rm -rf work; for s in train val train; do %s %s --split $s & done; wait"):format(command, PACK))
      add_own_files()
      assert.same(whole, contents("work"))
    end
  end)

  it("refuses an output that would become a class", function()
    for _, output in ipairs({ "photos/train/shards", "photos/val/../train/shards/" }) do
      assert.matches("would be taken for a class", (run("pack photos/train --allow-empty --output " .. output)))
    end
    assert.is_false(stoker.files.exists(root .. "/photos/train/shards"))
    shell("cp -a photos divided")
    succeed("pack divided --output divided/shards")
  end)

  it("keeps an empty folder that was there", function()
    local before = shell("rm -rf work && mkdir -p work/out && chmod 710 work/out && stat -c '%a %i' work/out")
    succeed(PACK)
    assert.equal(before, shell("stat -c '%a %i' work/out"))
  end)
end)

describe("stoker dump #unsanitized", function()
  local LONG = "dump imagefolder --set root=photos --set size=4 --threads 0 --all --output out"
  local SHORT = "dump short.lua --threads 0 --output out"
  local short_alone

  setup(function()
    prepare()
    files.write(
      root .. "/short.lua",
      [[return {
        size = function() return 2 end,
        get = function(_, i) return { word = "w" .. i } end,
        finish = function(_, batch) batch.added = require("stoker").tensor.from({ 1 }) end,
      }]]
    )
    succeed(SHORT)
    short_alone = contents("out")
    succeed(LONG)
    shell("mv out start")
  end)

  before_each(function()
    shell("rm -rf out && cp -a start out")
  end)

  local function as_first_release()
    shell([=[sed -i 's/"files": \[[^]]*\], //' out/*/info.json]=])
  end

  it("replaces an earlier dump, whichever release wrote it", function()
    succeed(SHORT)
    assert.same(short_alone, contents("out"))
    as_first_release()
    succeed(SHORT)
    succeed(LONG)
    as_first_release()
    succeed(SHORT)
    assert.same(short_alone, contents("out"))
  end)

  it("removes nothing else", function()
    local own = { "000001/mine.npy", "000002/notes.txt", "202401/info.json", "202401/input.npy", "input.npy" }
    for _, name in ipairs(own) do
      files.write(root .. "/out/" .. name, "{}")
    end
    succeed(SHORT)
    shell("cd out && rm " .. table.concat(own, " ") .. " && rmdir 000002 202401")
    assert.same(short_alone, contents("out"))
  end)

  it("removes nothing if a file is in doubt, or the script fails at once", function()
    as_first_release()
    files.write(root .. "/out/000002/mine.npy", "")
    local before = contents("out")
    assert.matches("000002/mine.npy: it may be from an earlier dump", (run(SHORT)))
    files.write(root .. "/broken.lua", "return { size = function() return 1 end, get = function() error('bug') end }")
    assert.matches("bug", (run("dump broken.lua --output out")))
    assert.same(before, contents("out"))
  end)

  it("adds to a dump that it continues, and names the files that are not its own", function()
    local output = succeed(SHORT .. " --iterations 2 --start-iteration 1")
    assert.matches("000002/input.npy is from an earlier run", output)
    assert.equal("000001\n000002\n", shell("ls out"))
    succeed(SHORT)
    assert.same(short_alone, contents("out"))
  end)

  it("mixes no runs whenever it is killed", function()
    local step = 1
    while interrupt("out", SIGKILL, step, SHORT) do
      local left = outline("out")
      assert.is_nil(left:find("added.npy") and (left:find("input.npy") or left:find("target.npy")))
      succeed(SHORT)
      assert.same(short_alone, contents("out"), "step " .. step)
      step = step + 1
    end
    assert.is_true(step > 10)
  end)
end)
