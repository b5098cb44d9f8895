local files = require("stoker.files")

describe("the runtime's folders", function()
  local ORDER = {
    "core",
    "exchange",
    "kernels",
    "storage",
    "formats",
    "video",
    "parsers",
    "targets",
    "image",
    "loader",
  }

  -- The text of every file at any depth, by its path below runtime/.
  local texts = {}
  local function gather(folder)
    for _, name in ipairs(files.list("runtime/" .. folder, "files")) do
      texts[files.join(folder, name)] = files.read(files.join("runtime", folder, name))
    end
    for _, name in ipairs(files.list("runtime/" .. folder, "folders")) do
      gather(files.join(folder, name))
    end
  end
  gather("")

  it("include only those before them", function()
    local rank = {}
    for i, folder in ipairs(ORDER) do
      rank[folder] = i
    end
    assert.equal(#ORDER, #files.list("runtime", "folders"))
    assert.is_string(texts["formats/jpeg/markers.c"])
    local includes = 0
    for path, text in pairs(texts) do
      local own = assert(rank[path:match("^[^/]*")], path .. " is in no known folder")
      for used in text:gmatch('#include "([^"]*)') do
        assert(texts[used] and rank[used:match("^[^/]*")] <= own, ("%s includes %s"):format(path, used))
        includes = includes + 1
      end
    end
    assert.is_true(includes > 100)
  end)

  -- The files that call any of these functions, sorted. Comments, strings and members do not count.
  local function callers(names)
    local wanted, found = {}, {}
    for name in names:gmatch("%S+") do
      wanted[name], wanted[name .. "64"] = true, true
    end
    for path, text in pairs(texts) do
      local code = text:gsub("/%*.-%*/", ""):gsub('"[^"\n]*"', ""):gsub("%->[%w_]+", ""):gsub("%.[%w_]+", "")
      code = code:gsub("mmap%([^;]*MAP_ANONYMOUS", "")
      for name in code:gmatch("([%w_]+)%(") do
        if wanted[name] then
          found[#found + 1] = path
          break
        end
      end
    end
    table.sort(found)
    return found
  end

  it("leave opening and examining files to storage", function()
    local found = callers([[
      open openat creat fopen freopen fdopen opendir fdopendir readdir scandir glob ftw nftw
      stat lstat fstat fstatat statx access faccessat realpath readlink readlinkat
    ]])
    assert.is_true(#found > 0)
    for _, path in ipairs(found) do
      assert.matches("^storage/", path)
    end
  end)

  it("leave reading a file's bytes to the file source, and to the disk cache for its own", function()
    local found = callers([[
      read pread readv preadv preadv2 fread fgets fgetc getc getline getdelim fscanf lseek
      mmap sendfile splice copy_file_range posix_fadvise readahead
      TIFFOpen DGifOpenFileName DGifOpenFileHandle gzopen avio_open
    ]])
    -- The others read caches and indexes.
    assert.same(
      { "storage/cache/budget.c", "storage/cache/segments.c", "storage/file_source.c", "storage/shards/pages.c" },
      found
    )
  end)
end)

describe("the library's folders", function()
  -- stylua: ignore
  local ORDER = {
    "base", "values", "augment", "read", "loader/script", "loader/order", "loader/worker", "loader/consumer", "hosts",
    "tools",
  }
  local INTERNAL = "lua/stoker/internal/"

  local function rank_of(path)
    for rank, folder in ipairs(ORDER) do
      if (path .. "/"):sub(1, #folder + 1) == folder .. "/" then
        return rank
      end
    end
  end

  -- What is wrong with a file at this path below internal/. Long strings and comments do not count.
  local function fault_of(path, text)
    local own = rank_of(path)
    if not own then
      return path .. " is in no known folder"
    end
    local code = text:gsub("%[%[.-%]%]", ""):gsub("%-%-[^\n]*", "")
    for name in code:gmatch('require%("(stoker[^"]*)"') do
      local used = name:match("^stoker%.internal%.(.*)")
      if not used or (rank_of((used:gsub("%.", "/"))) or math.huge) > own then
        return ("%s requires %s"):format(path, name)
      end
    end
  end

  it("require only those before them, and no public module", function()
    local paths = require("stoker.folders").scan(INTERNAL, { index_cache = false })
    for _, path in ipairs(paths:totable()) do
      assert.is_nil(fault_of(path:gsub("^" .. INTERNAL .. "/*", ""), files.read(path)))
    end
    assert.is_true(#paths > 100)
  end)

  it("are found wanting otherwise", function()
    assert.is_nil(fault_of("read/a.lua", 'require("stoker.internal.values.image")'))
    assert.is_string(fault_of("values/a.lua", 'require("stoker.internal.read.files")'))
    assert.is_string(fault_of("loader/worker/a.lua", 'require("stoker.internal.loader.consumer")'))
    assert.is_string(fault_of("tools/a.lua", 'require("stoker")'))
    assert.is_string(fault_of("tools/a.lua", 'require("stoker.image")'))
    assert.is_string(fault_of("loose.lua", ""))
  end)

  it("hold all the code, and leave the public modules only names", function()
    for _, name in ipairs(files.list("lua/stoker", "files")) do
      assert(name == "init.lua" or not files.read("lua/stoker/" .. name):gsub("%-%-[^\n]*", ""):find("function"), name)
    end
  end)
end)

describe("the bundled datasets", function()
  it("use only public names", function()
    for _, name in ipairs(files.list("datasets", "files")) do
      local source = files.read("datasets/" .. name)
      assert.is_nil(
        source:match('require%("stoker%.internal')
          or source:match('require%("ffi')
          or source:match("[%w)][.:]_%a+%f[(]"),
        name
      )
    end
  end)
end)
