local loading = require("spec.support.loading")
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
    settings.batch_size, settings.threads = settings.batch_size or 500, settings.threads or 2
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

  local function resident(path)
    return tonumber((support.shell("fincore --bytes --noheadings --output RES " .. path)))
  end

  local function cold_file(name)
    local path = support.write(root .. "/" .. name, ("x"):rep(2 ^ 20))
    support.shell(("sync %s; dd if=%s iflag=nocache count=0"):format(path, path))
    return resident(path) == 0 and path
  end

  local function await_resident(path, bytes)
    for _ = 1, 200 do
      if resident(path) >= bytes then
        break
      end
      support.shell("sleep 0.05")
    end
  end

  setup(function()
    root = support.temporary_folder()
  end)

  it("brings what the script names into the page cache", function()
    local path = cold_file("cold")
    if not path then
      return pending("this file system's cache cannot be emptied and watched")
    end
    last_batch(open('if i == 1 then return self.root .. "/cold", 65536, 131072 end', { shuffle = false }))
    await_resident(path, 131072)
    assert.equal(131072, resident(path))
  end)

  it("stops asking while reads are fast", function()
    local loader = open("self.asked[#self.asked + 1] = i", { batch_size = 4, prefetch = 2 })
    last_batch(loader)
    assert.equal(128, #loader:dataset().asked)
  end)

  it("goes on asking after a hint has had to go to the disk", function()
    local path = cold_file("needed")
    if not path then
      return pending("this file system's cache cannot be emptied and watched")
    end
    local body = 'self.asked[#self.asked + 1] = i if i == 1 then return self.root .. "/needed" end'
    local loader = open(body, { batch_size = 4, shuffle = false })
    for n in loader:run() do
      if n == 1 then
        await_resident(path, 1)
      end
    end
    loader:close()
    assert.equal(128 + 64, #loader:dataset().asked)
  end)

  it("uses the same few threads for every batch, and ends them with the loader #unsanitized", function()
    local program = [[
      local function threads()
        return stoker.files.list("/proc/self/task")
      end
      local loader, seen, count = stoker.loader({ dataset = DATASET, threads = 1 }), {}, 0
      print(#threads())
      for _ in loader:run() do
        for _, id in ipairs(threads()) do
          seen[id], count = true, count + (seen[id] and 0 or 1)
        end
      end
      print(#threads() == count, count > 2 and count <= 18)
      loader:close()
      os.execute("sleep 0.2")
      print(#threads())]]
    local script = [[
      function D:size() return 100 end
      function D:get(i) return { i } end
      function D:will_read() return "/dev/null" end]]
    assert.equal("2\ntrue\ttrue\n1\n", (loading.program(script, program)))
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
