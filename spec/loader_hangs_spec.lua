-- Whatever could hang or leave a thread behind runs in a process of its own.

local loading = require("spec.support.loading")

local SPIN = "local x = 0 while true do x = x + 1 end"
local SPINS_AT_3 = "function D:get(i) if i == 3 then " .. SPIN .. " end return { index = i } end"
local SLOW = loading.SLEEP
  .. "function D:size() return 1000 end function D:get(i) sleep(0.002)"
  .. " return { x = stoker.tensor.zeros('uint8', 99999) } end"

local function run(script, program)
  return loading.program(script, program, { timeout = 30 })
end

describe("a loader never hangs:", function()
  after_each(loading.clean_up)

  for _, hook in ipairs({ "will_read", "finish", "get", "sampler" }) do
    it("closing the loader from " .. hook .. " is an error, and no crash", function()
      local script = [[
        local function may_close(name)
          local wish = package.loaded.wish
          if wish and wish.hook == name then wish.loader:close() end
        end
        function D:will_read() may_close("will_read") end
        function D:finish(batch) may_close("finish") return batch end
        function D:get(i) may_close("get") return { i = i } end]]
      local program = [[
        local hook, wish = %q, {}
        package.loaded.wish = wish
        local function sampler()
          if wish.hook == "sampler" then wish.loader:close() end
          return { 1, 2, 3, 4 }
        end
        wish.loader = stoker.loader({ dataset = DATASET, threads = hook == "get" and 0 or 1, sampler = sampler })
        wish.hook = hook
        print(pcall(function() for _ = 1, 3 do for _ in wish.loader:run() do end end end))]]
      local output, code = loading.program(script, program:format(hook), { env = { MALLOC_PERTURB_ = "165" } })
      assert.equal(0, code, output)
      assert.matches("^false.*loader: .*close", output)
    end)
  end

  it("a timeout names the stuck sample, and close returns", function()
    local output, code = run(
      SPINS_AT_3,
      [[local loader = stoker.loader({ dataset = DATASET, threads = 2, timeout = 0.3, on_error = "skip", split = "" })
        print(pcall(function() for n in loader:run() do print(n) end end))
        loader:close()
        print("closed")]]
    )
    assert.matches("^1\n2\nfalse\tsample 3: .*%.lua:1: timeout: still running after 0.3 seconds\nclosed\n$", output)
    assert.equal(0, code)
  end)

  it("a timeout also fires when every worker is stuck in an abandoned run", function()
    local output = run(
      SPINS_AT_3,
      [[local loader = stoker.loader({ dataset = DATASET, threads = 1, timeout = 0.2, shuffle = false })
        for _ = 1, 2 do print(pcall(function() for _ in loader:run() do end end)) end]]
    )
    assert.matches("^false\tsample 3: [^\n]*timeout.*\nfalse\tsample 3: [^\n]*timeout", output)
  end)

  it("a timeout is for one sample, not for a batch", function()
    assert.equal(400, loading.first(SLOW, { batch_size = 400, threads = 1, timeout = 0.6 }).x:size(1))
  end)

  for where, script in pairs({
    ["a sample"] = "function D:get(i) if i == 1 then suspend(1.5) end return { i } end",
    ["a worker's start"] = "function D:preprocess() suspend(3.5) end function D:get(i) return { i } end",
  }) do
    it("a timeout leaves out the time for which the job is suspended during " .. where .. " #unsanitized", function()
      local suspend = [[local function suspend(seconds)
        os.execute(("kill -STOP $PPID; sleep %g; kill -CONT $PPID; sleep 0.15"):format(seconds))
      end ]]
      local output = run(
        suspend .. script,
        "for n in stoker.loader({ dataset = DATASET, threads = 1, timeout = 1, limit = 2 }):run() do print(n) end"
      )
      assert.equal("1\n2\n", output)
    end)
  end

  it("a timeout covers a worker that never starts", function()
    local output = run(
      SPINS_AT_3 .. " function D:preprocess() " .. SPIN .. " end",
      "print(pcall(stoker.loader, { dataset = DATASET, threads = 1, timeout = 0.01 }))"
    )
    assert.matches("timeout: a worker is stuck", output)
  end)

  for _, threads in ipairs({ 0, 2 }) do
    it(("one Ctrl-C ends a program whose script spins, on %d threads"):format(threads), function()
      local output, code = run(
        [[local ffi = require("ffi")
          ffi.cdef("int getpid(void); int kill(int, int);")
          function D:size() return 5000 end
          function D:get(i)
            for step = 1, i > 4000 and math.huge or 0 do
              if i == 4001 and step == 1e6 then ffi.C.kill(ffi.C.getpid(), 2) end
            end
            return { index = i }
          end]],
        ("for _ in stoker.loader({ dataset = DATASET, threads = %d, batch_size = 4, split = '' }):run() do end"):format(
          threads
        )
      )
      assert.matches("interrupted", output)
      assert.equal(1, code)
    end)
  end

  -- ThreadSanitizer holds a signal back until the thread calls the C library, which these never do.
  for _, method in ipairs({ "init", "finish" }) do
    it("one Ctrl-C ends a program that spins in " .. method .. " #unsanitized", function()
      local script = [[local ffi = require("ffi")
        ffi.cdef("int getpid(void); int kill(int, int);")
        function D:get(i) return { index = i } end
        function D:%s()
          os.execute("(sleep 0.2; kill -INT " .. ffi.C.getpid() .. ") &")
          local steps = 0
          while true do steps = steps + 1 end
        end]]
      local KILLED_BY_SIGINT = 130
      assert.same(
        { "", KILLED_BY_SIGINT },
        { run(script:format(method), "stoker.loader({ dataset = DATASET }):run()()") }
      )
    end)
  end

  it("a program that catches Ctrl-C from init lives on", function()
    local script = loading.SLEEP
      .. [[ffi.cdef("int raise(int);")
        function D:get() return {} end
        function D:init() ffi.C.raise(2) for _ = 1, 10 do sleep(0.001) end end]]
    local program = loading.SLEEP
      .. 'io.write(select(2, pcall(stoker.loader, { dataset = DATASET })):match("interrupted")) sleep(0.8)'
    assert.same({ "interrupted", 0 }, { run(script, program) })
  end)

  it("a program may end, in any way, with work in flight", function()
    for _, ending in ipairs({ "", "os.exit(0)", "os.exit(0, true)" }) do
      local program = "local loader = stoker.loader({ dataset = DATASET, threads = 3, batch_size = 8 }) loader:run()() "
      assert.same({ "", 0 }, { run(SLOW, program .. ending) })
    end
  end)

  it("a dropped loader's threads end, and so does an abandoned worker that wakes up", function()
    local output = run(
      loading.SLEEP
        .. "function D:size() return 3000 end function D:get(i) if i == 2500 then sleep(0.6) end return { i } end",
      loading.SLEEP
        .. [[local status = require("spec.support.loading").status
        local function use(batches)
          for n in stoker.loader({ dataset = DATASET, threads = 3, shuffle = false }):run() do
            if n == batches then break end
          end
        end
        stoker.loader({ dataset = DATASET, threads = 1 }):close() -- A sanitizer starts a thread of its own now.
        sleep(0.05)
        local before = status("Threads")
        use(2000)
        use(2499)
        collectgarbage()
        repeat sleep(0.01) until status("Threads") <= before
        io.write("gone")]]
    )
    assert.equal("gone", output)
  end)

  it("idle workers use no CPU #unsanitized", function()
    local output = run(
      "function D:get(i) return { i } end",
      loading.SLEEP
        .. [[local loader = stoker.loader({ dataset = DATASET, threads = 4 })
        loader:run()()
        local before = os.clock()
        sleep(0.3)
        io.write(os.clock() - before)]]
    )
    assert.is_true(tonumber(output) < 0.05, output)
  end)

  it("a forked child gets an error, and the parent goes on", function()
    local output, code = run(
      SLOW,
      [[local ffi = require("ffi")
        ffi.cdef("int fork(void); int wait(int *); void _exit(int);")
        local loader = stoker.loader({ dataset = DATASET, threads = 2, limit = 20 })
        local iterator = loader:run()
        iterator()
        if ffi.C.fork() == 0 then
          print(select(2, pcall(iterator)))
          print(select(2, pcall(loader.run, loader)))
          loader:close()
          io.stdout:flush()
          ffi.C._exit(0)
        end
        ffi.C.wait(nil)
        local count = 1
        for _ in iterator do count = count + 1 end
        print(count)]]
    )
    assert.matches("^[^\n]*forked[^\n]*\n[^\n]*forked[^\n]*\n20\n$", output)
    assert.equal(0, code)
  end)
end)
