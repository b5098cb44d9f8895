local stoker = require("stoker")
local support = require("spec.support.files")

describe("reading ahead", function()
  local root

  local function open(body, settings)
    local source = [[
      local stoker, Script = require("stoker"), {}
      function Script:init(options) self.root, self.asked = options.root, {} end
      function Script:size() return 20000 end
      function Script:get() return { x = math.random() } end
      function Script:will_read(i) %s end
      return Script]]
    settings.dataset, settings.options = support.write(root .. "/script.lua", source:format(body)), { root = root }
    settings.batch_size, settings.threads = 500, settings.threads or 2
    return stoker.loader(settings)
  end

  local function last_batch(loader)
    local last
    for _, batch in loader:run() do
      last = batch.x
    end
    loader:close()
    return last:bytes()
  end

  setup(function()
    root = support.temporary_folder()
  end)

  it("brings what the script names into the page cache", function()
    local path = support.write(root .. "/cold", ("x"):rep(2 ^ 20))
    local function resident()
      return tonumber((support.shell("fincore --bytes --noheadings --output RES " .. path)))
    end
    support.shell(("sync %s; dd if=%s iflag=nocache count=0"):format(path, path))
    if resident() ~= 0 then
      return pending("this file system's cache cannot be emptied and watched")
    end
    last_batch(open('if i == 1 then return self.root .. "/cold", 65536, 131072 end', { shuffle = false }))
    for _ = 1, 200 do
      if resident() >= 131072 then
        break
      end
      support.shell("sleep 0.05")
    end
    assert.equal(131072, resident())
  end)

  it("stops asking while reads are fast", function()
    local loader = open("self.asked[#self.asked + 1] = i", {})
    last_batch(loader)
    assert.near(4096, #loader:dataset().asked, 500)
  end)

  it("changes nothing, whatever is named", function()
    support.shell("mkfifo " .. root .. "/fifo")
    local body = [[
      if math.random() < 0.5 then stoker.bad_data("x", "y") end
      return { self.root, self.root .. "/none", self.root .. "/fifo" }]]
    assert.equal(last_batch(open("", { threads = 0 })), last_batch(open(body, {})))
  end)

  it("reports a bug in will_read at its line", function()
    local loader = open("return self.paths[i]", {})
    assert.error_matches(function()
      last_batch(loader)
    end, "script.lua:5: attempt to index field 'paths'")
    loader:close()
  end)
end)
