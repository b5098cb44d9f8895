-- Servers that fail, refuse, stall or change their objects.

local expect = require("spec.support.expect")
local files = require("spec.support.files")
local loading = require("spec.support.loading")
local now = require("stoker.internal.base.now")
local object_server = require("spec.support.object_server")
local pictures = require("spec.support.pictures")
local remote = require("spec.support.remote")
local stoker = require("stoker")

local set_environment = object_server.set_environment

local PHOTOS, LONG, BYTES = "s3://data/photos", "s3://data/long.txt", remote.bytes(1e6)
local READ_IN_PARTS = "s3://data/long.json"

object_server.describe("a server's faults", function()
  local root, server

  setup(function()
    root = remote.folder()
    files.write(root .. "/data/long.json", '{"images": [], "x": "' .. BYTES:rep(3) .. '"}')
    server = object_server.start(root)
  end)

  before_each(function()
    files.write(root .. "/data/long.txt", BYTES)
    server:set({ reset = true, log = true, faults = {}, page = 1000 })
    set_environment({ STOKER_REMOTE_RETRY_SECONDS = false, STOKER_REMOTE_STALL_SECONDS = false })
  end)

  after_each(loading.clean_up)

  teardown(function()
    server:stop()
  end)

  describe("that pass", function()
    local PASSING = {
      ["429"] = { status = 429 },
      ["500"] = { status = 500 },
      ["502"] = { status = 502 },
      ["503"] = { status = 503, code = "SlowDown" },
      ["a reset"] = { action = "reset" },
      ["a stall"] = { action = "stall" },
      ["a stall in the body"] = { action = "stall_body", match = ".jpg" },
      ["an answer that is not HTTP"] = { action = "garble" },
      ["a short body"] = { action = "cut" },
    }

    for name, fault in pairs(PASSING) do
      it("change no batch: " .. name, function()
        set_environment({ STOKER_REMOTE_STALL_SECONDS = 0.2 })
        fault.every, fault.times = 3, 4
        server:set({ faults = { fault }, page = 2 })
        local batches, stats = remote.photos(PHOTOS, { on_error = "skip" })
        assert(server:set({}).requests >= 12)
        assert.same(remote.photos(root .. "/data/photos"), batches)
        assert.same({}, stats.errors)
      end)
    end

    it("are waited out for longer each time", function()
      server:set({ faults = { { status = 503, times = 5 } } })
      assert(BYTES == stoker.files.read(LONG))
      local log = server:counts().log
      assert.equal(6, #log)
      for try = 1, 5 do
        assert(log[try + 1].time - log[try].time >= 0.025 * 2 ^ (try - 1))
      end
    end)

    it("are waited out for as long as Retry-After asks", function()
      server:set({ faults = { { status = 429, times = 1, headers = { ["Retry-After"] = 1 } } } })
      assert(BYTES == stoker.files.read(LONG))
      local log = server:counts().log
      assert(log[2].time - log[1].time >= 1)
    end)

    it("cost no byte twice", function()
      server:set({ faults = { { action = "cut", times = 3 } } })
      assert(BYTES == stoker.files.read(LONG))
      assert.equal(#BYTES, server:counts().bytes)
    end)

    it("include a short body from a server that ignores Range", function()
      server:set({ faults = { { action = "cut", times = 1 }, { action = "ignore_range" } } })
      assert(BYTES == stoker.files.read(LONG))
    end)
  end)

  describe("that are bad data", function()
    it("are a 404, which is not tried again", function()
      local fault = expect.bad_data(stoker.image.load, "s3://data/absent.jpg")
      assert.same({ "s3://data/absent.jpg", "not found (HTTP 404 NoSuchKey)" }, { fault.file, fault.cause })
      assert.equal(1, server:counts().requests)
      local loader = remote.lengths({ LONG, "s3://data/absent", LONG }, { on_error = "skip" })
      assert.equal(2, #loading.epoch(loader))
      assert.equal(2, loader:stats().errors[1].index)
    end)

    it("are an object over max_file_bytes, with or without a length", function()
      local previous = stoker.limits.set({ max_file_bytes = 1000 })
      finally(function()
        stoker.limits.set(previous)
      end)
      for _, faults in ipairs({ {}, { { action = "chunked" } } }) do
        server:set({ faults = faults })
        assert.matches("max_file_bytes", expect.bad_data(stoker.files.read, LONG).cause)
      end
    end)
  end)

  describe("that last", function()
    local LASTING = {
      ["the server is failing (HTTP 503 SlowDown); gave up after"] = { status = 503, code = "SlowDown" },
      ["too many requests (HTTP 429"] = { status = 429 },
      ["access is denied (HTTP 403 AccessDenied)"] = { status = 403, code = "AccessDenied" },
      ["access is denied (HTTP 401"] = { status = 401 },
      ["(HTTP 400 ExpiredToken)"] = { status = 400, code = "ExpiredToken" },
      ["(HTTP 404 NoSuchBucket)"] = { status = 404, code = "NoSuchBucket" },
      ["the server sent no object (HTTP 204)"] = { status = 204 },
      ["reset by peer"] = { action = "reset" },
      ["the server stalled"] = { action = "stall" },
      ["redirects more than 10 times"] = { redirect = "" },
    }

    before_each(function()
      set_environment({ STOKER_REMOTE_RETRY_SECONDS = 0.05, STOKER_REMOTE_STALL_SECONDS = 0.2 })
    end)

    for cause, fault in pairs(LASTING) do
      it("are never passed over: " .. cause, function()
        fault.match = "cat/a.jpg"
        server:set({ faults = { fault } })
        set_environment({ STOKER_REMOTE_STALL_SECONDS = fault.action == "stall" and 0.2 or false })
        for _, on_error in ipairs({ "skip", "substitute" }) do
          local message = expect.error(cause, remote.photos, PHOTOS, { on_error = on_error })
          assert.matches("^sample %d+: .*s3://data/photos/train/cat/a%.jpg: ", message)
        end
      end)
    end

    it("include a server that has gone", function()
      local gone = object_server.start(root)
      gone:stop()
      object_server.isolate(server.url)
      set_environment({ STOKER_REMOTE_RETRY_SECONDS = 0.05 })
      local loader = remote.lengths({ gone.url .. "/data/long.txt" }, { on_error = "skip" })
      assert.matches("connect", expect.error("gave up after", loading.epoch, loader))
    end)

    it("leave a loader usable when they end", function()
      local loader = remote.lengths({ LONG }, { threads = 0 })
      server:set({ faults = { { status = 503 } } })
      expect.error("HTTP 503", loading.epoch, loader)
      server:set({ faults = {} })
      assert.same({ { length = { #BYTES } } }, (loading.epoch(loader)))
    end)

    it("do not pass for a missing label, a bad label, or a shorter folder", function()
      local yolo = { root = "s3://data/scenes", format = "yolo", annotations = "images", classes = 3 }
      local voc = { root = "s3://data/voc", format = "voc", bad_labels = "skip" }
      yolo.bad_labels = "skip"
      for _, status in ipairs({ 403, 503 }) do
        local matches = { "labels/2.txt", "2.xml", "prefix=photos%2Ftrain%2Fdog" }
        for i, match in ipairs(matches) do
          matches[i] = { status = status, match = match }
        end
        server:set({ faults = matches })
        remote.outage("HTTP " .. status, remote.epoch, "detection", yolo)
        remote.outage("HTTP " .. status, remote.epoch, "detection", voc)
        remote.outage("HTTP " .. status, remote.photos, PHOTOS)
        remote.outage("HTTP " .. status, stoker.files.exists, "s3://data/scenes/labels/2.txt")
      end
    end)

    it("do not pass for the end of a list or for broken JSON", function()
      server:set({ faults = { { status = 503, after = 1 } } })
      remote.outage("HTTP 503", stoker.annotations.coco, READ_IN_PARTS)
      server:set({ faults = { { action = "cut", times = 1 }, { status = 503 } } })
      remote.outage("HTTP 503", stoker.lists.paths, LONG)
    end)

    it("do not pass for a damaged video", function()
      if pictures.missing_package("video") then
        return pending("needs FFmpeg")
      end
      files.write(
        root .. "/data/clip.y4m",
        "YUV4MPEG2 W256 H256 F25:1 Cmono\n" .. ("FRAME\n" .. BYTES:sub(1, 65536)):rep(9)
      )
      assert.equal(9, stoker.video.open("s3://data/clip.y4m"):count())
      server:set({ faults = { { status = 503, after = 2 } } })
      remote.outage("HTTP 503", function()
        stoker.video.open("s3://data/clip.y4m"):frame(9)
      end)
    end)

    it("are sat through once for a member of a zip archive, and then forgotten", function()
      set_environment({ STOKER_REMOTE_RETRY_SECONDS = 0 })
      server:set({ faults = { { status = 503, times = 2 } } })
      remote.outage("HTTP 503", stoker.files.read, "s3://data/absent.zip/a")
      assert.equal(2, server:counts().requests) -- HEAD, and then GET for the cause.
      expect.bad_data(stoker.files.read, "s3://data/absent.zip/a")
    end)

    it("do not pass for a picture without a size", function()
      server:set({ faults = { { status = 403, match = "cat/a.jpg" } } })
      local settings =
        { dataset = "imagefolder", options = { root = PHOTOS }, group_by_aspect = true, on_error = "skip" }
      expect.error("HTTP 403", stoker.loader, settings)
    end)

    it("include an answer that is no listing", function()
      server:set({ faults = { { status = 200, match = "list-type" } } })
      remote.outage("not an S3 listing", stoker.folders.scan, PHOTOS)
    end)
  end)

  describe("in an object that changes", function()
    local function change(path)
      files.write(root .. "/data/" .. path, files.read(root .. "/data/" .. path))
      files.shell_in(root, "touch -d yesterday data/" .. path)
    end

    it("raise in a later epoch, by the ETag or else by the date", function()
      for _, headers in ipairs({ { Server = "spec" }, { ETag = false } }) do
        files.write(root .. "/data/long.txt", BYTES)
        server:set({ faults = { { headers = headers } } })
        local loader = remote.lengths({ LONG }, { on_error = "skip", threads = 0 })
        loading.epoch(loader)
        change("long.txt")
        expect.error(LONG .. ": the object has changed", loading.epoch, loader)
        assert.equal(1, #loading.epoch(remote.lengths({ LONG })))
      end
    end)

    it("raise if it was only listed before", function()
      local loader =
        stoker.loader({ dataset = "imagefolder", options = { root = PHOTOS }, on_error = "skip", threads = 0 })
      change("photos/train/cat/a.jpg")
      expect.error("cat/a.jpg: the object has changed", loading.epoch, loader)
      loader:close()
    end)

    it("raise between the parts of one read", function()
      local other = { after = 0, headers = { ETag = '"other"' } }
      server:set({ faults = { { action = "cut", times = 1 }, other } })
      remote.outage("the object has changed", stoker.files.read, LONG)
      other.after = 1
      server:set({ faults = { other } })
      remote.outage("the object has changed", stoker.annotations.coco, READ_IN_PARTS)
    end)
  end)

  describe("with Range", function()
    it("do not matter for whole files", function()
      server:set({ faults = { { action = "ignore_range" } } })
      assert.same(remote.photos(root .. "/data/photos"), (remote.photos(PHOTOS)))
    end)

    it("raise when a part is needed", function()
      files.shell_in(".", ("cp -R spec/releases/0.1.0/stored/shards %s"):format(files.quote(root .. "/data")))
      local options = { root = "s3://data/shards/train-000001.tar", size = 10 }
      local loader = stoker.loader({ dataset = "shards", options = options, on_error = "skip", threads = 0 })
      server:set({ faults = { { action = "ignore_range" } } })
      expect.error("the server ignores Range", loading.epoch, loader)
      loader:close()
    end)

    it("raise when the wrong part is sent", function()
      server:set({ faults = { { headers = { ["Content-Range"] = "bytes 8-65543/1000000" } } } })
      remote.outage("wrong Content-Range", stoker.annotations.coco, READ_IN_PARTS)
    end)
  end)

  -- Each wait would last for a minute or more.
  describe("do not delay", function()
    local WAITS = {
      ["a stall"] = { action = "stall" },
      ["a pause before another try"] = { status = 503, headers = { ["Retry-After"] = 100 } },
    }

    before_each(function()
      set_environment({ STOKER_REMOTE_RETRY_SECONDS = 100, STOKER_REMOTE_STALL_SECONDS = 100 })
    end)

    for name, fault in pairs(WAITS) do
      it("close, or the end of its threads, in " .. name .. " #unsanitized", function()
        server:set({ faults = { fault } })
        local threads, loader = loading.status("Threads"), remote.lengths({ LONG, LONG .. "2" })
        loader:run()
        repeat
          assert.is_false(loader:_next(0.05))
        until server:set({}).requests >= 2
        local start = now()
        loader:close()
        repeat
          assert(now() - start < 5)
        until loading.status("Threads") <= threads
      end)

      it("Ctrl-C in " .. name .. " #unsanitized", function()
        local programs = {
          'stoker.files.read("s3://data/long.txt")',
          'stoker.loader({ dataset = "imagefolder", options = { root = "s3://data/photos" } })',
          'stoker.tar.open("s3://data/long.tar", { manifest = false })',
          'stoker.tar.open("s3://data/long.tar")',
          'stoker.files.read("s3://data/long.zip/a")',
          'stoker.annotations.voc("s3://data/voc", { split = "train" })',
          'stoker.loader({ dataset = DATASET, options = { paths = { "s3://data/long.txt" } }, threads = 0 }):run()()',
          'stoker.loader({ dataset = DATASET, options = { paths = { "s3://data/long.txt" } }, threads = 2 }):run()()',
        }
        local interrupt = [[local ffi = require("ffi") ffi.cdef("int getpid(void);")
          os.execute("(sleep 0.4; kill -INT " .. ffi.C.getpid() .. ") &") ]]
        for _, program in ipairs(programs) do
          fault.match = program:find("voc") and ".xml" or ""
          server:set({ faults = { fault } })
          local output, code = loading.program(remote.LENGTHS, interrupt .. program, { timeout = 10 })
          assert.matches("interrupted", output, nil, true, program)
          assert.equal(1, code)
        end
      end)
    end
  end)

  it("include settings that are no numbers", function()
    for _, text in ipairs({ "soon", "-1", "1,5", "1e9" }) do
      set_environment({ STOKER_REMOTE_RETRY_SECONDS = text })
      remote.outage("STOKER_REMOTE_RETRY_SECONDS must be a number of seconds", stoker.files.read, LONG)
    end
  end)
end)
