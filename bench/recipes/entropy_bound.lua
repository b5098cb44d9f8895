local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")

if select(2, shell.run({ "jpegtran", "-version" })) ~= 0 then
  io.stderr:write("entropy_bound needs jpegtran (libjpeg-turbo-progs); passing over it\n")
  return {}
end

local task = { root = data.image_folder(), scratch = settings.folder .. "/cut.jpg" }
local bound = contenders.lua("stoker", "bench/programs/entropy_bound.lua", task)

return {
  { title = "gain if rows above the crop were free", ours = bound, figure = "rows", unit = "%" },
  { title = "gain if all outside the crop were free", ours = bound, figure = "blocks", unit = "%" },
}
