-- Marks make later crops of a JPEG quicker, and must never change one.

local files = require("spec.support.files")
local loading = require("spec.support.loading")
local stoker = require("stoker")

-- Without SIMD, libjpeg-turbo decodes everything and needs no marks.
local function need_region_decoder()
  if os.getenv("STOKER_NO_SIMD") or select(2, files.shell("grep -qw avx2 /proc/cpuinfo")) ~= 0 then
    getfenv(2).pending("this processor has no region decoder")
  end
end

local function epochs(settings, count)
  local loader, batches = stoker.loader(settings), {}
  for _ = 1, count do
    for _, batch in loader:run() do
      batches[#batches + 1] = batch.input:bytes()
    end
  end
  local stats = loader:stats()
  loader:close()
  return table.concat(batches), stats
end

describe("marks", function()
  local photos

  local function training(settings)
    settings.dataset, settings.batch_size = "imagefolder", 4
    settings.options = { root = photos, size = 16 }
    return settings
  end

  setup(function()
    photos = stoker.synthetic.imagefolder(files.temporary_folder(), { train = 12, val = 1, size = 320 })
  end)
  after_each(loading.clean_up)

  it("change no batch, under any budget and on any number of threads", function()
    need_region_decoder()
    local expected, stats = epochs(training({ marks_bytes = 0, threads = 0 }), 4)
    assert.is_nil(stats.marks)
    for _, settings in ipairs({ { threads = 0 }, { threads = 4 }, { threads = 2, marks_bytes = 1500 } }) do
      local found, marked = epochs(training(settings), 4)
      assert.is_true(expected == found and marked.marks.hits > 0)
    end
  end)

  it("are counted, shared by the workers, and kept within their budget", function()
    need_region_decoder()
    local script = [[function D:get(i) return { input = stoker.image.load(%q):crop(40, 40, 8, 8) } end]]
    local path = loading.path("a.jpg")
    stoker.synthetic.texture(100, 160, 1):save(path, { quality = 100 })
    -- Ten rows of units, at 16 bytes each, and 48 for the file.
    for budget, expected in pairs({ [2 ^ 30] = { 208, 1 }, [216] = { 208, 1 }, [215] = { 0, 0 } }) do
      local loader = loading.loader(script:format(path), { threads = 3, iterations = 10, marks_bytes = budget })
      loading.epoch(loader)
      local marks = loader:stats().marks
      assert.same(expected, { marks.bytes, marks.files })
      assert.equal(10, marks.hits + marks.misses)
      assert.is_true(marks.files == 0 and marks.hits == 0 or marks.hits >= 7)
    end
  end)

  it("are not kept for a picture that is decoded whole", function()
    local path = loading.path("a.jpg")
    stoker.synthetic.texture(100, 160, 1):save(path, { quality = 100 })
    local loader = loading.loader(("function D:get() return { input = stoker.image.load(%q) } end"):format(path))
    loading.epoch(loader)
    assert.same({ bytes = 0, files = 0, hits = 0, misses = 0 }, loader:stats().marks)
  end)

  it("are kept for bytes in memory only if they have a name", function()
    need_region_decoder()
    local script = [[function D:get(i)
      local bytes = stoker.synthetic.texture(100, 160, i):encode("jpeg", { quality = 100 })
      return { input = stoker.image.decode(bytes, { name = i <= 3 and "made" or nil }):crop(40, 40, 8, 8) }
    end]]
    local loader = loading.loader(script)
    loading.epoch(loader)
    assert.equal(3, loader:stats().marks.files)
  end)

  it("serve the members of shards", function()
    need_region_decoder()
    local shards = loading.path("shards")
    files.shell_in(photos, ("mkdir %s && cd train && tar cf %s/a.tar --sort=name *"):format(shards, shards))
    local settings = { dataset = "shards", split = "val", threads = 0 }
    settings.options = { root = shards .. "/a.tar", label = false, size = 16 }
    local marked, stats = epochs(settings, 2)
    assert.same({ 12, 12, 12 }, { stats.marks.files, stats.marks.misses, stats.marks.hits })
    settings.marks_bytes = 0
    assert.is_true(marked == epochs(settings, 2))
  end)

  it("are not used for a file that has changed, though its name, size and date have not", function()
    need_region_decoder()
    local path, size = loading.path("a.jpg"), 2 ^ 16
    local script = "function D:get() return { input = stoker.image.load(%q):crop(120, 130, 30, 20) } end"
    local loader = loading.loader(script:format(path), { threads = 0 })
    for seed = 1, 3 do
      local bytes = stoker.synthetic.texture(160, 160, seed):encode("jpeg")
      files.write(path, bytes .. ("\0"):rep(size - #bytes))
      files.shell_in(".", "touch -d 2020-01-01 " .. path)
      local expected = stoker.image.decode(bytes):tensor():narrow(2, 131, 20):narrow(3, 121, 30)
      for _, batch in loader:run() do
        assert.same(expected:totable(), batch.input:totable()[1])
      end
    end
    assert.same({ 3, 27 }, { loader:stats().marks.files, loader:stats().marks.hits })
  end)
end)

describe("the region decoder", function()
  after_each(loading.clean_up)

  it("gives libjpeg-turbo's crops of photographs and of the public test files", function()
    local listing = "find -L %s %s -iname '*.jp*g' ! -name 'monkey12*' | sort | awk '!/photos/ || NR %% 5 == 0'"
    local list = loading.path("list.txt")
    files.write(list, files.shell_in(".", listing:format(files.shared("data/photos"), files.shared("data/files/jpeg"))))
    local script = [[
      function D:init() self.paths = stoker.lists.paths(%q) end
      function D:size() return #self.paths end
      function D:get(i) return { input = stoker.image.load(self.paths[i]) } end
      function D:preprocess() return stoker.transforms.RandomResizedCrop(48) end]]
    local program = [[
      local loader, output = stoker.loader({ dataset = DATASET, threads = 2 }), io.open(%q, "wb")
      for _ = 1, 3 do
        for _, batch in loader:run() do output:write(batch.input:bytes()) end
      end
      output:close()
      io.write(loader:stats().marks.hits)]]
    local function run(name, env)
      local hits, code = loading.program(script:format(list), program:format(loading.path(name)), { env = env })
      assert.equal(0, code, hits)
      return files.read(loading.path(name)), tonumber(hits)
    end
    need_region_decoder()
    local expected, no_hits = run("libjpeg", { STOKER_NO_SIMD = "1" })
    local found, hits = run("ours", {})
    assert.is_true(no_hits == 0 and hits > 80)
    assert.is_true(#expected > 3 * 70 * 3 * 48 * 48 and expected == found)
  end)
end)
