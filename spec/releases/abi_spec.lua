local c_program = require("spec.releases.support.c_program")
local files = require("spec.support.files")
local interface = require("spec.releases.support.interface")
local releases = require("spec.releases.support.releases")

---A program that prints where a header's members lie and what its constants are. It compiles only with a header that
---gives the members and the functions the same types.
local function describing_program(header)
  header = header:gsub("/%*.-%*/", "")
  local declarations, statements = {}, {}
  for declaration in header:gmatch("\n(STOKER_API[^;]*;)") do
    declarations[#declarations + 1] = declaration
  end
  for declaration in header:gmatch("\n(typedef[^;{]*;)") do
    declarations[#declarations + 1] = declaration
  end
  for members, struct in header:gmatch("typedef struct (%b{}) ([%w_]+);") do
    for member_type, member in members:gmatch("([%w_][^;]-)([%w_]+);") do
      statements[#statements + 1] = ("MEMBER(%s, %s, %s);"):format(struct, member, member_type)
    end
  end
  for constants in header:gmatch("enum (%b{})") do
    for constant in constants:gmatch("STOKER_[%w_]+") do
      statements[#statements + 1] = ("VALUE(%s);"):format(constant)
    end
  end
  assert(#declarations > 10 and #statements > 10, "the header was not understood")
  return ([[
    #include <stdio.h>
    #include <stoker.h>
    #define VALUE(name) printf("%%s %%ld\n", #name, (long)(name))
    #define MEMBER(owner, member, type) VALUE(offsetof(owner, member)); VALUE(sizeof(type)); \
        _Static_assert(__builtin_types_compatible_p(__typeof__(((owner *)0)->member), type), #member)
    %s
    int main(void) {
        VALUE(sizeof(stoker_field)); /* Programs step through an array of these, so it cannot grow. */
        %s
    }
  ]]):format(table.concat(declarations, "\n"), table.concat(statements, "\n"))
end

for _, release in ipairs(releases.all()) do
  -- A sanitized library cannot be linked into a plain program.
  describe("release " .. release.version .. " #unsanitized", function()
    it("keeps the symbols of libstoker", function()
      local exported = " " .. table.concat(interface.symbols(), " ") .. " "
      for _, name in ipairs(release:read("symbols.txt")) do
        assert(exported:find(" " .. name .. " ", 1, true), name .. " is gone")
      end
    end)

    it("keeps its layouts, constants and prototypes in today's header", function()
      local program = describing_program(files.read(release.folder .. "/stoker.h"))
      local path = files.write(files.temporary_folder() .. "/describe.c", program)
      assert.equal(c_program.run(path, release.folder), c_program.run(path, "include"))
    end)
  end)
end
