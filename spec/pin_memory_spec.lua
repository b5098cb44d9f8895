-- Against a stand-in for the CUDA driver (spec/support/cuda_driver.c), in a new process each time.

local files = require("spec.support.files")

local DRIVER_FOLDER = package.searchpath("stoker.runtime", package.cpath):match("^(.*)/lib/stoker/") .. "/spec/cuda"

local PRELUDE = [[
  local ffi, stoker = require("ffi"), require("stoker")
  ffi.cdef([=[
    struct { int faults, events, registrations, locked, waits; } mock_counts;
    int mock_is_locked(const void *memory, size_t size);
    int mock_is_active(int device);
    void mock_copy_later(int device, void *target, const void *source, size_t size);
    void mock_finish_copies(int device);
    void mock_set_capturing(bool capturing);
    int usleep(unsigned microseconds);
    int fork(void);
    int wait(int *status);
    int mincore(void *memory, size_t size, char *resident);
    void _exit(int status);
  ]=])
  local cuda = ffi.load(os.getenv("DRIVER_FOLDER") .. "/libcuda.so.1")
  local function open(multiscale)
    return stoker.loader({
      dataset = "spec/fixtures/numbered.lua", options = { count = 400, width = 20000 },
      batch_size = 2, threads = 2, pin_memory = true, multiscale = multiscale,
    })
  end
]]

local function run(source, env)
  env = env or {}
  env.DRIVER_FOLDER, env.LD_LIBRARY_PATH = DRIVER_FOLDER, DRIVER_FOLDER
  local output, code = files.run(PRELUDE .. source .. "\nassert(cuda.mock_counts.faults == 0)", { env = env })
  assert.equal(0, code, output)
  return output
end

-- Every batch is released at once, while its copy has yet to read it.
local UPLOAD = [[
  local loader, uploaded, expected = open(), ffi.new("float[201]"), {}
  for n, batch, info in loader:run() do
    cuda.mock_copy_later(n % 2, uploaded + n, batch.input:data(), 4)
    expected[n] = info.indices[1]
    stoker.release(batch)
  end
  assert(cuda.mock_counts.locked < 40, "memory grew while the devices were busy")
  loader:close()
  for n, index in ipairs(expected) do
    assert(uploaded[n] == index, "a batch was overwritten before it was copied")
  end
]]

describe("pin_memory", function()
  it("locks every tensor, reuses the memory without waiting, and unlocks it on closing", function()
    run([[
      local loader = open()
      for _, batch, info in loader:run() do
        assert(cuda.mock_is_locked(batch.input:data(), 2 * 20000 * 4) == 1)
        assert(cuda.mock_is_locked(batch.target:data(), 2 * 8) == 1)
        assert(batch.input:data()[39999] == info.indices[2])
        stoker.release(batch)
      end
      assert(cuda.mock_counts.registrations < 40 and cuda.mock_counts.waits == 0)
      loader:close()
      assert(cuda.mock_counts.locked == 0)
    ]])
  end)

  it("leaves a released batch alone until the copies from it are done, on any device", function()
    run(UPLOAD)
  end)

  it("does so too where the driver cannot fence a whole device", function()
    run(UPLOAD, { MOCK_CUDA = "no fences" })
  end)

  it("stays bounded under changing sizes", function()
    run([[
      local sizes = {}
      for i = 1, 100 do sizes[i] = 10000 + 700 * i end
      for _, batch in open({ sizes = sizes, step = 1 }):run() do stoker.release(batch) end
      assert(cuda.mock_counts.locked < 60)
    ]])
  end)

  it("calls the driver only while the consumer is inside the loader", function()
    for _, mode in ipairs({ "", "no fences" }) do
      local program = [[
        local loader = open({ sizes = { 10000, 30000, 90000 }, step = 3 })
        for n, batch in loader:run() do
          cuda.mock_set_capturing(true)
          assert(cuda.mock_is_locked(batch.input:data(), batch.input:count() * 4) == 1)
          stoker.release(batch)
          ffi.C.usleep(n < 40 and 2000 or 0)
          cuda.mock_set_capturing(false)
        end
        loader:close()
        assert(cuda.mock_counts.locked == 0)
      ]]
      run(program, { MOCK_CUDA = mode })
    end
  end)

  it("keeps locked pages out of a forked child, which goes on with ordinary memory #unsanitized", function()
    local output = run([[
      local function in_child(body)
        local status = ffi.new("int[1]")
        if ffi.C.fork() == 0 then ffi.C._exit(body() and 0 or 1) end
        return ffi.C.wait(status) > 0 and status[0] == 0
      end
      local loader = open()
      local _, batch = loader:run()()
      local memory = batch.input:data()
      local function is_mapped() return ffi.C.mincore(memory, 1, ffi.new("char[1]")) == 0 end
      assert(is_mapped() and not in_child(is_mapped))
      assert(in_child(function() return open():run()() == 1 end))
      local other = stoker.loader({ dataset = "spec/fixtures/numbered.lua" }) -- It keeps the pool from emptying.
      stoker.release(batch)
      loader:close()
      assert(in_child(is_mapped), "the pool got the pages back with their mark")
      other:close()
    ]])
    assert.matches("pin_memory is ignored: the CUDA driver was started before this process forked", output)
  end)

  it("starts only the device in use, or else that of the local rank", function()
    local report = "open() io.write(cuda.mock_is_active(0), cuda.mock_is_active(1))"
    assert.equal("01", run(report, { LOCAL_RANK = 3 }))
    assert.equal("01", run("cuda.mock_copy_later(1, nil, nil, 0) " .. report, { LOCAL_RANK = 0 }))
  end)

  it("warns once and goes on without a device", function()
    local output = run("for _ = 1, 2 do assert(open():run()() == 1) end", { MOCK_CUDA = "no device" })
    assert.equal("stoker: pin_memory is ignored: cannot start the CUDA driver (CUDA error 100)\n", output)
  end)

  it("raises when pages cannot be locked", function()
    assert.matches("cannot page%-lock a batch", run("print(pcall(open():run()))", { MOCK_CUDA = "no memory" }))
  end)
end)
