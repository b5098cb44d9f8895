-- Lays out a contact sheet: a title, then for each sample a heading and its captioned panels.

local canvas = require("stoker.internal.tools.preview.canvas")
local colours = require("stoker.internal.tools.preview.colours")
local font = require("stoker.internal.tools.preview.font")

local sheet = {}

local LINE = font.HEIGHT + 3
local PANEL_GAP, CARD_GAP = 6, 14
local WIDEST = 1620 -- unless one panel is wider
local NARROWEST_CARD = 20 * font.WIDTH
local MOST_HEADING_LINES = 7

---@param text string
---@param width integer in pixels
---@return string
local function shortened(text, width)
  local room = math.floor(width / font.WIDTH)
  return #text > room and text:sub(1, math.max(room - 2, 0)) .. ".." or text
end

---A note that is too long for a line gets a second one, which begins at a space if it can.
---@param notes string[]
---@param width integer in pixels
---@return string[]
function sheet.heading(notes, width)
  local lines, room = {}, math.floor(width / font.WIDTH)
  local function add(text, fresh)
    local joined = #lines > 0 and lines[#lines] .. "  " .. text
    if joined and (#joined <= room and not fresh or #lines == MOST_HEADING_LINES) then
      lines[#lines] = shortened(joined, width)
    else
      lines[#lines + 1] = shortened(text, width)
    end
  end
  for _, note in ipairs(notes) do
    local start = note:sub(1, room + 1)
    local first = #note <= room and note or start:match("^(.+,) ") or start:match("^(.+) ") or note:sub(1, room)
    add(first, first ~= note)
    if first ~= note then
      add((note:sub(#first + 1):gsub("^ ", "")), true)
    end
  end
  return lines
end

---Places pictures in rows of equal length, on a grid as large as the largest.
---@param pictures stoker.internal.Canvas[]
---@param gap integer
---@return stoker.internal.Canvas
local function grid(pictures, gap)
  local width, height = 0, 0
  for _, picture in ipairs(pictures) do
    width, height = math.max(width, picture.width + gap), math.max(height, picture.height + gap)
  end
  local rows = math.ceil(#pictures / math.max(1, math.floor((WIDEST + gap) / math.max(width, 1))))
  local columns = math.ceil(#pictures / math.max(rows, 1))
  local whole =
    canvas.new(math.max(columns * width - gap, NARROWEST_CARD), math.max(rows * height - gap, 1), colours.PAPER)
  for i, picture in ipairs(pictures) do
    whole:paste(picture, (i - 1) % columns * width, math.floor((i - 1) / columns) * height)
  end
  return whole
end

---@param picture stoker.internal.Canvas
---@param lines string[]
---@param line_count integer how many to leave room for
---@param margin integer
---@return stoker.internal.Canvas
local function headed(picture, lines, line_count, margin)
  local top = margin + line_count * LINE + math.floor(margin / 2)
  local whole = canvas.new(picture.width + 2 * margin, top + picture.height + margin, colours.PAPER)
  for i, line in ipairs(lines) do
    whole:text(margin, margin + (i - 1) * LINE, line, colours.INK)
  end
  whole:paste(picture, margin, top)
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
  local blocks, headings, line_count = {}, {}, 0
  for i, card in ipairs(cards) do
    local pictures = {}
    for k, panel in ipairs(card.panels) do
      pictures[k] = captioned(panel)
    end
    blocks[i] = grid(pictures, PANEL_GAP)
    headings[i] = sheet.heading(card.notes, blocks[i].width)
    line_count = math.max(line_count, #headings[i])
  end
  for i, block in ipairs(blocks) do
    blocks[i] = headed(block, headings[i], line_count, 0) -- One count for all keeps the samples of a row level.
  end
  local whole = grid(blocks, CARD_GAP)
  local lines = sheet.heading(title, whole.width)
  return headed(whole, lines, #lines, CARD_GAP).pixels
end

return sheet
