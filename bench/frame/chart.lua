-- The headline rows as a bar chart in SVG. It has a background of its own, so it reads the same on a light page and
-- on a dark one.

local WIDTH, MARGIN, TOP, BOTTOM = 860, 20, 72, 36
local ROW_HEIGHT, BAR_HEIGHT, WHISKER_HEIGHT = 40, 20, 10
local AXIS_LEFT, AXIS_WIDTH, MOST_TICKS = 370, 335, 8
local PAPER, RULE, INK, FAINT, BAR = "#ffffff", "#d0d7de", "#1f2328", "#59636e", "#f0883e"

local TITLE = "stoker's rate as a multiple of the fastest peer's"
local LEGEND = "A bar is the median of the rounds, and the line across it is their range. The dashed line is the peer."
local ESCAPES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" }

---@param x number
---@param y number
---@param attributes string
---@param words string
---@return string
local function text(x, y, attributes, words)
  local escaped = words:gsub("[&<>]", ESCAPES):gsub("%c", " ") -- XML has no way to write most control characters.
  return ('<text x="%.1f" y="%.1f" %s>%s</text>'):format(x, y, attributes, escaped)
end

local STRONG, SMALL = ('font-size="14" fill="%s"'):format(INK), ('font-size="12" fill="%s"'):format(FAINT)

---The chart is drawn from the figures as the tables round them, so the two cannot differ.
---@param summary bench.Summary
---@return number ratio, number least, number most
local function figures_of(summary)
  local ratio = summary.ratio:gsub(",", "")
  local least, most = (summary.range or ""):gsub(",", ""):match("^(%S+) to (%S+)$")
  return tonumber(ratio) or 0, tonumber(least or ratio) or 0, tonumber(most or ratio) or 0
end

---@param largest number
---@return number step 1, 2 or 5 times a power of ten
local function tick_step(largest)
  local power = 1
  while true do
    for _, step in ipairs({ power, 2 * power, 5 * power }) do
      if largest <= step * MOST_TICKS then
        return step
      end
    end
    power = 10 * power
  end
end

---@param summary bench.Summary
---@param y number the middle of its bar
---@param scale number pixels for a ratio of 1
---@return string
local function bar(summary, y, scale)
  local ratio, least, most = figures_of(summary)
  local left, right = AXIS_LEFT + least * scale, AXIS_LEFT + most * scale
  local parts = {
    text(MARGIN, y - 2, STRONG, (summary.title:gsub("`", ""))),
    text(MARGIN, y + 13, SMALL, "peer: " .. summary.other),
    ('<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>'):format(
      AXIS_LEFT,
      y - BAR_HEIGHT / 2,
      ratio * scale,
      BAR_HEIGHT,
      BAR
    ),
    text(AXIS_LEFT + AXIS_WIDTH + 54, y + 5, STRONG .. ' font-weight="bold" text-anchor="end"', summary.ratio .. "×"),
  }
  if summary.range then
    local top = y - WHISKER_HEIGHT / 2
    local path = '<path d="M%.1f %dv%dM%.1f %dH%.1fM%.1f %dv%d" stroke="%s" stroke-width="1.5"/>'
    parts[#parts + 1] = path:format(left, top, WHISKER_HEIGHT, left, y, right, right, top, WHISKER_HEIGHT, INK)
    parts[#parts + 1] = text(AXIS_LEFT + AXIS_WIDTH + 62, y + 5, SMALL, summary.range)
  end
  return table.concat(parts, "\n")
end

---@param summaries bench.Summary[] each with a ratio
---@return string
return function(summaries)
  local largest = 1
  for _, summary in ipairs(summaries) do
    largest = math.max(largest, (select(3, figures_of(summary))))
  end
  local step, axis_bottom = tick_step(largest), TOP + #summaries * ROW_HEIGHT
  local ticks, height = math.ceil(largest / step), axis_bottom + BOTTOM
  local scale = AXIS_WIDTH / (ticks * step)
  local parts = {
    ('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d" role="img" %s>'):format(
      WIDTH,
      height,
      WIDTH,
      height,
      'font-family="Helvetica, Arial, sans-serif"'
    ),
    ("<title>%s</title>"):format(TITLE),
    ('<rect x="0.5" y="0.5" width="%d" height="%d" rx="6" fill="%s" stroke="%s"/>'):format(
      WIDTH - 1,
      height - 1,
      PAPER,
      RULE
    ),
    text(MARGIN, 32, ('font-size="17" font-weight="bold" fill="%s"'):format(INK), TITLE),
    text(MARGIN, 52, SMALL, LEGEND),
  }
  for tick = 0, ticks do
    local x = AXIS_LEFT + tick * step * scale
    parts[#parts + 1] = ('<path d="M%.1f %dV%d" stroke="%s"/>'):format(x, TOP, axis_bottom, RULE)
    parts[#parts + 1] = text(x, axis_bottom + 18, SMALL .. ' text-anchor="middle"', tick * step .. "×")
  end
  for i, summary in ipairs(summaries) do
    parts[#parts + 1] = bar(summary, TOP + (i - 0.5) * ROW_HEIGHT, scale)
  end
  local peer = '<path d="M%.1f %dV%d" stroke="%s" stroke-dasharray="4 3"/>'
  parts[#parts + 1] = peer:format(AXIS_LEFT + scale, TOP, axis_bottom, INK)
  return table.concat(parts, "\n") .. "\n</svg>\n"
end
