-- Tests of programs that use Torch7. Loading it cannot be undone, so each is a process of its own.

local files = require("spec.support.files")

local torch7 = {}

local PRELUDE = [[
  package.path = %q .. package.path
  local torch, assert, stoker = require("torch"), require("luassert"), require("stoker")
  local function sizes(tensor) return table.concat(tensor:size():totable(), "x") end
]]

local function run(path, body)
  local output, code = files.run(PRELUDE:format(path) .. (type(body) == "function" and body() or body))
  assert(code == 0, output)
end

---A test on the real Torch7, which is pending unless that is on LUA_PATH and LUA_CPATH.
---@param body string|fun(): string Lua source
function torch7.with_real(name, body)
  local environment = getfenv(2)
  local define = package.searchpath("torch", package.path) and environment.it or environment.pending
  define(name .. ", on Torch7 #unsanitized", function()
    run("", body)
  end)
end

---That, and the same test on a mock.
function torch7.with_both(name, body)
  local environment = getfenv(2)
  environment.it(name .. ", on a mock", function()
    run("spec/fixtures/torch7/mock/?.lua;", body)
  end)
  setfenv(function()
    torch7.with_real(name, body)
  end, environment)()
end

return torch7
