local files = require("spec.support.files")
local stoker = require("stoker")

-- Root may read anything until it gives up its capabilities. Threads that start later have none either.
local PROLOGUE = [[
  local ffi, stoker, ROOT = require("ffi"), require("stoker"), %q
  ffi.cdef("int capset(const uint32_t *header, const uint32_t *sets);")
  assert(ffi.C.capset(ffi.new("uint32_t[2]", { 0x20080522, 0 }), ffi.new("uint32_t[6]")) == 0)
  local function report(...)
    local succeeded, message = pcall(...)
    assert(not succeeded, "nothing was refused")
    print((message:sub(select(2, message:find(ROOT, 1, true)) + 2)))
  end
]]

describe("what may not be read", function()
  local root

  local function shell(command)
    files.shell_in(root, command)
  end

  local function run(program)
    local output, code = files.run(PROLOGUE:format(root) .. program)
    assert(code == 0, output)
    return output
  end

  before_each(function()
    root = files.temporary_folder()
    local picture = stoker.image.new(8, 8, { 1, 2, 3 }):encode("png")
    for _, name in ipairs({ "set/a/1.png", "set/a/2.png", "set/c/3.png", "vault/b/4.png", "images/5.png" }) do
      files.write(root .. "/" .. name, picture)
    end
  end)

  after_each(function()
    shell("chmod -R u+rwx .") -- So that the folder can be removed.
  end)

  it("is a bad sample if it is an image, or a link to one", function()
    shell("ln -s ../../vault/b/4.png set/c/4.png && chmod 0 set/a/2.png vault")
    local program = [[
      local function settings(threads, on_error)
        return {
          dataset = "imagefolder", options = { root = ROOT .. "/set", size = 4 },
          batch_size = 4, shuffle = false, threads = threads, on_error = on_error,
        }
      end
      report(stoker.loader(settings(%d)):run())
      local _, batch, info = stoker.loader(settings(%d, "skip")):run()()
      print(unpack(batch.target:totable()))
      for _, bad in ipairs(info.errors) do print(bad.index, bad.file:sub(#ROOT + 2), bad.cause) end]]
    for _, threads in ipairs({ 0, 2 }) do
      assert.equal(
        "set/a/2.png: cannot open: Permission denied\n1\t2\n"
          .. "2\tset/a/2.png\tcannot open: Permission denied\n4\tset/c/4.png\tcannot open: Permission denied\n",
        run(program:format(threads, threads))
      )
    end
  end)

  it("is an error if it is a class's folder", function()
    shell("chmod 0 set/c")
    assert.equal(
      "set/c: cannot list the folder: Permission denied\n",
      run('report(stoker.folders.scan_classes, ROOT .. "/set")')
    )
  end)

  it("is an error if it may be a folder, since leaving out a class would renumber the others", function()
    shell("ln -s ../vault/b set/b && chmod 0 vault")
    assert.equal(
      ("set/b: cannot examine: Permission denied\n"):rep(3),
      run([[report(stoker.folders.scan_classes, ROOT .. "/set")
        report(stoker.folders.scan, ROOT .. "/set", { extensions = { "png" } })
        report(stoker.files.list, ROOT .. "/set", "folders")]])
    )
  end)

  it("is an error if it is a broken link that may have been a folder", function()
    local cause = ": is a broken link, perhaps to a folder; mend it or remove it\n"
    for link, target in pairs({ ["set/002.b"] = "gone", ["set/b"] = "b", ["set/a/more"] = "gone" }) do
      shell(("ln -s %s %s"):format(target, link))
      assert.equal(link .. cause, run('report(stoker.folders.scan_classes, ROOT .. "/set")'))
      shell("rm " .. link)
    end
    shell("ln -s gone set/a/1.json")
    assert.equal(3, #stoker.folders.scan_classes(root .. "/set"))
  end)

  it("is not taken for a missing file, which to YOLO means no objects", function()
    files.write(root .. "/labels/5.txt", "0 0.5 0.5 1 1")
    local program = 'report(stoker.annotations.yolo, ROOT .. "/images", { classes = 1 })'
    shell("chmod 0 labels")
    assert.equal("labels/5.txt: cannot examine: Permission denied\n", run(program))
    shell("chmod 700 labels && ln -sf not-fetched labels/5.txt")
    assert.equal("labels/5.txt: cannot open: No such file or directory\n", run(program))
    shell("ln -sfn 5.txt labels/5.txt")
    assert.equal("labels/5.txt: cannot open: Too many levels of symbolic links\n", run(program))
  end)

  it("is named by every reader", function()
    shell("touch locked && chmod 0 locked")
    local program = [[
      local path = ROOT .. "/locked"
      for _, read in ipairs({
        stoker.files.read, stoker.files.gunzip, stoker.lists.paths, stoker.image.size, stoker.mask.load,
        stoker.flow.load, stoker.npy.load, stoker.idx.load, stoker.pickle.load, stoker.tar.open,
        stoker.annotations.coco,
      }) do
        report(read, path)
      end]]
    assert.equal(("locked: cannot open: Permission denied\n"):rep(11), run(program))
  end)
end)
