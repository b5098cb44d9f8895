-- Reads a picture from a server on loopback, through a disk cache.

local files = require("spec.support.files")
local object_server = require("spec.support.object_server")
local stoker = require("stoker")

---@param cache string the disk cache's folder
---@param prepare fun(endpoint: string, url: string) is called once the picture's address is known
return function(cache, prepare)
  local root, url = files.temporary_folder(), "s3://bucket/a.png"
  files.write(root .. "/bucket/a.png", files.read("spec/releases/0.2.0/inputs/mattes/rgba.png"))
  files.shell_in(root, "touch -d @1700000000 bucket/a.png") -- The server makes its ETag of this.
  local server = object_server.start(root)
  prepare(server.url, url)
  local loader = stoker.loader({
    dataset = function()
      return {
        size = function()
          return 1
        end,
        get = function()
          return { input = stoker.image.load(url) }
        end,
      }
    end,
    disk_cache = { path = cache, bytes = 1e8 },
    threads = 0,
  })
  local _, batch, info = loader:run()()
  local network = loader:stats().network
  loader:close()
  server:stop()
  return { batch = batch, info = info }, network
end
