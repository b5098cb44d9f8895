local files = require("spec.support.files")
local server = require("spec.support.server")
local stoker = require("stoker")

describe("stoker.download", function()
  local scratch, folder
  before_each(function()
    scratch = files.temporary_folder()
    folder = scratch .. '/it\'s $HOME; a "folder": %s'
  end)
  after_each(function()
    files.remove(scratch)
  end)

  local function serving(use)
    if not server.serving(scratch, use) then
      pending("needs python3 and curl")
    end
  end

  local function contents()
    return (files.shell("cd " .. files.quote(folder) .. " && find . -mindepth 1 | LC_ALL=C sort"))
  end

  it("fetches and unpacks, taking odd names literally", function()
    local body = ("0123456789"):rep(30000)
    local md5 = server.md5(files.write(scratch .. "/a'$b;[1-2].bin", body))
    files.write(scratch .. "/set/inner.txt", "inner")
    files.write(folder .. "/set/mine.txt", "mine")
    files.shell(("cd %s && tar -czf set.tar.gz set"):format(files.quote(scratch)))
    serving(function(url)
      stoker.download({ url = url .. "/moved/a'$b;[1-2].bin", folder = folder, md5 = md5:upper() })
      stoker.download({
        url = url .. "/set.tar.gz",
        folder = folder,
        md5 = server.md5(scratch .. "/set.tar.gz"),
        unpack = true,
      })
      assert.equal("./a'$b;[1-2].bin\n./set\n./set/inner.txt\n./set/mine.txt\n", contents())
      assert.equal(body, files.read(folder .. "/a'$b;[1-2].bin"))
    end)
  end)

  it("says why it failed, and leaves nothing", function()
    local md5 = server.md5(files.write(scratch .. "/data", ("x"):rep(200000)))
    serving(function(url)
      for cause, request in pairs({
        ["wrong checksum: its MD5 is " .. md5] = { url = url .. "/data", md5 = ("0"):rep(32) },
        ["404"] = { url = url .. "/absent", md5 = md5 },
        ["curl: (18)"] = { url = url .. "/cut/data", md5 = md5 },
        ["gzip"] = { url = url .. "/data", md5 = md5, unpack = true },
      }) do
        request.folder = folder
        local _, problem = pcall(stoker.download, request)
        assert.matches(request.url .. ": ", problem, 1, true)
        assert.matches(cause, problem, 1, true)
        assert.equal("", contents())
      end
    end)
  end)

  it("refuses a malformed request before it starts", function()
    for _, url in ipairs({ "--version", "file://" .. scratch .. "/data" }) do
      assert.error_matches(function()
        stoker.download({ url = url, folder = folder, md5 = ("0"):rep(32) })
      end, "url must be the http or https address of a file")
    end
    assert.is_false(stoker.files.exists(folder))
  end)
end)
