local files = require("spec.support.files")
local loading = require("spec.support.loading")
local refuses = require("spec.support.expect").error
local stoker = require("stoker")

local DRAWS = "function D:get() return { draw = require('helper').draw() } end"

local function epoch_of(settings)
  settings.batch_size, settings.shuffle = 3, false
  local loader = stoker.loader(settings)
  local batches = loading.epoch(loader)
  loader:close()
  return batches
end

describe("a script's require", function()
  after_each(loading.clean_up)

  it("finds the modules beside each script, and theirs, at any time", function()
    for _, name in ipairs({ "a", "b", "a" }) do
      files.write(loading.path(name .. "/helper.lua"), 'return { name = function() return require("more.word") end }')
      files.write(loading.path(name .. "/more/word/init.lua"), ("return %q"):format(name))
      local script = files.write(
        loading.path(name .. "/set.lua"),
        [[local helper = require("helper")
          local function get() return { helper.name(), helper == require("helper") } end
          return { size = function() return 1 end, get = get }]]
      )
      for _, threads in ipairs({ 0, 2 }) do
        assert.same({ { { name }, { true } } }, epoch_of({ dataset = script, threads = threads }))
      end
    end
    assert.is_nil(package.loaded.helper)
  end)

  it("prefers them to the working folder's but not to package.path's, and shares one that the host has too", function()
    files.write(loading.path("helper.lua"), "return { value = 1 }")
    files.write(loading.path("elsewhere/helper.lua"), "return { value = 2 }")
    local script = "function D:init() self.value = require('helper').value end function D:get() return {} end"
    local program = [[local ffi = require("ffi")
      ffi.cdef("int chdir(const char *);")
      require("stoker.loader")
      ffi.C.chdir(%q)
      package.path = %q .. ";" .. package.path
      require("helper").value = 3
      io.write(stoker.loader({ dataset = DATASET }):dataset().value)]]
    assert.equal("1", (loading.program(script, program:format(loading.path("elsewhere"), "./?.lua"))))
    assert.equal("3", (loading.program(script, program:format(loading.path(""), "./?.lua"))))
    assert.equal("3", (loading.program(script, program:format("/", loading.path("elsewhere/?.lua")))))
  end)

  it("never takes them for stoker or LuaJIT's own, and reports their faults", function()
    files.write(loading.path("stoker.lua"), "error('wrong')")
    files.write(loading.path("ffi.lua"), "error('wrong')")
    assert.equal(8, loading.first("function D:get() return { require('ffi').sizeof('double') } end")[1][1])
    files.write(loading.path("helper.lua"), "\nerror('broken')")
    assert.matches("helper.lua:2: broken", loading.failure(DRAWS))
    files.write(loading.path("helper.lua"), "return require('helper')")
    assert.matches("loop or previous error loading module 'helper'", loading.failure(DRAWS))
    assert.matches("module 'absent' not found", loading.failure("require('absent')"))
  end)

  it("gives the sample's stream to a helper that took math.random before the loader was made", function()
    local program = [[package.path = %q .. ";" .. package.path
      local helper, _ = require("helper"), require("inner")
      local function draws(threads)
        local _, batch = stoker.loader({ dataset = DATASET, threads = threads, batch_size = 4 }):run()()
        return batch.draw:bytes()
      end
      math.randomseed(5)
      local expected = math.random()
      math.randomseed(5)
      print(draws(0) == draws(0), draws(0) == draws(2), (helper.draw or draw)() == expected)]]
    files.write(loading.path("inner.lua"), "local random = math.random return function() return random() end")
    for _, helper in ipairs({
      "local random = math.random return { draw = function() return random() end }",
      "return { draw = math.random }",
      "return { draw = require('inner') }",
      "return { draw = function() return require('inner')() end }",
    }) do
      files.write(loading.path("helper.lua"), helper)
      assert.equal("true\ttrue\ttrue\n", (loading.program(DRAWS, program:format(loading.path("?.lua")))))
    end
  end)
end)

describe("a script that declares C types", function()
  after_each(loading.clean_up)

  -- In a process of its own, since busted itself passes over repeated declarations.
  it("runs any number of times on the caller", function()
    local script = [[local ffi = require("ffi")
      ffi.cdef("struct params { int scale; }; enum { SHIFT = 1 };")
      local function apply(self, i) return self.scale * i + ffi.C.SHIFT end
      local Params = ffi.metatype("struct params", { __call = apply })
      function D:get(i) return { Params(3)(i) } end]]
    local program = [[for _, threads in ipairs({ 2, 2, 0, 0 }) do
        io.write(stoker.loader({ dataset = DATASET, threads = threads }):sample(2)[1])
      end
      print(select(2, pcall(require("ffi").cdef, "struct params { int scale; }; enum { SHIFT = 1 };")))]]
    assert.matches("^7777attempt to redefine", (loading.program(script, program)))
    assert.matches("No faults", (files.shell("bin/stoker check " .. files.quote(loading.script(script)))))
  end)
end)

describe("a dataset", function()
  it("may be source text", function()
    local source = "return { size = function() return 2 end,\nget = function(_, i) return { 1 + i + %s } end }"
    assert.same({ { { 2, 3 } } }, epoch_of({ dataset = { source = source:format("0") } }))
    refuses("sample 1: source:2: attempt to", epoch_of, { dataset = { source = source:format("{}") } })
    refuses('did you mean "source"', epoch_of, { dataset = { sourse = "" } })
  end)

  it("may be a function, with modules, data, classes and helpers as upvalues", function()
    local T, floor, random, labels = stoker.transforms, math.floor, math.random, stoker.tensor.from({ 4, 5, 6 })
    local Class = { __index = { side = 3 } }
    local object, count = setmetatable({}, Class), 0
    local function factorial(n)
      count = count + 1
      return n < 2 and 1 or n * factorial(n - 1)
    end
    local function dataset()
      return {
        size = function()
          return #labels
        end,
        get = function(_, i)
          count = 0
          local input = stoker.image.new(object.side, 3, floor(i + 0.5))
          return { input = input, label = labels[i], product = factorial(i), calls = count, draw = random() }
        end,
        preprocess = function()
          return T.CenterCrop(1)
        end,
      }
    end
    local batch = epoch_of({ dataset = dataset, threads = 2 })[1]
    assert.same({ { { { 1 } } }, { { { 2 } } }, { { { 3 } } } }, batch.input)
    assert.same({ { 4, 5, 6 }, { 1, 2, 6 }, { 1, 2, 3 } }, { batch.label, batch.product, batch.calls })
    assert.same({ batch }, epoch_of({ dataset = dataset, threads = 0 }))
  end)

  it("that is a function starts from the same upvalues on every worker", function()
    local list = {}
    local function dataset()
      list[#list + 1] = 1
      return {
        size = function()
          return 1
        end,
        get = function()
          return { #list }
        end,
      }
    end
    assert.same({ { { 1 } } }, epoch_of({ dataset = dataset }))
  end)

  it("that is a function names an upvalue that cannot be sent", function()
    local log, settings, flip = io.stdout, { pause = coroutine.create(print) }, stoker.transforms.RandomHorizontalFlip()
    for expected, dataset in pairs({
      ["upvalue log is a userdata"] = function()
        return log
      end,
      ["upvalue settings.pause is a thread"] = function()
        return settings
      end,
      ["upvalue flip is a function that stoker made"] = function()
        return flip
      end,
    }) do
      refuses(expected, stoker.loader, { dataset = dataset })
    end
  end)
end)
