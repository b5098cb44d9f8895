local files = require("spec.support.files")
local stoker = require("stoker")

---Runs the example briefly. With `fatal_line`, it is killed as it prints a line with that text.
local function train(folder, fatal_line)
  local source = [[
    local ffi, show = require("ffi"), print
    ffi.cdef("int raise(int signal);")
    function print(line)
      show(line)
      if line:find(%q, 1, true) then ffi.C.raise(9) end
    end
    arg = { %q }
    dofile("examples/train_fashion_mnist.lua")
  ]]
  return files.run(source:format(fatal_line or "\n", folder), { env = { STOKER_EXAMPLE_BRIEF = "1" } })
end

describe("the Fashion-MNIST example", function()
  it("learns, and after being killed resumes to the same weights", function()
    if not stoker.files.exists("/usr/share/datasets/fashion-mnist") then
      pending("needs the package dataset-fashion-mnist")
    end
    local folder = files.temporary_folder()
    finally(function()
      files.remove(folder)
    end)
    local whole = train(folder .. "/whole")
    assert.is_true((tonumber(whole:match("test accuracy: ([%d.]+)")) or 0) > 65, whole)

    assert.equal(137, select(2, train(folder .. "/killed", "step 60 ")))
    assert.matches("^resuming from [^\n]*\nepoch 1, step 80 ", (train(folder .. "/killed")))
    assert.is_true(files.read(folder .. "/whole/parameters.npy") == files.read(folder .. "/killed/parameters.npy"))
  end)
end)
