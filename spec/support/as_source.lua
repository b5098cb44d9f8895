---Writes plain data as Lua source, for a program that a spec runs in another process.
local function as_source(value)
  if type(value) ~= "table" then
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local items = {}
  for key, item in pairs(value) do
    items[#items + 1] = ("[%s]=%s"):format(as_source(key), as_source(item))
  end
  return "{" .. table.concat(items, ",") .. "}"
end

return as_source
