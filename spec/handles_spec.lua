local files = require("spec.support.files")
local handles = require("stoker.internal.base.handles")
local stoker = require("stoker")

local function is_freed(value)
  return tostring(value):find("(freed)", 1, true) ~= nil
end

---The most pooled memory in use, in MiB, while `body` handles 4 MiB tensors 200 times in a new process.
local function peak_of(body)
  local output = files.run(([[
    local stoker, C = require("stoker"), require("stoker.internal.base.runtime")
    local usage, peak = require("ffi").new("stk_pool_usage"), 0
    collectgarbage("setpause", 10000)
    collectgarbage()
    for _ = 1, 200 do
      local batch = stoker.tensor.zeros("uint8", 4, 2 ^ 20)
      %s
      C.stk_pool_measure(usage)
      peak = math.max(peak, tonumber(usage.used_bytes))
    end
    print(peak / 2 ^ 20)
  ]]):format(body))
  return assert(tonumber(output), output)
end

describe("handles", function()
  it("made in a sample end with it, unless kept", function()
    local before = stoker.tensor.from({ 1, 2 })
    handles.begin_sample()
    local passing, view, list = stoker.tensor.from({ 3 }), before:narrow(1, 1, 1), stoker.strings()
    local kept = stoker.tensor.from({ { 4 }, { 5 } })[2]:keep():keep()
    handles.end_sample()
    assert.same({ true, true, true }, { is_freed(passing), is_freed(view), is_freed(list) })
    assert.same({ 2, 5 }, { before[2], kept[1] })
    assert.error_matches(function()
      passing:keep()
    end, "used after it was freed")
  end)

  it("are released through nested and cyclic tables, any number of times", function()
    local batch = { input = stoker.tensor.from(1), more = { names = stoker.strings(), text = "x" } }
    batch.more.again = batch
    stoker.release(batch)
    stoker.release(batch)
    stoker.release(nil)
    assert.same({ true, true }, { is_freed(batch.input), is_freed(batch.more.names) })
  end)

  it("of one class are not taken for another", function()
    assert.error_matches(function()
      require("stoker.internal.values.tensor.class").unwrap(stoker.strings(), "work")
    end, "work: expected a tensor, got strings")
  end)

  it("keep memory bounded with release, without it, and when views are dropped after it", function()
    assert.is_true(peak_of("stoker.release(batch)") <= 4)
    assert.is_true(peak_of("") < 150)
    assert.is_true(peak_of("local _ = batch[1]; stoker.release(batch)") < 150)
  end)

  it("keep memory bounded when images and lists grow after they are made #unsanitized", function()
    local output = require("spec.support.files").run([[
      local stoker = require("stoker")
      local mask, text = stoker.mask.from(stoker.image.new(2000, 2000, 1)), ("x"):rep(4e6)
      for _ = 1, 100 do mask:hflip():bounding_box() end
      for _ = 1, 100 do stoker.strings():append(text) end
      print(require("spec.support.loading").status("VmHWM"))]])
    assert.is_true(assert(tonumber(output), output) < 300e3, output)
  end)

  it("do not prompt a collection for views of memory that is already counted", function()
    local large, marker = stoker.tensor.zeros("uint8", 10, 2 ^ 22), setmetatable({}, { __mode = "v" })
    collectgarbage("stop")
    marker[1] = {}
    for i = 1, 10 do
      assert.equal(0, large[i][1])
    end
    local survived = marker[1] ~= nil
    collectgarbage("restart")
    assert.is_true(survived)
  end)
end)
