local archives = require("spec.support.archives")
local files = require("spec.support.files")
local loading = require("spec.support.loading")
local stoker = require("stoker")

local CHANGED = "cannot resume, since the dataset has changed"

describe("a saved state", function()
  after_each(loading.clean_up)

  local function picture(path, width)
    files.write(path, "")
    stoker.image.new(width or 8, 6, 0):save(path)
  end

  local function photographs(root)
    for i = 1, 8 do
      picture(("%s/%s/%d.png"):format(root, i % 2 == 0 and "cat" or "dog", i))
    end
    return root
  end

  -- The state after one more batch.
  local function step(root, more)
    local settings = { dataset = "imagefolder", options = { root = root, index_cache = false }, threads = 0 }
    for key, value in pairs(more or {}) do
      settings[key] = value
    end
    local loader = stoker.loader(settings)
    loader:run()()
    local state = loader:state()
    loader:close()
    return state
  end

  local function refuses(cause, ...)
    local succeeded, message = pcall(...)
    assert.is_false(succeeded)
    assert.matches(CHANGED .. ".*" .. cause .. ".*allow_changed_dataset", message)
  end

  it("is refused once a file is replaced or changes its class, unless that is allowed", function()
    for i, new_name in ipairs({ "cat/9.png", "dog/2.png" }) do
      local root = photographs(loading.path("set" .. i))
      local state = step(root)
      assert(os.rename(root .. "/cat/2.png", root .. "/" .. new_name))
      refuses("other samples", step, root, { resume = state })
      local later = step(root, { resume = state, allow_changed_dataset = true })
      assert.equal(3, step(root, { resume = later }).batches)
    end
  end)

  it("resumes after the root has moved, or is spelt otherwise", function()
    local state = step(photographs(loading.path("here")))
    assert.equal(2, state.version)
    assert.equal(2, step(photographs(loading.path("far/away")) .. "/./", { resume = state }).batches)
  end)

  describe("of shards", function()
    local small, large = stoker.image.new(8, 6, 0):encode("png"), stoker.synthetic.texture(8, 6, 1):encode("png")

    -- Keys start again in each archive, as some writers have them.
    local function shards(folder, names, key, last)
      for _, name in ipairs(names) do
        local members = { { key .. "0.png", small }, { key .. "1.png", small }, { key .. "2.png", last } }
        archives.make(loading.path(folder .. "/" .. name), members)
      end
      return loading.path(folder)
    end

    local function step_shards(root, state)
      return step(root, { dataset = "shards", options = { root = root, label = false }, resume = state })
    end

    it("resumes after a move, but not with other keys, members or archives", function()
      local state = step_shards(shards("here", { "a.tar", "b.tar" }, "x/", small))
      assert.equal(2, step_shards(shards("far/away", { "a.tar", "b.tar" }, "x/", small), state).batches)
      refuses("other samples", step_shards, shards("keys", { "a.tar", "b.tar" }, "y/", small), state)
      refuses("other samples", step_shards, shards("members", { "a.tar", "b.tar" }, "x/", large), state)
      refuses("other samples", step_shards, shards("archives", { "a.tar", "c.tar" }, "x/", small), state)
    end)

    it("resumes after its only archive is renamed", function()
      local state = step_shards(shards("here", { "a.tar" }, "", small) .. "/a.tar")
      assert.equal(2, step_shards(shards("there", { "b.tar" }, "", small) .. "/b.tar", state).batches)
    end)
  end)

  it("knows videos by their paths, wherever the root is", function()
    local function step_videos(folder, names, state)
      local root, lines = loading.path(folder), {}
      for i, name in ipairs(names) do
        picture(("%s/%s/img_00001.jpg"):format(root, name))
        lines[i] = ("%s%s 1 0"):format(folder == "absolute" and root .. "/" or "", name)
      end
      files.write(root .. "/list.txt", table.concat(lines, "\n"))
      return step(root, { dataset = "video", options = { root = root, list = "list.txt" }, resume = state })
    end
    local state = step_videos("here", { "a", "b", "c" })
    assert.equal(2, step_videos("far/away", { "a", "b", "c" }, state).batches)
    assert.equal(2, step_videos("absolute", { "a", "b", "c" }, state).batches)
    refuses("other samples", step_videos, "replaced", { "a", "b", "d" }, state)
    refuses("other samples", step_videos, "reordered", { "a", "c", "b" }, state)
  end)

  it("is refused once a picture falls in another aspect group", function()
    local root = photographs(loading.path("set"))
    local state = step(root, { group_by_aspect = true })
    picture(root .. "/cat/2.png", 12)
    assert.equal(2, step(root, { group_by_aspect = true, resume = state }).batches)
    picture(root .. "/cat/2.png", 3)
    refuses("aspect groups", step, root, { group_by_aspect = true, resume = state })
  end)

  local function resumes(script, before, after)
    script = script .. " function D:size() return 3 end function D:get(i) return { i } end"
    local state = loading.loader(script, { options = before }):state()
    local succeeded, message = pcall(loading.loader, script, { options = after, resume = state })
    assert(succeeded or message:find(CHANGED), message)
    return succeeded
  end

  for form, init in pairs({
    ["a list"] = "self.paths = paths",
    ["a nested string list"] = "self.index = { paths = stoker.strings(paths) }",
    records = "self.items = {} for i, path in ipairs(paths) do self.items[i] = { path = path, label = o.label } end",
    ["nested records"] = "self.items = {} for i, path in ipairs(paths) do self.items[i] = { views = { { path } } } end",
    ["string lists in records"] = "self.p = {} for i = 1, 3 do self.p[i] = { stoker.strings({ paths[i] }) } end",
    ["records with blanks"] = "self.items, self.masks = paths, { paths[1], '', paths[3] }",
  }) do
    it("knows the samples of a script that keeps them as " .. form, function()
      local script = [[function D:init(o)
        self.options = { root = o.root, steps = { o.step, "flip" } }
        local paths = {}
        for i, name in ipairs(o) do paths[i] = (o.root or "data") .. "/" .. name end ]] .. init .. " end"
      assert.is_true(resumes(script, { "a", "b", "c", step = "x" }, { "a", "b", "c", root = "/mnt/b", label = 2 }))
      assert.is_false(resumes(script, { "a", "b", "c" }, { "a", "c", "b" }))
      assert.is_false(resumes(script, { "a", "bc", "d" }, { "ab", "c", "d" }))
    end)
  end

  it("knows files that each give several samples", function()
    local script = "function D:init(o) self.files = { o[1], o[2] } end"
    assert.is_true(resumes(script, { "/x/a", "/x/b" }, { "/y/a", "/y/b" }))
    assert.is_false(resumes(script, { "/x/a", "/x/b" }, { "/x/a", "/x/c" }))
  end)

  it("goes by the script's own fingerprint, if it has one", function()
    local script = [[function D:init(o) self.o = o end
      function D:fingerprint()
        return { self.o.release, ids = stoker.tensor.from({ { 1, self.o.id }, { 3, 4 } }):transpose(1, 2) }
      end]]
    assert.is_true(resumes(script, { "a", "b", "c", release = "v1", id = 2 }, { release = "v1", id = 2 }))
    assert.is_false(resumes(script, { release = "v1", id = 2 }, { release = "v2", id = 2 }))
    assert.is_false(resumes(script, { release = "v1", id = 2 }, { release = "v1", id = 5 }))
  end)

  it("leaves alone a helper of that name, and what the consumer changes later", function()
    local script = [[function D:init() self.notes = { "a", "b", "c" } end function D:size() return 3 end
      function D:fingerprint(i) return i + 1 end function D:get(i) return { self:fingerprint(i) } end
      function D:finish() self.notes[1] = "seen" end]]
    local loader = loading.loader(script)
    loader:run()()
    assert.same({ { { 3 } }, { { 4 } } }, (loading.epoch(loading.loader(script, { resume = loader:state() }))))
  end)

  it("has a fingerprint that no release may change", function()
    -- In Python: "%08x" % zlib.crc32(b"%d" % zlib.crc32(b"cat/1.jpg\0dog/2.jpg\0"))
    local script = [[function D:get() end function D:fingerprint() return { "/d/cat/1.jpg", "/d/dog/2.jpg" } end]]
    assert.equal("80d08e45", loading.loader(script):state().fingerprint)
  end)

  it("names a fingerprint that is not data", function()
    local message = loading.failure("function D:get() end function D:fingerprint() return { print } end")
    assert.matches("%.lua:1: what fingerprint returns must be strings, numbers", message)
  end)
end)
