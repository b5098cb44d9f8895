local files = require("spec.support.files")
local flags = require("stoker.internal.tools.command.flags")
local json = require("stoker.internal.base.json")
local stoker = require("stoker")

local CHECKOUT = files.shell("pwd"):gsub("\n$", "")
local SCENE = CHECKOUT .. "/spec/fixtures/command_scene.lua"

describe("the stoker command", function()
  local folder

  before_each(function()
    folder = files.temporary_folder()
  end)

  -- Runs in another folder, without the LUA_PATH that the specs have.
  local function run(expected_code, ...)
    local words = { "cd", files.quote(folder), "&& env -u LUA_PATH", files.quote(CHECKOUT .. "/bin/stoker") }
    for _, word in ipairs({ ... }) do
      words[#words + 1] = files.quote(word)
    end
    local output, code = files.shell(table.concat(words, " "))
    assert(code == expected_code, ("exit code %d:\n%s"):format(code, output))
    assert.not_matches("traceback", output)
    return output
  end

  it("gives its version, also through a link", function()
    local link = files.quote(folder .. "/link")
    local output = files.shell(
      ("ln -s %s %s && env -u LUA_PATH %s --version"):format(files.quote(CHECKOUT .. "/bin/stoker"), link, link)
    )
    assert.equal("stoker " .. stoker.version .. "\n", output)
  end)

  it("has help with an example for every command, and a dataset's options", function()
    local overview = run(0, "--help")
    for _, name in ipairs({ "new", "preview", "check", "bench", "dump", "pack" }) do
      assert.matches("\n  " .. name .. " ", overview)
      assert.matches("Example:\n  stoker " .. name, run(0, name, "--help"))
    end
    assert.matches("name=TEXT +what each sample is called %(default: scene%)", run(0, "bench", SCENE, "--help"))
  end)

  it("explains mistakes", function()
    assert.matches('did you mean "preview"', run(2, "preveiw"))
    assert.matches(
      "did you mean %-%-batch%-size%?\n"
        .. "A dataset's own option is given as %-%-set batchsize=VALUE%.\nTry `stoker dump %-%-help`",
      run(2, "dump", SCENE, "--batchsize", "2")
    )
    assert.matches("given as %-%-set root=VALUE", run(2, "check", "imagefolder", "--root", "x"))
    assert.matches("is a folder, not a dataset", run(1, "check", folder))
    assert.matches('^stoker: %-%-threads must be a whole number.*got "many"', run(2, "bench", SCENE, "--threads=many"))
    assert.matches("{path = FOLDER, bytes = BUDGET}", run(2, "bench", SCENE, "--disk-cache", "cache"))
    assert.matches("does not write to URLs", run(1, "pack", folder, "--output", "http://127.0.0.1:1/shards"))
    assert.matches("%* is not expanded", run(1, "check", "shards", "--set", "root=" .. folder .. "/*.tar"))
    assert.matches("DATASET is missing", run(2, "check"))
    assert.matches("did you mean %-%-set root=x", run(2, "check", "imagefolder", "root=x"))
    assert.matches('^stoker: loader: .*did you mean "matting"', run(1, "preview", "mating"))
    assert.matches('^stoker: imagefolder: the option "root" is required', run(1, "bench", "imagefolder"))
    assert.matches("sample 4.*command_scene.lua:%d+", run(1, "bench", SCENE, "--set", "fault=bug"))
  end)

  it("dumps the batches that a loader gives", function()
    run(
      0,
      "dump",
      SCENE,
      "--batch-size",
      "4",
      "--all",
      "--seed",
      "3",
      "--epoch",
      "2",
      "--set",
      "name=007",
      "--set",
      "levels={1,2,3}"
    )
    local loader = stoker.loader({ dataset = SCENE, options = { levels = { 1, 2, 3 } }, batch_size = 4, seed = 3 })
    for n, batch, info in loader:run({ epoch = 2 }) do
      local prefix = ("%s/batches/%06d/"):format(folder, n)
      assert.is_true(batch.input:equal(stoker.npy.load(prefix .. "input.npy")))
      assert.is_true(batch.weight:equal(stoker.npy.load(prefix .. "weight.npy")))
      assert.is_true(batch.labels.boxes:equal(stoker.npy.load(prefix .. "labels.boxes.npy")))
      assert.matches('"indices": [' .. table.concat(info.indices, ", "), files.read(prefix .. "info.json"), nil, true)
    end
    loader:close()
    assert.equal('["007", "007"]\n', files.read(folder .. "/batches/000002/name.list.json"))
  end)

  it("benches as many batches as it is asked to, and names the slow stage", function()
    assert.matches(
      '"batches": 5, "epochs": 3,.*"samples": 16,',
      run(0, "bench", SCENE, "--batch-size", "4", "--batches", "5", "--json")
    )
    files.write(
      folder .. "/slow.lua",
      [[
      return { size = function() return 4 end, get = function()
        local finish = os.clock() + 0.03
        repeat until os.clock() > finish
        return { x = 1 }
      end }]]
    )
    assert.matches("samples/s: 4 samples.*script's Lua code limits the rate", run(0, "bench", "slow.lua"))
  end)

  describe("check", function()
    it("describes each field, without padding, and counts the classes", function()
      local output = run(0, "check", SCENE)
      assert.matches("6 good samples of 6", output)
      assert.matches("weight +%- +float64 +0.5 +3 +1.75 +0.93541 +0", output)
      assert.matches("labels.boxes +%(0%-1%)x4 +float32 +4 +30 +17.5", output)
      assert.matches("channel 1 +1.4216", output) -- (200 / 255 - 0.5) / 0.2
      assert.matches("1 +cat +4\n +2 +dog +2\n +3 +unseen +0\n", output)
      assert.matches("repeatable.\nNo faults", output)
      assert.matches('"input" varies in shape', run(0, "check", SCENE, "--set", "fault=shape"))
    end)

    it("takes shapes that differ only from bucket to bucket", function()
      local output = run(0, "check", CHECKOUT .. "/spec/fixtures/numbered.lua", "--buckets", "{{2, 4}, {6, 3}}")
      assert.matches("input +%(2%-6%)x%(3%-4%)", output)
      assert.not_matches("varies in shape", output)
    end)

    it("counts the samples that were left out in its last line, and still succeeds", function()
      for name, label in pairs({ a = "0 .5 .5 .2 .2", b = "no box" }) do
        files.write(("%s/labels/%s.txt"):format(folder, name), label)
        files.write(("%s/images/%s.png"):format(folder, name), stoker.image.new(8, 8, 0):encode("png"))
      end
      local arguments = { "check", "detection", "--split", "val" }
      for _, option in ipairs({ "root=.", "format=yolo", "annotations=images", "classes=1", "bad_labels=skip" }) do
        arguments[#arguments + 1] = "--set=" .. option
      end
      local last = "b%.txt: .*\n1 sample was left out for bad labels; the rest have no faults%.\n$"
      assert.matches(last, run(0, unpack(arguments)))
    end)

    it("lists every bad file, in valid JSON too", function()
      assert.matches(
        "sample 3: missing\255 3.jpg: .-\n  sample 6: missing\255 6.jpg: ",
        run(1, "check", SCENE, "--set", "fault=files")
      )
      local path = files.write(folder .. "/report.json", run(1, "check", SCENE, "--set", "fault=files", "--json"))
      assert.matches('"file": "missing\\ufffd 3.jpg", "index": 3}.*"good": 4, .*"ok": false', files.read(path))
    end)

    it("keeps what a script prints out of the JSON, as bench does", function()
      files.write(
        folder .. "/loud.lua",
        [[print("top") os.execute("echo child")
        return { size = function() return 2 end, get = function(_, i) io.write("get") return { i } end }]]
      )
      for _, command in ipairs({ "check", "bench --seconds 0.01" }) do
        local line = "%s/bin/stoker %s loud.lua --json 2>said >report"
        files.shell_in(folder, line:format(files.quote(CHECKOUT), command))
        assert.matches("^%b{}\n$", files.read(folder .. "/report"))
        for _, word in ipairs({ "top", "child", "get" }) do
          assert.matches(word, files.read(folder .. "/said"))
        end
        files.shell_in(folder, (line:format(files.quote(CHECKOUT), command):gsub("2>said", "2>&-")))
        assert.matches("^%b{}\n$", files.read(folder .. "/report"))
      end
    end)

    it("runs every sample, whatever the flags for order and ranks say", function()
      local output = run(0, "check", SCENE, "--world-size", "2", "--rank", "1", "--iterations", "1", "--shuffle")
      assert.matches("6 good samples of 6", output)
      assert.not_matches("world%-size", run(0, "check", "--help"))
    end)

    it("fails on a label that is beyond the classes", function()
      assert.matches('"target" has the label 4, which is beyond', run(1, "check", SCENE, "--set", "fault=label"))
    end)

    it("fails on NaNs, bugs, state between samples and an init that varies", function()
      assert.matches('"weight" has NaNs, first in sample 5', run(1, "check", SCENE, "--set", "fault=nan"))
      assert.matches(
        "stopped by an error: sample 4.*command_scene.lua:%d+",
        run(1, "check", SCENE, "--set", "fault=bug")
      )
      assert.matches(
        'not repeatable: "weight".*second run',
        run(1, "check", SCENE, "--set", "fault=counter", "--threads", "1")
      )
      assert.matches('not repeatable: "weight".*second loader', run(1, "check", SCENE, "--set", "fault=init"))
    end)
  end)

  describe("new", function()
    it("writes a script that runs with and without data, and overwrites nothing", function()
      run(0, "new", "mine/birds")
      run(0, "preview", "mine/birds.lua", "--output", "out/sheet.png", "--batch-size", "2")
      files.write(folder .. "/out/val.txt", "sheet.png 7\n")
      assert.matches(
        "1 good samples of 1.*\n  7 +1\n",
        run(0, "check", "mine/birds.lua", "--set", "root=out", "--split", "val")
      )
      assert.matches("exists already", run(1, "new", "mine/birds.lua"))
    end)

    it("copies a bundled dataset", function()
      stoker.files.make_folder(folder .. "/2017/cat")
      stoker.image.new(9, 9, { 1, 2, 3 }):save(folder .. "/2017/cat/a.png")
      run(0, "new", "pets", "--like", "imagefolder")
      assert.matches("1 +cat +1", run(0, "check", "pets.lua", "--set", "root=2017", "--set", "index_cache=false"))
    end)
  end)
end)

describe("command-line flags", function()
  local RULES = {
    shuffle = { type = "boolean" },
    seed = { type = "integer", default = 0 },
    groups = { type = "boolean|table" },
    set = { type = "string", repeatable = true },
  }

  local function parse(...)
    return { flags.parse({ ... }, RULES) }
  end

  it("take each spelling", function()
    assert.same({ { shuffle = true, seed = -3 }, { "a" } }, parse("--shuffle", "a", "--seed", "-3"))
    assert.same({ { shuffle = false, seed = 0 }, { "a", "--b" } }, parse("--no-shuffle", "a", "--", "--b"))
    assert.same({ { shuffle = false, seed = 0, groups = true }, {} }, parse("--shuffle", "false", "--groups"))
    assert.same(
      { { seed = 1, groups = { 1, by = "x" }, set = { "a=1", "2" } }, {} },
      parse("--seed=1", "--groups", "{1, by=x}", "--set=a=1", "--set", "2")
    )
  end)

  it("keep the words of a table as text where a path is expected", function()
    assert.same({ "2007", "true" }, flags.value("{2007, true}", { type = "path|table" }, "--set"))
    assert.same({ 2007, true }, flags.value("{2007, true}", { type = "integer|table" }, "--set"))
  end)

  it("cannot call anything from a table", function()
    assert.same({ "print(1)" }, parse("--groups", "{print(1)}")[1].groups)
    assert.matches("cannot read", select(2, pcall(parse, "--groups", '{print("1")}')).message)
  end)
end)

describe("the command's JSON", function()
  it("escapes text, and has no NaN", function()
    local value = { b = { 'é"\n\192', 0 / 0, 0.1, true }, a = json.object({}), c = {} }
    assert.equal('{"a": {}, "b": ["é\\"\\u000a\\ufffd", null, 0.1, true], "c": []}', json.encode(value))
  end)
end)
