local cpus = require("stoker.internal.loader.consumer.cpus")
local files = require("spec.support.files")
local loading = require("spec.support.loading")
local stoker = require("stoker")

local INDEX = "function D:get(i) return { index = i } end"

describe("a loader's settings", function()
  after_each(loading.clean_up)

  it("are checked, with the nearest valid name", function()
    assert.matches('unknown option "batchsize"; did you mean "batch_size"', loading.failure(INDEX, { batchsize = 2 }))
    assert.matches("threads must be a whole number", loading.failure(INDEX, { threads = -1 }))
    assert.matches("max_errors needs on_error", loading.failure(INDEX, { max_errors = 2 }))
    assert.error_matches(stoker.loader, '"dataset" is required')
  end)

  it("name a dataset by path, module or bundled name", function()
    local folder = files.write(loading.path("mine/set.lua"), files.read(loading.script(INDEX))):match("^(.*)/mine")
    local path = package.path
    package.path = folder .. "/?.lua;" .. path
    finally(function()
      package.path = path
    end)
    assert.equal(10, #loading.epoch(loading.loader("", { dataset = "mine.set" })))
    assert.matches('did you mean "imagefolder"', loading.failure("", { dataset = "image_folder" }))
    for _, file in ipairs(stoker.files.list("datasets")) do
      local name = file:gsub("%.lua$", "")
      assert.matches(('did you mean "%s"'):format(name), loading.failure("", { dataset = name .. "x" }))
    end
    assert.matches(
      "cannot read the dataset script nowhere.lua: No such file",
      loading.failure("", { dataset = "nowhere.lua" })
    )
  end)
end)

describe("a dataset script", function()
  after_each(loading.clean_up)

  it("gets its options checked and completed, and the split", function()
    local script = INDEX
      .. [[ D.accepts = { size = { type = "integer", default = 224 }, root = { type = "path" } }
        function D:init(options, split) self.given = { options, split } end]]
    local dataset = loading.loader(script, { options = { root = "r" }, split = "val" }):dataset()
    assert.same({ { root = "r", size = 224 }, "val" }, dataset.given)
    assert.matches('did you mean "size"', loading.failure(script, { options = { sise = 1 } }))
  end)

  it("is refused at construction if it is malformed", function()
    local cases = {
      { "function D:get( end", "script%d+%.lua:1: .* expected" },
      { "", "the method get must be a function, got nil" },
      { INDEX .. " D = 5", "what the script returns must be a table" },
      { INDEX .. " function D:size() return 2.5 end", "what size%(%) returns must be a whole number" },
      { INDEX .. "\nfunction D:init() error('no index') end", "script%d+%.lua:2: no index" },
      { INDEX .. "\nfunction D:preprocess() error('no steps') end", "script%d+%.lua:2: no steps" },
      { INDEX .. "\nfunction D:preprocess() return {} end", ":2: what preprocess returns must be a function" },
    }
    for _, case in ipairs(cases) do
      for _, threads in ipairs({ 0, 2 }) do
        assert.matches(case[2], select(2, pcall(loading.loader, case[1], { threads = threads })))
      end
    end
  end)

  it("has init run once, and its plain data copied to workers with cycles and sharing intact", function()
    local script = [[
      D.names, D.helpers = {}, { double = function(x) return 2 * x end }
      local initialised = false
      function D:init()
        initialised = true
        table.insert(self.names, "first")
        local shared = { [true] = "yes", [2.5] = "a\0b", 1, nil, 3 }
        self.graph = { a = shared, b = shared }
        self.graph.whole = self.graph
      end
      function D:get(i)
        local graph = self.graph.whole.whole
        local a = graph.a
        return { a == graph.b, a[true], a[2.5], a[3], self.names[1], self.helpers.double(i), initialised }
      end]]
    for threads = 0, 1 do
      local batch = loading.plain((loading.first(script, { threads = threads })))
      assert.same({ { true }, { "yes" }, { "a\0b" }, { 3 }, { "first" }, { 2 }, { false } }, batch)
    end
  end)

  it("shares tensors and string lists read-only", function()
    local script = [[
      local function address(tensor) return tostring(tensor:data()):match("0x.*") end
      function D:init()
        self.labels, self.paths = stoker.tensor.from({ 4, 5 }, "int32"), stoker.strings({ "a", "b" })
        self.address = address(self.labels)
      end
      function D:get(i)
        %s
        return { same = address(self.labels) == self.address, label = self.labels[i], path = self.paths[i] }
      end]]
    local batch = loading.plain((loading.first(script:format(""), { batch_size = 2, limit = 2 })))
    assert.same({ same = { true, true }, label = { 4, 5 }, path = { "a", "b" } }, batch)
    assert.matches("^sample 3: .*:8: ", loading.failure(script:format("")))
    assert.matches("^sample 1: .*:7: .*read%-only", loading.failure(script:format("self.labels[1] = 0")))
    assert.matches("^sample 1: .*:7: .*read%-only", loading.failure(script:format("self.paths:append('c')")))
  end)

  it("is told which field cannot be sent", function()
    local cases = {
      ["self.steps = { 1, { run = print } }"] = "self.steps[2].run is a function",
      ["self.log = io.stdout"] = "self.log is a userdata",
      ["self.raw = require('ffi').new('int[1]')"] = "self.raw is a cdata",
      ["self.object = setmetatable({}, {})"] = "self.object is a table with a metatable",
      ["for _ = 1, 100 do self.deep = { self.deep } end"] = "is nested too deeply",
    }
    for statement, expected in pairs(cases) do
      assert.matches(expected, loading.failure(("%s function D:init() %s end"):format(INDEX, statement)), 1, true)
    end
  end)

  it("may inherit its methods", function()
    local script = [[local Base = { get = function(self, i) return { value = i * self.factor } end }
      setmetatable(D, { __index = Base })
      function D:init() self.factor = 3 end]]
    assert.same({ 3, 6 }, loading.first(script, { batch_size = 2 }).value:totable())
  end)
end)

describe("the default thread count", function()
  after_each(loading.clean_up)

  local function quota(tree)
    for path, text in pairs(tree) do
      files.write(loading.path(path), text)
    end
    return cpus.quota(loading.path(""))
  end

  it("follows the tightest cgroup v2 quota above the process", function()
    assert.equal(
      1.5,
      quota({
        ["proc/self/cgroup"] = "0::/jobs/mine/task\n",
        ["sys/fs/cgroup/jobs/cpu.max"] = "800000 100000\n",
        ["sys/fs/cgroup/jobs/mine/cpu.max"] = "150000 100000\n",
        ["sys/fs/cgroup/jobs/mine/task/cpu.max"] = "max 100000\n",
      })
    )
  end)

  it("follows a cgroup v1 quota, also when a container hides the group's path", function()
    assert.equal(
      0.5,
      quota({
        ["proc/self/cgroup"] = "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n",
        ["sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us"] = "50000\n",
        ["sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us"] = "100000\n",
      })
    )
    assert.equal(1, cpus.usable(loading.path("")))
  end)

  it("is unbounded without a quota", function()
    assert.equal(math.huge, quota({}))
    assert.equal(
      math.huge,
      quota({
        ["proc/self/cgroup"] = "4:cpu:/\n",
        ["sys/fs/cgroup/cpu/cpu.cfs_quota_us"] = "-1\n",
        ["sys/fs/cgroup/cpu/cpu.cfs_period_us"] = "100000\n",
      })
    )
  end)

  it("follows CPU affinity", function()
    local output = loading.program(
      INDEX,
      [[local ffi = require("ffi")
        ffi.cdef("int sched_getcpu(void); int sched_setaffinity(int, size_t, const uint8_t *);")
        local cpu, mask = ffi.C.sched_getcpu(), ffi.new("uint8_t[128]")
        mask[math.floor(cpu / 8)] = 2 ^ (cpu % 8)
        assert(ffi.C.sched_setaffinity(0, 128, mask) == 0)
        io.write(stoker.loader({ dataset = DATASET }):stats().threads)]]
    )
    assert.equal("1", output)
  end)
end)
