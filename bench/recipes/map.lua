local contenders = require("bench.frame.contenders")
local settings = require("bench.frame.settings")

return {
  {
    title = "`image:map`, fading RGB bytes",
    ours = contenders.lua("stoker", "bench/programs/map.lua", {}),
    yardstick = contenders.command("the same loop in C", { settings.folder .. "/map_loop", settings.seconds }),
    figure = "pixel",
    unit = "ns/pixel",
  },
}
