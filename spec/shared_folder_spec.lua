local files = require("spec.support.files")

describe("a test that needs a shared file", function()
  local folder

  before_each(function()
    folder = files.temporary_folder()
    files.write(folder .. "/a_spec.lua", 'it("reads", function() require("spec.support.files").shared("a.txt") end)')
  end)

  local function outcome()
    return (files.shell(("STOKER_SHARED=%s/shared luajit $(command -v busted) %s/a_spec.lua"):format(folder, folder)))
  end

  it("is pending without the folder, in the words that CI looks for", function()
    local output = outcome()
    assert.matches("0 errors / 1 pending", output)
    assert.matches(assert(files.read(".ci/run"):match("grep %-qF '(the shared.-)'")), output, 1, true)
  end)

  it("fails if the folder lacks the file", function()
    files.write(folder .. "/shared/b.txt", "")
    assert.matches("1 error / 0 pending.*lacks a%.txt", outcome())
  end)

  it("runs if the file is there", function()
    files.write(folder .. "/shared/a.txt", "")
    assert.matches("1 success", outcome())
  end)
end)
