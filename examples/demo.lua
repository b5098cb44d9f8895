-- Draws a matting set and an image folder, and runs a loader on each. `make demo` runs this.
--
-- usage: luajit examples/demo.lua [FOLDER]

local stoker = require("stoker")

local folder = arg[1] or "build/glass"
local brief = os.getenv("STOKER_EXAMPLE_BRIEF") == "1"

---@param batch table<string, any>
local function print_fields(batch)
  local lines = {}
  for key, value in pairs(batch) do
    lines[#lines + 1] = ("  %-8s %-8s %s"):format(key, value:dtype(), table.concat(value:size():totable(), "x"))
  end
  table.sort(lines)
  print(table.concat(lines, "\n"))
end

---@param settings table
local function show(settings)
  local loader = stoker.loader(settings)
  print(("\n%s: %d samples in %d batches"):format(settings.dataset, loader:size(), loader:batches()))
  for epoch = 1, brief and 1 or 10 do
    for n, batch in loader:run() do
      if epoch == 1 and n == 1 then
        print_fields(batch)
      end
      stoker.release(batch)
    end
  end
  -- This loop does nothing but wait, so that is all of its time.
  local stats = loader:stats()
  print(("  %.0f samples a second on %d threads"):format(stats.samples / stats.seconds.waiting, stats.threads))
  loader:close()
end

print("Drawing glass objects in " .. folder)
local matting = stoker.synthetic.matting(folder .. "/matting", { train = brief and 4 or 24 })
local images = stoker.synthetic.imagefolder(folder .. "/images", { train = brief and 6 or 96 })

show({ dataset = "matting", options = { root = matting, in_trimap = true }, batch_size = 4 })
show({ dataset = "imagefolder", options = { root = images }, batch_size = 32 })
