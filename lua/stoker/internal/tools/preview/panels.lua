-- Turns the fields of one sample into captioned pictures and lines of text.

local canvas = require("stoker.internal.tools.preview.canvas")
local check = require("stoker.internal.base.check")
local colours = require("stoker.internal.tools.preview.colours")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local hints = require("stoker.internal.tools.preview.hints")
local labels = require("stoker.internal.tools.labels")
local overlays = require("stoker.internal.tools.preview.overlays")
local painters = require("stoker.internal.tools.preview.painters")

local panels = {}

local MOST_PICTURES = 16 -- of one field
local MOST_NUMBERS_SHOWN = 6

---@class stoker.internal.Panel
---@field title string
---@field canvas stoker.internal.Canvas

---@class stoker.internal.Backdrop
---@field field stoker.internal.Field
---@field canvas stoker.internal.Canvas
---@field width integer of the image itself
---@field height integer

---@class stoker.internal.Card
---@field panels stoker.internal.Panel[]
---@field notes string[]
---@field backdrops stoker.internal.Backdrop[]
---@field side integer the longer side of a panel
---@field class_name fun(label: number): string?

---@class stoker.internal.View
---@field name string
---@field title string
---@field field stoker.internal.Field
---@field hint stoker.internal.Hint
---@field value any

---@param view stoker.internal.View
---@param holds boolean
---@param shape string
local function expect(view, holds, shape)
  if not holds then
    errors.raise('cannot show "%s" as %s: it is %s, not %s', view.name, view.hint.as, view.value:size(), shape)
  end
end

---@param view stoker.internal.View
---@return stoker.internal.Planes
local function planes_of(view)
  expect(view, view.value:count() > 0 and (view.value:dim() == 2 or view.value:dim() == 3), "H x W or C x H x W")
  return painters.planes(view.value)
end

