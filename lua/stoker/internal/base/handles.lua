-- Lua values that own a reference to a C object.
--
-- A handle made during a sample is released when the sample ends, with no finalizer to pay for.
-- Any other is left to the collector. A released handle is empty, so using it is an error and
-- not a crash.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local methods = require("stoker.internal.base.methods")
local pairs = require("stoker.internal.base.traversal").pairs

local handles = {}

local istype, type = ffi.istype, type

-- The collector sees a few bytes for each handle, not the megabytes behind it, so we prompt it.
local BYTES_BETWEEN_COLLECTIONS = 96 * 2 ^ 20
local uncollected_bytes = 0

-- Samples nest when a script uses another loader, so their handles form a stack.
local sample_handles, sample_count = {}, 0
---@type integer|false where the current sample's handles begin
local sample_start = false

-- Looked up now: a finalizer may run while the state closes, after the library's handle has gone.
local release_object = C.stk_release

---A chain of tests, one for each class. A loop would keep its callers from compiling into one trace.
---@type fun(value: any): stoker.internal.HandleClass?
handles.class_of = function() end

---@param handle any
local function empty(handle)
  local object = handle._object
  handle._object = nil
  release_object(object)
end

---@param bytes number
local function count_uncollected(bytes)
  uncollected_bytes = uncollected_bytes + bytes
  if bytes > 0 and uncollected_bytes > BYTES_BETWEEN_COLLECTIONS + bytes then
    uncollected_bytes = bytes
    collectgarbage()
  end
end

---Counts memory that objects took after their handles were made.
---@param bytes number? by default, the pixels that images have come to hold
function handles.grew(bytes)
  if not sample_start then
    count_uncollected(bytes or C.stk_image_newly_held())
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
---@field share fun(object: any, bytes: number?): any owns a new reference to an object

---@class stoker.internal.HandleDefinition
---@field noun string with its article, as in "a tensor"
---@field ctype string
---@field methods table
---@field metatable table complete, since the FFI does not see later changes
---@field weigh fun(object: any): number the bytes that an object keeps alive
---@field has_views? fun(object: any): boolean whether those bytes would outlive the object

---@param definition stoker.internal.HandleDefinition
---@return stoker.internal.HandleClass
function handles.class(definition)
  -- Not a `$` parameter: busted remembers ffi.typeof's result by its first argument alone.
  local layout = ffi.typeof(("struct { %s *_object; double _bytes; bool _collected; }"):format(definition.ctype))
  local Handle = ffi.metatype(layout, definition.metatable)
  local noun, weigh, pointer = definition.noun, definition.weigh, ffi.typeof(definition.ctype .. " *")

  ---@param value any
  ---@return boolean
  local function is(value)
    return type(value) == "cdata" and istype(Handle, value)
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

  ---@param object any
  ---@param bytes number?
  ---@return any
  local function share(object, bytes)
    return (wrap(ffi.cast(pointer, C.stk_retain(object)), nil, bytes))
  end

  local class =
    { share = share, noun = noun, is = is, wrap = wrap, unwrap = unwrap, keep = keep, has_views = definition.has_views }
  class.is_list = definition.metatable.__len ~= nil
  local earlier = handles.class_of
  handles.class_of = function(value)
    return is(value) and class or earlier(value)
  end
  methods.explain_missing(definition.methods, noun)
  return class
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
  C.stk_image_newly_held() -- Those pixels went with their samples.
end

---@type table<table, table<any, any>>
local limits = setmetatable({}, { __mode = "k" })

---Says that, of the handles in a table, only these are its own to release.
---@param value any
---@param own table<any, any>
---@return any value
function handles.limit_release(value, own)
  if type(value) == "table" then
    limits[value] = setmetatable(own, getmetatable(limits))
  end
  return value
end

---Calls `visit(handle, class, argument)` for each handle that a table owns.
---@param holder table
---@param visit fun(handle: any, class: stoker.internal.HandleClass, argument: any)
---@param argument any
---@param seen table<table, boolean>? made only for tables within tables
---@param only table<any, any>?
local function walk(holder, visit, argument, seen, only)
  only = limits[holder] or only
  for _, item in pairs(holder) do
    if type(item) == "table" then
      seen = seen or { [holder] = true }
      if not seen[item] then
        seen[item] = true
        walk(item, visit, argument, seen, only)
      end
    elseif type(item) == "cdata" and (not only or only[item]) then
      local class = handles.class_of(item)
      if class then
        visit(item, class, argument)
      end
    end
  end
end

---@type fun(handle: any, class: stoker.internal.HandleClass, found: table)
local function note(handle, class, found)
  found[handle] = class
end

---The handles that a value or its tables own, each with its class.
---@param value any
---@return table<any, stoker.internal.HandleClass>
function handles.within(value)
  local found = {}
  walk(type(value) == "table" and value or { value }, note, found)
  return found
end

---@type fun(handle: any, class: stoker.internal.HandleClass)
local function release(handle, class)
  local object = handle._object
  if object ~= nil then
    local is_shared = class.has_views and class.has_views(object)
    if not is_shared then -- Else only a collection frees the bytes.
      uncollected_bytes = math.max(0, uncollected_bytes - handle._bytes)
    end
    empty(handle._collected and ffi.gc(handle, nil) or handle)
  end
end

---Frees a batch, or any other value or table of values, now. Views made from it stay valid.
---@param value any
function handles.release_all(value)
  walk(type(value) == "table" and value or { value }, release)
end

return handles
