-- Makes a class of handles act as a list of strings, wherever its items are kept.

---@class stoker.internal.ListAccess
---@field length fun(list: any): integer
---@field item fun(list: any, index: any): string
---@field refuse_assignment fun()

---Adds `totable` to `methods`, and gives the metamethods for `#`, indexing and iteration.
---@param methods table
---@param access stoker.internal.ListAccess
---@return table metatable
return function(methods, access)
  local length, item = access.length, access.item

  ---@param list any
  ---@param index integer
  ---@return integer?, string?
  local function next_item(list, index)
    if index < length(list) then
      return index + 1, item(list, index + 1)
    end
  end

  ---@param list any
  ---@return function, any, integer
  local function items(list)
    return next_item, list, 0
  end

  ---@param list any
  ---@return string[]
  function methods.totable(list)
    local texts = {}
    for i = 1, length(list) do
      texts[i] = item(list, i)
    end
    return texts
  end

  return {
    __len = length,
    __ipairs = items,
    __pairs = items,
    __index = function(list, key)
      if type(key) == "string" then
        return methods[key]
      end
      return item(list, key)
    end,
    __newindex = access.refuse_assignment,
    __tostring = function(list)
      return list._object == nil and "strings (freed)" or ("strings (%d)"):format(length(list))
    end,
  }
end
