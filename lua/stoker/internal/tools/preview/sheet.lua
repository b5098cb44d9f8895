-- Lays out a contact sheet: a title, then for each sample a heading and its captioned panels.

local canvas = require("stoker.internal.tools.preview.canvas")
local colours = require("stoker.internal.tools.preview.colours")
local font = require("stoker.internal.tools.preview.font")

local sheet = {}

local LINE = font.HEIGHT + 3
local PANEL_GAP, CARD_GAP = 6, 14
local WIDEST = 1620 -- unless one panel is wider
local NARROWEST_CARD = 20 * font.WIDTH
local MOST_HEADING_LINES = 4

---@param text string
---@param width integer in pixels
---@return string
local function shortened(text, width)
  local room = math.floor(width / font.WIDTH)
  return #text > room and text:sub(1, math.max(room - 2, 0)) .. ".." or text
end

---@param notes string[]
---@param width integer in pixels
---@return string[]
local function wrapped(notes, width)
  local lines = {}
  for _, note in ipairs(notes) do
    local joined = #lines > 0 and lines[#lines] .. "  " .. note
    if joined and (#joined * font.WIDTH <= width or #lines == MOST_HEADING_LINES) then
      lines[#lines] = shortened(joined, width)
    else
      lines[#lines + 1] = shortened(note, width)
    end
  end
  return lines
end

---Places pictures in rows of equal length, on a grid as large as the largest.
---@param pictures stoker.internal.Canvas[]
---@param gap integer
---@param heading string[]
---@param margin integer
---@return stoker.internal.Canvas
local function grid(pictures, gap, heading, margin)
  local width, height = 0, 0
  for _, picture in ipairs(pictures) do
    width, height = math.max(width, picture.width + gap), math.max(height, picture.height + gap)
  end
  local rows = math.ceil(#pictures / math.max(1, math.floor((WIDEST + gap) / math.max(width, 1))))
  local columns = math.ceil(#pictures / math.max(rows, 1))
  local inner_width = math.max(columns * width - gap, NARROWEST_CARD)
  local lines = wrapped(heading, inner_width)
  local top = margin + #lines * LINE + math.floor(margin / 2)
  local whole = canvas.new(inner_width + 2 * margin, top + math.max(rows * height - gap, 0) + margin, colours.PAPER)
  for i, line in ipairs(lines) do
    whole:text(margin, margin + (i - 1) * LINE, line, colours.INK)
  end
  for i, picture in ipairs(pictures) do
    whole:paste(picture, margin + (i - 1) % columns * width, top + math.floor((i - 1) / columns) * height)
  end
  return whole
end

---@param panel stoker.internal.Panel
---@return stoker.internal.Canvas
local function captioned(panel)
  local picture = panel.canvas
  local width = math.max(picture.width, NARROWEST_CARD)
  local whole = canvas.new(width, picture.height + LINE + 1, colours.PAPER)
  whole:paste(picture, 0, 0)
  whole:text(0, picture.height + 3, shortened(panel.title, width), colours.FAINT)
  return whole
end

---@param title string[] its phrases
---@param cards stoker.internal.Card[]
---@return stoker.Tensor pixels
function sheet.draw(title, cards)
  local blocks = {}
  for i, card in ipairs(cards) do
    local pictures = {}
    for k, panel in ipairs(card.panels) do
      pictures[k] = captioned(panel)
    end
    blocks[i] = grid(pictures, PANEL_GAP, card.notes, 0)
  end
  return grid(blocks, CARD_GAP, title, CARD_GAP).pixels
end

return sheet
