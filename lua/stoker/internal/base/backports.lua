-- Supplies what the LuaJIT of Torch7's distribution, 2.1.0-beta1, lacks. Every later one is left as it is.

---@param source table
---@param first integer
---@param last integer
---@param to integer
---@param target table?
---@return table target
local function move(source, first, last, to, target)
  target = target or source
  local shift = to - first
  local overwrites_unread = shift > 0 and rawequal(source, target)
  for i = overwrites_unread and last or first, overwrites_unread and first or last, overwrites_unread and -1 or 1 do
    target[i + shift] = source[i]
  end
  return target
end

rawset(table, "move", rawget(table, "move") or move)
