local files = require("spec.support.files")
local public_names = require("spec.support.public_names")
local read_page = require("gallery.page")
local stoker = require("stoker")

describe("the gallery", function()
  local pictures = read_page(files.read("docs/gallery.md"))

  ---Those of `names` that have no picture of their own, drawn by a call or command that matches one of `patterns`.
  local function missing(names, prefix, patterns)
    local shown, absent = {}, {}
    for _, picture in ipairs(pictures) do
      local name = picture.file:match("^" .. prefix .. "(.*)%.")
      for _, pattern in ipairs(name and patterns or {}) do
        shown[name] = shown[name] or (picture.call or picture.commands):find(pattern:format(name))
      end
    end
    for _, name in ipairs(names) do
      absent[#absent + 1] = not shown[name] and name or nil
    end
    return absent
  end

  it("has every transform", function()
    local names = public_names.keys(stoker.transforms)
    names[#names + 1] = "Planted"
    assert.same({ "Planted" }, missing(names, "", { "T%%.%s%%(", "name = %s," }))

    local for_clips = { "Planted" }
    for _, name in ipairs(public_names.keys(stoker.video)) do
      for_clips[#for_clips + 1] = name:match("^%u.*")
    end
    assert.same({ "Planted" }, missing(for_clips, "video_", { "video%%.%s%%(" }))
  end)

  it("has every bundled dataset", function()
    local names = public_names.scripts("datasets")
    names[#names + 1] = "planted"
    assert.same({ "planted" }, missing(names, "", { "stoker preview %s " }))
  end)

  it("can be drawn again, and gives the files that are kept", function()
    local folder = files.temporary_folder()
    local output, status =
      files.shell(("luajit gallery/draw.lua %s %s"):format(files.quote(folder), files.quote(folder .. "/drawn")))
    assert.equal(0, status, output)
    assert.equal(#pictures, #stoker.files.list(folder .. "/drawn"))
    assert.same(stoker.files.list("docs/images/gallery"), stoker.files.list(folder .. "/drawn"))
  end)
end)
