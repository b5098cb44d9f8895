-- A number in a text file of labels.

---@param text string
---@return number? number unless the text is not a finite decimal
return function(text)
  local number = not text:find("[^%d.eE+-]") and tonumber(text)
  return number and math.abs(number) < math.huge and number or nil
end
