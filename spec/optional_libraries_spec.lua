local files = require("spec.support.files")

-- The real pkg-config and compiler look in a folder that has only what each test puts there.
describe("the search for optional libraries #unsanitized", function()
  local folder

  local function add(modules)
    for name, version in pairs(modules) do
      files.write(("%s/%s.pc"):format(folder, name), ("Name: a\nDescription: a\nVersion: %s\n"):format(version))
    end
  end

  local function add_giflib_header(major, minor)
    local text = "#define GIFLIB_MAJOR %d\n#define GIFLIB_MINOR %d\n#define GIFLIB_RELEASE 2\n"
    files.write(folder .. "/gif_lib.h", text:format(major, minor))
  end

  local function search(action, without)
    local command =
      "PKG_CONFIG=pkg-config PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=%s PROBE=%s WITHOUT=%s sh mk/optional.sh %s"
    local probe = files.quote("cc -nostdinc -I" .. folder)
    return files.shell_in(".", command:format(files.quote(folder), probe, files.quote(without or ""), action))
  end

  before_each(function()
    folder = files.temporary_folder()
  end)

  it("names each that is absent", function()
    assert.equal("\n", search("flags"))
    local report = search("report")
    assert.matches("^Optional formats in this build: none\n", report)
    assert.equal(6, select(2, report:gsub("was not found", "")))
  end)

  it("takes FFmpeg 4.3, and leaves out 4.2 with a word", function()
    add({ libavformat = "58.45.100", libavcodec = "58.91.100", libavutil = "56.51.100", libswscale = "5.7.100" })
    assert.equal(" -DSTK_HAVE_FFMPEG libavformat libavcodec libavutil libswscale\n", search("flags"))
    add({ libavformat = "58.29.100", libavcodec = "58.54.100", libavutil = "56.31.100", libswscale = "5.5.100" })
    assert.equal("\n", search("flags"))
    assert.matches("no video: libavformat 58.29.100 is too old; stoker needs FFmpeg 4.3 or later\n", search("report"))
  end)

  it("compares versions by their numbers", function()
    add({ ["libtiff-4"] = "4.0.10", libcurl = "7.100.0", libwebp = "0.5", libwebpdemux = "0.10.1" })
    assert.matches("build: WebP, URLs\n  no TIFF: libtiff%-4 4.0.10 is too old", search("report"))
  end)

  it("needs every part of a library", function()
    add({ libwebp = "1.2.4" })
    assert.equal("\n", search("flags"))
    assert.matches("no WebP: libwebpdemux was not found", search("report"))
  end)

  it("finds giflib by its header where pkg-config does not know it", function()
    add_giflib_header(5, 1)
    assert.equal(" -DSTK_HAVE_GIF -lgif\n", search("flags"))
    add_giflib_header(5, 0)
    assert.matches("no GIF: libgif 5.0.2 is too old", search("report"))
    files.write(folder .. "/gif_lib.h", '#define GIF_LIB_VERSION " Version 4.1, "\n')
    assert.matches("no GIF: libgif 4 is too old", search("report"))
  end)

  it("leaves out what WITHOUT names", function()
    add({ libgif = "5.2.1", ["yaml-0.1"] = "0.2.5" })
    assert.equal(" -DSTK_HAVE_YAML yaml-0.1\n", search("flags", "TIFF GIF"))
    assert.matches("no GIF: WITHOUT has GIF\n", search("report", "TIFF GIF"))
  end)
end)
