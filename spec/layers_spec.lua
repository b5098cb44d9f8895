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

  it("leave reading a file's bytes to the file source", function()
    local found = callers([[
      read pread readv preadv preadv2 fread fgets fgetc getc getline getdelim fscanf lseek
      mmap sendfile splice copy_file_range posix_fadvise readahead
      TIFFOpen DGifOpenFileName DGifOpenFileHandle gzopen avio_open
    ]])
    assert.same({ "storage/file_source.c" }, found)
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
