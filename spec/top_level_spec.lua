local files = require("spec.support.files")
local stoker = require("stoker")

describe("the stoker table", function()
  it("loads modules only when they are used", function()
    local program = 'local stoker = require("stoker") '
      .. 'print(package.loaded["stoker.video"], stoker.video == package.loaded["stoker.video"])'
    assert.same({ "nil\ttrue\n", 0 }, { files.run(program) })
  end)

  it("has nothing private or unknown", function()
    for _, name in ipairs({ "internal", "internal.errors", "internal/errors", "datasets.pose", "init", "no", 1 }) do
      assert.is_nil(stoker[name])
    end
  end)

  it("says why a module cannot be loaded when descriptors have run out", function()
    local program = [[
      local stoker, held = require("stoker"), {}
      repeat held[#held + 1] = io.open("/dev/null") or false until not held[#held]
      print(pcall(function() return stoker.video end))
      held[1]:close()
      print(stoker.no)
    ]]
    local script = files.write(files.temporary_folder() .. "/program.lua", program)
    local output = files.shell(files.limit_descriptors(64) .. "; luajit " .. files.quote(script))
    assert.matches("^false\t.*stoker%.video cannot be loaded: .*Too many open files\nnil\n$", output)
  end)

  it("knows a training split by the start of its name", function()
    for split, expected in pairs({ train = true, Train = true, trainval = true, pretrain = false, val = false }) do
      assert.equal(expected, stoker.is_training(split), split)
    end
  end)

  it("has and annotates every public module", function()
    local source = files.read("lua/stoker/init.lua")
    for _, file in ipairs(stoker.files.list("lua/stoker", "files")) do
      local name = file:match("^(.*)%.lua$")
      if name ~= "init" then
        assert.equal(require("stoker." .. name), stoker[name])
        assert(source:find("@field " .. name .. " ") or source:find("\nstoker%." .. name .. " = "), name)
      end
    end
  end)
end)
