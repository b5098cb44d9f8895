local files = require("spec.support.files")

local PROGRAM = [[
local settings = { dataset = "spec/fixtures/long_traces.lua", batch_size = 4, shuffle = false, threads = %d }
for _, batch in require("stoker").loader(settings):run() do io.write(table.concat(batch.shift:totable(), " ")) end]]

describe("a long trace of calls that return a bool", function()
  for threads = 0, 1 do
    it(("does not crash with threads = %d"):format(threads), function()
      assert.same({ "1 2 3 4", 0 }, { files.run(PROGRAM:format(threads)) })
    end)
  end
end)