---@param card stoker.internal.Card
---@param title string
---@param picture stoker.internal.Canvas
---@param remark string?
---@param exact boolean?
---@return stoker.internal.Canvas scaled
local function add(card, title, picture, remark, exact)
  local scale = card.side / math.max(picture.width, picture.height)
  local width, height = math.floor(picture.width * scale + 0.5), math.floor(picture.height * scale + 0.5)
  local scaled = picture:resized(math.max(width, 1), math.max(height, 1), exact)
  card.panels[#card.panels + 1] = { title = remark and title .. ": " .. remark or title, canvas = scaled }
  return scaled
end

---@param title string
---@param i integer
---@param count integer
---@return string
local function numbered(title, i, count)
  return count > 1 and ("%s %d/%d"):format(title, i, count) or title
end

---What takes a channel back to the range of 0 to 1. Channels beyond the means are further RGB pictures.
---@param view stoker.internal.View
---@param channel integer
---@return { channel: integer, scale: number, shift: number }
local function restoring(view, channel)
  local mean, std = view.hint.mean or view.field.mean or {}, view.hint.std or view.field.std or {}
  local like = (channel - 1) % 3 + 1
  return {
    channel = channel,
    scale = (std[channel] or std[like] or std[1] or 1) / (dtypes.WHITE[view.value:dtype()] or 1),
    shift = mean[channel] or mean[like] or mean[1] or 0,
  }
end

---@param card stoker.internal.Card
---@param view stoker.internal.View
---@param title string
---@param planes stoker.internal.Planes
---@param first integer of three channels, or the only one
---@param in_colour boolean
local function add_image(card, view, title, planes, first, in_colour)
  local picture, remark
  if in_colour then
    local red, blue = first, first + 2
    if view.hint.order == "bgr" then
      red, blue = blue, red
    end
    picture, remark =
      painters.colour(planes, { restoring(view, red), restoring(view, first + 1), restoring(view, blue) })
  elseif view.value:dtype() == "uint16" then -- Usually depth, which fills little of its range.
    picture, remark = painters.map(planes, first)
  else
    local grey = restoring(view, first)
    picture, remark = painters.colour(planes, { grey, grey, grey })
  end
  local scaled = add(card, title, picture, remark)
  table.insert(card.backdrops, { field = view.field, canvas = scaled, width = planes.width, height = planes.height })
end

-- The ways to show a field, in the order of their turns: images, what glows on a copy of an image,
-- what is drawn on the image itself, and the rest.
---@alias stoker.internal.Way fun(card: stoker.internal.Card, view: stoker.internal.View, on: stoker.internal.Backdrop?)
---@alias stoker.internal.Ways table<string, stoker.internal.Way>
---@type stoker.internal.Ways, stoker.internal.Ways, stoker.internal.Ways, stoker.internal.Ways
local pictures, glow, draw, show = {}, {}, {}, {}

function pictures.image(card, view)
  local planes = planes_of(view)
  local triples = math.floor(planes.channels / 3)
  local count = triples + planes.channels % 3
  for i = 1, math.min(count, MOST_PICTURES) do
    add_image(
      card,
      view,
      numbered(view.title, i, count),
      planes,
      i <= triples and 3 * i - 2 or 2 * triples + i,
      i <= triples
    )
  end
end

-- A long clip is shown by frames spread over all of it.
function pictures.clip(card, view)
  local frames = view.value
  expect(view, frames:count() > 0 and frames:dim() >= 3 and frames:dim() <= 5, "a clip")
  local height, width = frames:size(frames:dim() - 1), frames:size(frames:dim())
  local channels = frames:size(frames:dim() == 3 and 1 or 2) % 3 == 0 and 3 or 1
  frames = (frames:dim() == 5 and frames:transpose(2, 3) or frames):contiguous():view(-1, channels, height, width)
  local count = frames:size(1)
  local shown = math.min(count, MOST_PICTURES)
  for k = 1, shown do
    local i = 1 + math.floor((k - 1) * (count - 1) / math.max(shown - 1, 1))
    add_image(card, view, numbered(view.title, i, count), painters.planes(frames[i]), 1, channels == 3)
  end
end

function show.map(card, view)
  local planes = planes_of(view)
  for channel = 1, math.min(planes.channels, MOST_PICTURES) do
    add(card, numbered(view.title, channel, planes.channels), painters.map(planes, channel))
  end
end

function show.mask(card, view)
  if view.value:dim() == 4 then -- A clip in segments.
    view.value = view.value:contiguous():view(-1, view.value:size(3), view.value:size(4))
  end
  local planes = planes_of(view)
  for channel = 1, math.min(planes.channels, MOST_PICTURES) do
    local picture, values = painters.mask(planes, channel)
    local scaled, left = add(card, numbered(view.title, channel, planes.channels), picture, nil, true), 0
    for _, value in ipairs(values) do
      if left < scaled.width * 0.8 then
        left = left + scaled:tag(left, scaled.height, ("%.6g"):format(value), colours.label(value))
      end
    end
  end
end

function show.flow(card, view)
  local planes = planes_of(view)
  expect(view, planes.channels >= 2, "2 x H x W")
  local across = view.hint.order == "yx" and 2 or 1
  add(card, view.title, painters.flow(planes, across, 3 - across))
end

function show.text(card, view)
  local value, text = view.value, tostring(view.value)
  local present = type(value) == "cdata" and labels.of_multi_hot(view.field, value, card.class_name)
  local soft = type(value) == "cdata" and labels.describe_soft(view.field, value, card.class_name)
  if present then
    local names = {}
    for i, label in ipairs(present) do
      names[i] = card.class_name(label)
    end
    text = #names > 0 and table.concat(names, ", ") or "(none)"
  elseif soft then
    text = soft
  elseif type(value) == "number" then
    local name = labels.is_label(view.field) and card.class_name(value)
    text = (value % 1 == 0 and "%.0f" or "%.4g"):format(value) .. (name and " (" .. name .. ")" or "")
  elseif type(value) == "table" then
    text = "(a table)"
  elseif type(value) == "cdata" and (value:count() == 0 or value:count() > MOST_NUMBERS_SHOWN) then
    text = ("[%s]"):format(value:size())
  elseif type(value) == "cdata" then
    local numbers = value:contiguous():view(value:count()):totable()
    text = ("%.4g "):rep(#numbers):format(unpack(numbers)):sub(1, -2)
  end
  card.notes[#card.notes + 1] = view.title .. "=" .. text
end

function show.hidden() end

function glow.heatmaps(card, view, backdrop)
  local planes = planes_of(view)
  local picture = backdrop and backdrop.canvas or canvas.new(planes.width, planes.height)
  add(card, view.title, overlays[view.hint.as](picture, planes, view.hint))
end

glow.limbs = glow.heatmaps

function glow.masks(card, view, backdrop)
  local masks = view.value
  expect(view, masks:dim() == 3 and masks:size(2) * masks:size(3) > 0, "N x H x W")
  add(card, view.title, overlays.masks(backdrop and backdrop.canvas or canvas.new(masks:size(3), masks:size(2)), masks))
end

---@param view stoker.internal.View
---@param backdrop stoker.internal.Backdrop
---@return stoker.internal.Placement
local function placement(view, backdrop)
  local picture, relative = backdrop.canvas, view.hint.relative
  return {
    canvas = picture,
    scale_x = picture.width / (relative and 1 or backdrop.width),
    scale_y = picture.height / (relative and 1 or backdrop.height),
  }
end

function draw.boxes(card, view, backdrop)
  local rows = view.value:dim() == 1 and view.value:unsqueeze(1) or view.value
  expect(view, rows:dim() == 2 and rows:size(2) >= view.hint.column + 3, "rows with four coordinates")
  if not backdrop then
    return show.text(card, view)
  end
  overlays.boxes(placement(view, backdrop), rows:totable(), view.hint, card.class_name)
end

function draw.keypoints(card, view, backdrop)
  local people = view.value:dim() == 2 and view.value:unsqueeze(1) or view.value
  expect(view, people:dim() == 3 and people:size(3) >= 2, "rows with two coordinates")
  if not backdrop then
    return show.text(card, view)
  end
  for _, joints in ipairs(people:totable()) do
    overlays.keypoints(placement(view, backdrop), joints, view.hint)
  end
end

---The image that a hint names, or else the first in the field's own table, or else the first of all.
---@param card stoker.internal.Card
---@param view stoker.internal.View
---@return stoker.internal.Backdrop?
local function backdrop_for(card, view)
  local wanted, parent = view.hint.on, view.name:match("^.*%.")
  for _, backdrop in ipairs(card.backdrops) do
    local field = backdrop.field
    if field.name == wanted or field.own_name == wanted or not wanted and field.name:match("^.*%.") == parent then
      return backdrop
    end
  end
  if wanted then
    errors.raise('fields.%s.preview: on must name an image, but "%s" is not one', view.name, wanted)
  end
  return card.backdrops[1]
end

---@param field stoker.internal.Field
---@param value any
---@param hint stoker.internal.Hint
---@return stoker.internal.View
local function view_of(field, value, hint)
  if type(value) == "cdata" and hint.select then
    local selected, part = pcall(function()
      return value[hint.select]
    end)
    if not selected then
      errors.raise("fields.%s.preview: select: %s", field.name, (tostring(part):gsub("^[^:]*:%d+: ", "")))
    end
    value = part
  end
  if type(value) ~= "cdata" and hint.as ~= "text" and hint.as ~= "hidden" then
    errors.raise('cannot show "%s" as %s: it is not a tensor', field.name, hint.as)
  end
  return { name = field.name, title = hint.title or hint.key or field.name, field = field, hint = hint, value = value }
end

---@param fields stoker.internal.Field[]
---@param row integer the sample's place in the batch
---@param side integer
---@param class_name fun(label: number): string?
---@return stoker.internal.Card
function panels.of_sample(fields, row, side, class_name)
  local card = { panels = {}, notes = {}, backdrops = {}, side = side, class_name = class_name }
  local views = {}
  for _, field in ipairs(fields) do
    local value = field.sample(row)
    for _, hint in ipairs(value ~= nil and hints.of(field, value) or {}) do
      local shown = value
      if hint.key then
        shown = check.type(value, ("fields.%s.preview: a field shown by key"):format(field.name), "table")[hint.key]
      end
      views[#views + 1] = shown ~= nil and view_of(field, shown, hint) or nil
    end
  end
  for _, stage in ipairs({ pictures, glow, draw, show }) do
    for _, view in ipairs(views) do
      if stage[view.hint.as] then
        stage[view.hint.as](card, view, backdrop_for(card, view))
      end
    end
  end
  return card
end

return panels
