-- Python's rounding, which torchvision's sizes and offsets follow.

---The nearest whole number; halves go to the even one.
---@param x number
---@return integer
return function(x)
  local nearest = math.floor(x + 0.5)
  return nearest - x == 0.5 and nearest - nearest % 2 or nearest
end
