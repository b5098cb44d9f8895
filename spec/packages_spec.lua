local files = require("spec.support.files")

-- The script runs on a pretend machine: a PATH that holds the basic tools and our own apt-get.
describe("set-up", function()
  local machine

  local function program(name, body)
    files.shell("chmod +x " .. files.quote(files.write(machine .. "/bin/" .. name, "#!/bin/sh\n" .. body .. "\n")))
  end

  local function remove_library(name)
    files.write(machine .. "/absent/" .. name, "")
  end

  local function set_up(arguments)
    local command = "env -i MACHINE=%s PATH=%s /bin/sh mk/packages.sh %s"
    return files.shell(command:format(files.quote(machine), files.quote(machine .. "/bin"), arguments))
  end

  before_each(function()
    machine = files.temporary_folder()
    program("cc", "true")
    program("id", "echo 0")
    program("pkg-config", '[ ! -e "$MACHINE/absent/$2" ]')
    program("apt-get", 'echo "apt-get $*"; [ "$1" != install ] || rm "$MACHINE"/absent/*')
    for _, tool in ipairs({ "cat", "env", "rm", "tr" }) do
      files.shell(('ln -s "$(command -v %s)" %s'):format(tool, files.quote(machine .. "/bin")))
    end
  end)

  after_each(function()
    files.remove(machine)
  end)

  it("says nothing when everything is there", function()
    assert.same({ "", 0 }, { set_up("install build WEBP") })
  end)

  it("says what it will install, and installs only that", function()
    remove_library("yajl")
    remove_library("libtiff-4")
    local output, code = set_up("install build WEBP TIFF")
    assert.equal(0, code)
    assert.matches("will now install.*libyajl%-dev libtiff%-dev.*apt%-get update.*apt%-get install", output)
    assert.matches("%-%-no%-install%-recommends libyajl%-dev libtiff%-dev\n", output)
  end)

  it("goes through sudo when it is not root", function()
    remove_library("yajl")
    program("id", "echo 1000")
    program("sudo", 'echo "sudo $1"; exec "$@"')
    local output, code = set_up("install build")
    assert.equal(0, code)
    assert.matches("sudo apt%-get.*sudo env\napt%-get install", output)
  end)

  for situation, arrange in pairs({
    ["without apt-get"] = function()
      files.remove(machine .. "/bin/apt-get")
    end,
    ["without root or sudo"] = function()
      program("id", "echo 1000")
    end,
    ["when apt-get fails"] = function()
      program("apt-get", "exit 100")
    end,
  }) do
    it("lists what is missing " .. situation, function()
      remove_library("expat")
      arrange()
      local output, code = set_up("install build")
      assert.equal(1, code)
      assert.matches("apt%-get install libexpat1%-dev\nElsewhere", output)
    end)

    it("goes on without an optional library " .. situation, function()
      remove_library("libwebpdemux")
      arrange()
      local output, code = set_up("install build WEBP")
      assert.equal(0, code)
      assert.matches("without these optional libraries: libwebp%-dev", output)
    end)
  end

  it("takes a header for a library that may have no file for pkg-config", function()
    remove_library("libdeflate")
    remove_library("libgif")
    assert.same({ "", 0 }, { set_up("check build GIF") })
    program("cc", 'read -r line; [ "$line" != "#include <gif_lib.h>" ]')
    assert.matches("optional libraries: libgif%-dev\n", (set_up("check build GIF")))
  end)

  it("installs nothing when asked only to check", function()
    remove_library("libjpeg")
    local output, code = set_up("check build")
    assert.equal(1, code)
    assert.matches("libjpeg%-dev", output)
    assert.not_matches("update", output)
  end)
end)
