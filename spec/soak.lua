-- Checks that memory, threads and descriptors stay flat over many loaders and many samples.
-- Usage: luajit spec/soak.lua LOADERS SAMPLES

local files = require("spec.support.files")
local loading = require("spec.support.loading")
local stoker = require("stoker")

local FILE_COUNT, BAD_EVERY = 600, 100
local ALLOWED_GROWTH_MB = 16
local MOST_DESCRIPTORS = 64

local SCRIPT = [[
  local T = stoker.transforms
  function D:init(options) self.root, self.count = options.root, options.count end
  function D:size() return self.count end
  function D:get(i) return { input = stoker.image.load(self.root .. i), target = i, name = "sample " .. i } end
  function D:preprocess() return T.Compose({ T.RandomResizedCrop(16), T.RandomHorizontalFlip(), T.ToTensor() }) end]]

---Writes small pictures, of which one in a hundred is broken in one of several ways.
local function make_dataset()
  local picture = stoker.image.new(24, 24, { 128, 128, 128 }):noise("uniform", 100, 1)
  local jpeg, png = picture:encode("jpeg"), picture:encode("png")
  local broken = { "", jpeg:sub(1, -100), png:sub(1, 200), png:sub(1, 60) .. ("x"):rep(40) .. png:sub(101), "text" }
  for i = 1, FILE_COUNT do
    local bytes = i % 2 == 0 and jpeg or png
    if i % BAD_EVERY == 0 then
      bytes = broken[i / BAD_EVERY] -- The last is missing.
    end
    if bytes then
      files.write(loading.path(i), bytes)
    end
  end
  return loading.script(SCRIPT), { root = loading.path(""), count = FILE_COUNT }
end

local function open_descriptors()
  local count = 0
  for descriptor = 0, MOST_DESCRIPTORS - 1 do
    count = count + (stoker.files.exists("/proc/self/fd/" .. descriptor) and 1 or 0)
  end
  return count
end

---What the process holds, apart from garbage.
local function measure()
  collectgarbage()
  collectgarbage()
  return { megabytes = loading.status("VmRSS") / 1024, threads = loading.status("Threads"), files = open_descriptors() }
end

local failures = 0

local function compare(title, before, after, spare_files)
  local flat = after.megabytes - before.megabytes <= ALLOWED_GROWTH_MB
    and after.threads <= before.threads
    and after.files <= before.files + spare_files
  failures = failures + (flat and 0 or 1)
  print(
    ("%s: %s; %.1f -> %.1f MB, %d -> %d threads, %d -> %d descriptors"):format(
      title,
      flat and "flat" or "GREW",
      before.megabytes,
      after.megabytes,
      before.threads,
      after.threads,
      before.files,
      after.files
    )
  )
end

local function drain(loader)
  for _ in loader:run() do -- luacheck: ignore 542
  end
end

-- The ways in which a loader's life can go. Each is followed by close, or by nothing.
local FATES = {
  function() end,
  function(loader)
    loader:run()
  end,
  function(loader)
    loader:run()()
    loader:run()()
  end,
  drain,
  function(loader)
    assert(not pcall(drain, loader), "a broken file did not raise")
  end,
}

local function churn_loaders(count, dataset, options)
  local before
  for n = 1, count do
    local fate = FATES[n % #FATES + 1]
    local loader = stoker.loader({
      dataset = dataset,
      options = options,
      limit = BAD_EVERY,
      batch_size = 16,
      threads = n % 4,
      cache_bytes = n % 7 == 0 and 2 ^ 20 or 0,
      on_error = fate == FATES[#FATES] and "raise" or "skip",
    })
    fate(loader)
    if n % 3 == 0 then
      loader:close()
    end
    assert(loading.status("Threads") < 32, "dropped loaders' threads are piling up")
    loader = nil -- luacheck: ignore 311
    before = n == math.ceil(count / 5) and measure() or before
  end
  return before
end

local function stream_samples(count, dataset, options)
  local batch_size, threads = 100, 4
  local iterations = math.ceil(count / batch_size)
  local loader = stoker.loader({
    dataset = dataset,
    options = options,
    batch_size = batch_size,
    iterations = iterations,
    threads = threads,
    on_error = "substitute",
  })
  local before, after
  for n, batch in loader:run() do
    assert(batch.input:size(1) == batch_size)
    if n % 2 == 0 then
      stoker.release(batch)
    end
    before = n == math.ceil(iterations / 5) and measure() or before
    after = n == iterations and measure() or nil
  end
  local stats = loader:stats()
  loader:close()
  assert(#stats.errors == FILE_COUNT / BAD_EVERY, "some broken files were not reported")
  compare(("%d samples"):format(stats.samples), before, after, threads) -- Each worker may have a file open.
end

local loaders, samples = assert(tonumber(arg[1])), assert(tonumber(arg[2]))
local dataset, options = make_dataset()
local before = churn_loaders(loaders, dataset, options)
compare(("%d loaders"):format(loaders), before, measure(), 0)
stream_samples(samples, dataset, options)
loading.clean_up()
os.exit(failures == 0 and 0 or 1)
