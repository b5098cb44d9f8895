-- A sample on its way through transforms and into a batch.
--
-- It is taken apart when its values are first needed, and put together again only if a user's function asks for it.
-- Most samples have one spatial value, so the loops here treat the first apart: LuaJIT cannot compile a loop that
-- never repeats.

local check = require("stoker.internal.base.check")
local count_keys = require("stoker.internal.base.traversal").count
local errors = require("stoker.internal.base.errors")
local kinds = require("stoker.internal.values.kinds")
local layouts = require("stoker.internal.values.layout")
local misfit = require("stoker.internal.values.misfit")
local new_table = require("table.new")
local next = require("stoker.internal.base.traversal").next
local steps = require("stoker.internal.values.steps")

---@class stoker.internal.Sample
---@field [integer] any the value at each place; only the first, the sample itself, until there is a layout
---@field layout stoker.internal.Layout?
---@field key_count integer? of the sample itself, if it is a table that has not been handed out since
---@field what string the transform that is running, for messages
---@field watch? fun(sample: any, width: integer, height: integer) tells `stoker check` of each geometric transform
local Sample = {}
Sample.__index = Sample

local kind_of, type = kinds.of, type

---@param value any
---@return stoker.internal.Sample
function Sample.new(value)
  local self = setmetatable(new_table(4, 3), Sample)
  self:set(value)
  return self
end

---The sample as a table, or the single value that it is. The original is never changed.
---@return any
function Sample:get()
  if self.layout then
    self[1] = layouts.build(self.layout, self)
  end
  self.layout, self.key_count = nil, nil
  return self[1]
end

---Counting keys ends a trace. Were it left to `open`, which every transform calls, each of those calls would end one.
---@param value any
function Sample:set(value)
  self[1], self.layout, self.key_count = value, nil, type(value) == "table" and count_keys(value) or nil
end

-- An object with more entries than this is a script's own data, and not made for each sample. It is searched only once.
local LARGE_OBJECT = 1000
local large_bystanders = setmetatable({}, { __mode = "k" })

---An object with nothing in it to move is not copied.
---@type stoker.internal.IsWhole
local function is_bystander(_, object)
  if getmetatable(object) == nil or large_bystanders[object] then
    return large_bystanders[object]
  end
  local queue, seen, entries = { object }, { [object] = true }, 0
  for _, holder in ipairs(queue) do
    for _, value in next, holder do
      local kind = kind_of(value)
      if kind and (kind.move or kind.flip) then
        return false
      elseif type(value) == "table" and not seen[value] then
        queue[#queue + 1], seen[value] = value, true
      end
      entries = entries + 1
    end
  end
  large_bystanders[object] = entries > LARGE_OBJECT or nil
  return true
end

---Takes the sample apart for a transform.
---@param recent stoker.internal.Layout[] those that this transform has met
---@param what string
---@return boolean has_spatial_values
function Sample:open(recent, what)
  self.layout = self.layout or layouts.read(self, is_bystander, recent)
  self.what = what
  return self.layout.spatial[1] ~= nil
end

---@param at integer
---@return integer width
---@return integer height
function Sample:_size_at(at)
  local width, height = self.layout[at].kind.size(self[at])
  return width, height
end

---The first spatial value that has pixels, if there is one.
---@return any
function Sample:_first_picture()
  for _, at in ipairs(self.layout.spatial) do
    if self.layout[at].kind.pixels then
      return self[at]
    end
  end
end

---The size that all the spatial values must share.
---@return integer width
---@return integer height
function Sample:size()
  local layout = self.layout --[[@as stoker.internal.Layout]]
  local spatial = layout.spatial
  local width, height = self:_size_at(spatial[1])
  for i = 2, #spatial do
    local w, h = self:_size_at(spatial[i])
    if w ~= width or h ~= height then
      local message = '%s: sizes differ: "%s" is %dx%d, but "%s" is %dx%d (T.On restricts a transform)'
      local first, other = self:_first_picture(), spatial[i]
      message = message:format(self.what, layout[spatial[1]].name, width, height, layout[other].name, w, h)
      misfit.unlike(first, self[other], message)
    end
  end
  if Sample.watch then
    Sample.watch(self, width, height)
  end
  return width, height
end

---Raises unless a crop of w x h fits in the sample's size.
---@param w integer
---@param h integer
---@param width integer
---@param height integer
function Sample:check_fits(w, h, width, height)
  if w > width or h > height then
    local message = "%s: a crop of %dx%d does not fit in %dx%d (width x height); resize or pad it first"
    misfit.too_small(self:_first_picture(), w, h, message:format(self.what, w, h, width, height))
  end
end

---@param self stoker.internal.Sample
---@param at integer
---@param change fun(kind: stoker.internal.Kind, value: any, ...): any
---@return boolean is_same_kind
local function replace(self, at, change, a, b, c, d)
  local place = self.layout[at]
  local value = change(place.kind, self[at], a, b, c, d)
  if type(value) == "nil" then
    errors.raise("%s: nothing was returned for %s", self.what, place.name and check.show(place.name) or "the value")
  end
  self[at] = value
  return kind_of(value) == place.kind
end

---@param self stoker.internal.Sample
---@param change fun(kind: stoker.internal.Kind, value: any, ...): any
local function replace_all(self, change, a, b, c, d)
  local spatial = self.layout.spatial
  local is_same_layout = replace(self, spatial[1], change, a, b, c, d)
  for i = 2, #spatial do
    is_same_layout = replace(self, spatial[i], change, a, b, c, d) and is_same_layout
  end
  if not is_same_layout then -- Such as a list of crops, which later transforms must reach.
    self:get()
  end
end

---@type fun(kind: stoker.internal.Kind, value: any, change: function): any
local function call(_, value, change)
  return (change(value))
end

---Replaces each spatial value by `change(value)`.
---@param change fun(value: any): any
function Sample:map(change)
  replace_all(self, call, change)
end

---@type fun(kind: stoker.internal.Kind, value: any, step: stoker.Step): any
local function move(kind, value, step)
  return (kind.move(value, step))
end

---Moves every spatial value by the step that `steps[name]` makes of the other arguments.
---@param name string
function Sample:move(name, a, b, c, d, e, f)
  if self.layout or self:open({}, self.what) then
    local width, height = self:_size_at(self.layout.spatial[1])
    if self.layout.drawn[1] and (name == "hflip" or name == "vflip") then
      for _, at in ipairs(self.layout.drawn) do
        self[at] = self.layout[at].kind.flip(self[at], name)
      end
    end
    replace_all(self, move, steps[name](width, height, a, b, c, d, e, f))
  end
end

---@type fun(kind: stoker.internal.Kind, value: any, change: function, ...): any
local function recolor(kind, value, change, a, b, c)
  if not kind.recolor then
    return value
  end
  return (kind.recolor(value, change, a, b, c))
end

---Replaces each image that colour touches by `change(image, a, b, c)`.
---@param change fun(picture: stoker.Image, ...): stoker.Image
function Sample:recolor(change, a, b, c)
  if self.layout or self:open({}, self.what) then
    replace_all(self, recolor, change, a, b, c)
  end
end

return Sample
