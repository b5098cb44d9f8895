local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")

local ROWS, CLASSES = 1e7, 4000

local root = data.folder("tables", function(folder)
  local long = assert(io.open(folder .. "/long.csv", "wb"))
  long:write("file,label,weight\n")
  for i = 1, ROWS do
    assert(long:write(("train/img_%09d.jpg,%d,0.%d\n"):format(i, i % 1000, i % 10)))
  end
  assert(long:close())

  local wide = assert(io.open(folder .. "/wide.csv", "wb"))
  wide:write("file")
  for i = 1, CLASSES do
    wide:write(",class_", i)
  end
  wide:write("\na.jpg", (",1"):rep(CLASSES), "\n")
  assert(wide:close())
end)

---@param reader string
---@param name string
---@param columns table<string, string>
---@return bench.Contender
local function reading(reader, name, columns)
  local task = { reader = reader, path = root .. "/" .. name, columns = columns }
  return contenders.lua("stoker", "bench/programs/table.lua", task)
end

local long = reading("table", "long.csv", { file = "path", label = "integer", weight = "number" })

return {
  rounds = 1,
  { title = "reading a table of 10 million rows, 319 MB", ours = long, figure = "seconds" },
  { title = "reading a table of 10 million rows, 319 MB", ours = long, figure = "memory" },
  {
    title = "reading a table of 4,000 classes",
    ours = reading("multi_hot", "wide.csv", { file = "path" }),
    figure = "seconds",
  },
}
