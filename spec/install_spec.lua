local files = require("spec.support.files")

local BUILD = package.searchpath("stoker.runtime", package.cpath):match("^(.*)/lib/stoker/")

describe("make install #unsanitized", function()
  local folder, prefix

  ---Runs a command away from the checkout, with nothing but the installed files to go by.
  local function run(command)
    local output, code = files.shell(
      ("CHECKOUT=$PWD P=%s; cd %s && unset LUA_PATH LUA_CPATH && "):format(files.quote(prefix), files.quote(folder))
        .. command
    )
    assert.equal(0, code, output)
    return output
  end

  lazy_setup(function()
    folder = files.temporary_folder()
    prefix = folder .. "/staged/opt/stoker"
    run(('make -C "$CHECKOUT" install BUILD=%s DESTDIR="$PWD/staged" PREFIX=/opt/stoker'):format(files.quote(BUILD)))
    run('cp "$CHECKOUT/examples/datasets/squares.lua" .')
  end)

  it("gives a library against which the example builds and runs", function()
    run([[cc "$CHECKOUT/examples/read_batches.c" -Wall -Werror -o example -Wl,-rpath,"$P/lib" \
      $(PKG_CONFIG_PATH="$P/lib/pkgconfig" pkg-config --cflags --libs stoker)]])
    assert.equal(
      "batch 1, from sample 4: number 6 square 6\nbatch 2, from sample 0: number 4 square 4\n",
      run([[./example squares.lua '{"options": {"count": 10}, "batch_size": 6}']])
    )
  end)

  it("exports just what the header declares", function()
    local declared = {}
    for name in files.read("include/stoker.h"):gmatch("\nSTOKER_API[^(]-(stoker_[%w_]+)%(") do
      declared[#declared + 1] = name .. "\n"
    end
    table.sort(declared)
    assert.equal(
      table.concat(declared),
      run([[nm -D --defined-only "$P/lib/libstoker.so" | cut -d" " -f3 | LC_ALL=C sort]])
    )
  end)

  it("gives one version in Lua, C, pkg-config and the command", function()
    local program = "#include <stdio.h>\n#include <stoker.h>\nint main(void) { return puts(stoker_version()) < 0; }\n"
    files.write(folder .. "/version.c", program)
    local output = run([[export PKG_CONFIG_PATH="$P/lib/pkgconfig" &&
      cc version.c -o version -Wl,-rpath,"$P/lib" $(pkg-config --cflags --libs stoker) &&
      ./version && pkg-config --modversion stoker && "$P/bin/stoker" --version]])
    assert.equal(("V\nV\nstoker V\n"):gsub("V", require("stoker").version), output)
  end)

  it("gives a command that works", function()
    assert.matches("squares", run('"$P/bin/stoker" check squares.lua'))
  end)
end)
