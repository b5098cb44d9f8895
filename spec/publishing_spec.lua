-- What `pack` and `dump` leave in their output folders, also when spec/support/interrupter.c stops them at each step.

local files = require("spec.support.files")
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

---@return boolean reached whether the command has so many steps
local function interrupt(signal, step, words)
  local line = "cd %s && env LD_PRELOAD=%s INTERRUPT_SIGNAL=%d INTERRUPT_STEP=%d %s %s"
  return files.shell(line:format(root, interrupter, signal, step, command, words)):find("interrupter: now") ~= nil
end

---Everything in a folder, hidden or not, with each file's checksum.
local function contents(folder)
  return shell(("cd %s && find . -type d | sort && find . -type f -exec cksum {} + | sort"):format(folder))
end

local function prepare()
  root = files.temporary_folder()
  local checkout = files.shell_in(".", "pwd"):gsub("\n$", "")
  local build = files.shell_in(BUILD, "pwd"):gsub("\n$", "")
  command = ("env STOKER_BUILD=%s %s"):format(files.quote(build), files.quote(checkout .. "/bin/stoker"))
  interrupter = files.quote(build .. "/spec/interrupter.so")
  stoker.synthetic.imagefolder(root .. "/photos", { train = 3, val = 2, size = 16 })
end

describe("stoker pack #unsanitized", function()
  local PACK = "pack photos --shard-megabytes 0.001 --threads 1 --output work/out"
  local whole

  ---The samples that each way of naming shards finds; 0 where it is refused.
  local function found()
    local out, counts = root .. "/work/out", {}
    local globbed = {}
    for path in files.shell("ls " .. out .. "/*.tar 2>/dev/null"):gmatch("[^\n]+") do
      globbed[#globbed + 1] = path
    end
    for i, source in ipairs({ { out, { split = "train" } }, { out, { split = "val" } }, { out }, { globbed } }) do
      local opened, index = pcall(stoker.tar.open, unpack(source))
      counts[i] = opened and index.count or 0
    end
    return table.concat(counts, " "), #globbed
  end

  setup(function()
    prepare()
    succeed(PACK)
    shell("echo mine >work/out/notes.txt && echo mine >work/out/.train-notes.tar")
    whole = contents("work")
  end)

  local function add_own_files()
    shell("mkdir -p work/out && echo mine >work/out/notes.txt && echo mine >work/out/.train-notes.tar")
  end

  -- `before` is what is found until the pack is whole.
  local STARTS = {
    { name = "a new folder", before = "0 0 0 0", set_up = function() end },
    { name = "a folder with the user's files", before = "0 0 0 0", set_up = add_own_files },
    {
      name = "a folder with another split",
      before = "0 2 2 2",
      also = "0 2 0 0",
      flags = " --split train",
      set_up = function()
        succeed(PACK .. " --split val")
      end,
    },
    {
      name = "what a killed run left",
      before = "0 0 0 0",
      set_up = function()
        local step = 0
        repeat
          step = step + 1
          shell("rm -rf work && mkdir -p work/out")
          assert.is_true(interrupt(SIGKILL, step, PACK))
        until select(2, found()) == 4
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
    { SIGTERM, 2 },
    { FAILURE, 2 },
  }) do
    local signal, start = case[1], STARTS[case[2]]
    it(("publishes all or nothing in %s, whenever signal %d comes"):format(start.name, signal), function()
      local words, step, outcomes = PACK .. (start.flags or ""), 1, {}
      shell("rm -rf work start && mkdir work")
      start.set_up()
      shell("cp -a work start")
      while interrupt(signal, step, words) do
        local counts, visible = found()
        local is_whole = counts == "3 2 5 5"
        assert(is_whole or counts == start.before or counts == start.also, ("step %d: %s"):format(step, counts))
        if start == STARTS[1] or signal == SIGINT or signal == SIGTERM then -- Then other programs are safe too.
          assert.equal(is_whole and 5 or 0, visible, "step " .. step)
        end
        if signal == SIGINT then
          assert.equal("", shell("find work -name '.stoker*'"), "step " .. step)
        end
        local output, code = run(words)
        assert.equal(is_whole and 1 or 0, code, output)
        if start ~= STARTS[2] then
          add_own_files()
        end
        assert.equal(whole, contents("work"), "step " .. step)
        shell("rm -rf work && cp -a start work")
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
    shell("echo mine >work/out/val-000001.tar")
    assert.matches("val%-000001.tar exists", (run(PACK)))
    assert.equal("val-000001.tar\n", shell("ls -A work/out"))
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
      assert.equal(whole, contents("work"))
    end
  end)

  it("keeps an empty folder that was there", function()
    local before = shell("rm -rf work && mkdir -p work/out && chmod 710 work/out && stat -c '%a %i' work/out")
    succeed(PACK)
    assert.equal(before, shell("stat -c '%a %i' work/out"))
  end)
end)

describe("stoker dump #unsanitized", function()
  local LONG = "dump imagefolder --set root=photos --set size=4 --threads 1 --all --output out"
  local SHORT = "dump short.lua --threads 1 --output out"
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
  end)

  before_each(function()
    shell("rm -rf out")
    succeed(LONG)
  end)

  local function as_first_release()
    shell([=[sed -i 's/"files": \[[^]]*\], //' out/*/info.json]=])
  end

  it("replaces an earlier dump, whichever release wrote it", function()
    succeed(SHORT)
    assert.equal(short_alone, contents("out"))
    as_first_release()
    succeed(SHORT)
    succeed(LONG)
    as_first_release()
    succeed(SHORT)
    assert.equal(short_alone, contents("out"))
  end)

  it("removes nothing else", function()
    local own = { "000001/mine.npy", "000002/notes.txt", "202401/info.json", "202401/input.npy", "input.npy" }
    for _, name in ipairs(own) do
      files.write(root .. "/out/" .. name, "{}")
    end
    succeed(SHORT)
    shell("cd out && rm " .. table.concat(own, " ") .. " && rmdir 000002 202401")
    assert.equal(short_alone, contents("out"))
  end)

  it("removes nothing if a file is in doubt, or the script fails at once", function()
    as_first_release()
    files.write(root .. "/out/000003/mine.npy", "")
    local before = contents("out")
    assert.matches("000003/mine.npy: it may be from an earlier dump", (run(SHORT)))
    files.write(root .. "/broken.lua", "return { size = function() return 1 end, get = function() error('bug') end }")
    assert.matches("bug", (run("dump broken.lua --output out")))
    assert.equal(before, contents("out"))
  end)

  it("adds to a dump that it continues, and names the files that are not its own", function()
    local output = succeed(SHORT .. " --iterations 2 --start-iteration 1")
    assert.matches("000002/input.npy is from an earlier run", output)
    assert.equal("000001\n000002\n000003\n", shell("ls out"))
    succeed(SHORT)
    assert.equal(short_alone, contents("out"))
  end)

  it("mixes no runs whenever it is killed", function()
    local step = 1
    shell("rm -rf start && cp -a out start")
    while interrupt(SIGKILL, step, SHORT) do
      local left = contents("out")
      assert.is_nil(left:find("added.npy") and (left:find("input.npy") or left:find("target.npy")))
      succeed(SHORT)
      assert.equal(short_alone, contents("out"), "step " .. step)
      shell("rm -rf out && cp -a start out")
      step = step + 1
    end
    assert.is_true(step > 12)
  end)
end)
