-- Lua values that own a reference to a C object.
--
-- A handle made during a sample is released when the sample ends, with no finalizer to pay for.
-- Any other is left to the collector. A released handle is empty, so using it is an error and
-- not a crash.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local pairs = require("stoker.internal.base.traversal").pairs

local handles = {}

-- The collector sees a few bytes for each handle, not the megabytes behind it, so we prompt it.
local BYTES_BETWEEN_COLLECTIONS = 96 * 2 ^ 20
local uncollected_bytes = 0

-- Samples nest when a script uses another loader, so their handles form a stack.
local sample_handles, sample_count = {}, 0
---@type integer|false where the current sample's handles begin
local sample_start = false

-- Looked up now: a finalizer may run while the state closes, after the library's handle has gone.
local release_object = C.stk_release

---@type stoker.internal.HandleClass[]
local classes = {}

---@param handle any
local function empty(handle)
  local object = handle._object
  handle._object = nil
  release_object(object)
end

---@param bytes number
local function count_uncollected(bytes)
  uncollected_bytes = uncollected_bytes + bytes
  if uncollected_bytes > BYTES_BETWEEN_COLLECTIONS + bytes then
    uncollected_bytes = bytes
    collectgarbage()
  end
end

---Counts memory that objects took after their handles were made.
---@param bytes number
function handles.grew(bytes)
  if not sample_start then
    count_uncollected(bytes)
  end
end

---@param handle any
---@param bytes number
local function leave_to_collector(handle, bytes)
  ffi.gc(handle, empty)
  handle._collected, handle._bytes = true, bytes
  count_uncollected(bytes)
end

---@class stoker.internal.HandleClass
---@field noun string
---@field is fun(value: any): boolean
---@field wrap fun(object: ffi.cdata*?, what: string?, bytes: number?): any owns a C result, or raises its error
---@field unwrap fun(value: any, what: string): any the C object, valid while `value` is reachable
---@field is_list? boolean whether its values have a length and items
---@field keep fun(value: any): any
---@field has_views? fun(object: any): boolean

---@class stoker.internal.HandleDefinition
---@field noun string with its article, as in "a tensor"
---@field ctype string
---@field metatable table complete, since the FFI does not see later changes
---@field weigh fun(object: any): number the bytes that an object keeps alive
---@field has_views? fun(object: any): boolean whether those bytes would outlive the object

---@param definition stoker.internal.HandleDefinition
---@return stoker.internal.HandleClass
function handles.class(definition)
  -- Not a `$` parameter: busted remembers ffi.typeof's result by its first argument alone.
  local layout = ffi.typeof(("struct { %s *_object; double _bytes; bool _collected; }"):format(definition.ctype))
  local Handle = ffi.metatype(layout, definition.metatable)
  local noun, weigh = definition.noun, definition.weigh

  ---@param value any
  ---@return boolean
  local function is(value)
    return type(value) == "cdata" and ffi.istype(Handle, value)
  end

  ---@param object ffi.cdata*?
  ---@param what string?
  ---@param bytes number? in place of its weight, for a view of memory that is already counted
  ---@return any
  local function wrap(object, what, bytes)
    if object == nil then
      errors.raise_last(what)
    end
    local handle = Handle(object)
    if sample_start then
      sample_count = sample_count + 1
      sample_handles[sample_count] = handle
    else
      leave_to_collector(handle, bytes or weigh(object))
    end
    return handle
  end

  ---@param value any
  ---@param what string
  ---@return any
  local function unwrap(value, what)
    if not is(value) then
      errors.raise("%s: expected %s, got %s", what, noun, check.show(value))
    end
    local object = value._object
    if object == nil then
      errors.raise(
        "%s: %s was used after it was freed, by stoker.release or at the end of its sample (see keep)",
        what,
        noun
      )
    end
    return object
  end

  ---@param value any
  ---@return any
  local function keep(value)
    local object = unwrap(value, "keep")
    if not value._collected then
      leave_to_collector(value, weigh(object))
    end
    return value
  end

  local class = { noun = noun, is = is, wrap = wrap, unwrap = unwrap, keep = keep, has_views = definition.has_views }
  class.is_list = definition.metatable.__len ~= nil
  classes[#classes + 1] = class
  return class
end

---@param value any
---@return stoker.internal.HandleClass?
function handles.class_of(value)
  for _, class in ipairs(classes) do
    if class.is(value) then
      return class
    end
  end
end

---Keeps its arguments reachable up to this call. Compiled code drops a variable after its last use.
---@param ... any
function handles.hold(...) end -- luacheck: no unused args

---From here to `end_sample`, new handles belong to the sample.
function handles.begin_sample()
  sample_start = sample_count + 1
end

---Does nothing outside a sample.
function handles.end_sample()
  if not sample_start then
    return
  end
  for i = sample_count, sample_start, -1 do
    local handle = sample_handles[i]
    sample_handles[i] = false
    if not handle._collected then
      empty(handle)
    end
  end
  sample_start, sample_count = false, sample_start - 1
end

---Sets the current sample aside, if there is one, until `resume_sample` is given the result.
---@return integer|false
function handles.suspend_sample()
  local suspended = sample_start
  sample_start = false
  return suspended
end

---@param suspended integer|false
function handles.resume_sample(suspended)
  handles.end_sample()
  sample_start = suspended
end

---@param value any
---@param seen table<table, boolean>
local function release(value, seen)
  if type(value) == "table" and not seen[value] then
    seen[value] = true
    for _, item in pairs(value) do
      release(item, seen)
    end
  elseif type(value) == "cdata" and handles.class_of(value) and value._object ~= nil then
    local has_views = handles.class_of(value).has_views
    if not (has_views and has_views(value._object)) then -- Else only a collection frees the bytes.
      uncollected_bytes = math.max(0, uncollected_bytes - value._bytes)
    end
    empty(value)
  end
end

---Frees a batch, or any other value or table of values, now. Views made from it stay valid.
---@param value any
function handles.release_all(value)
  release(value, {})
end

return handles
