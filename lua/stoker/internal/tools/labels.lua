-- Recognises the fields that hold a sample's classes.

local labels = {}

local NAMES = { target = true, label = true }

---@param field stoker.internal.Field
---@return boolean
function labels.is_label(field)
  return NAMES[field.name] or NAMES[field.own_name] or false
end

---From a label to its name in the script's `classes`, if it has one.
---@param loader stoker.Loader
---@param settings stoker.LoaderSettings
---@return fun(label: number): string?
function labels.class_names(loader, settings)
  local object = loader:dataset()
  local rule = object.accepts and object.accepts.label_base
  local base = tonumber(settings.options.label_base or rule and rule.default) or 1
  local classes = (type(object.classes) == "table" or type(object.classes) == "cdata") and object.classes or {}
  return function(label)
    local position = label - base + 1
    return position >= 1 and position <= #classes and position % 1 == 0 and tostring(classes[position]) or nil
  end
end

---The label that comes before the first class's, if a value has a number for each of the script's classes.
---@param field stoker.internal.Field
---@param value stoker.Tensor
---@param class_name fun(label: number): string?
---@return integer?
local function label_before(field, value, class_name)
  local before, length = class_name(0) and -1 or 0, value:count()
  local is_row = labels.is_label(field) and value:dim() == 1 and class_name(before + length)
  return is_row and not class_name(before + length + 1) and before or nil
end

---The classes of a multi-hot vector: one that has a 0 or a 1 for each of the script's classes.
---@param field stoker.internal.Field
---@param value stoker.Tensor
---@param class_name fun(label: number): string?
---@return integer[]?
function labels.of_multi_hot(field, value, class_name)
  local before, present = label_before(field, value, class_name), {}
  for place, flag in ipairs(before and value:totable() or {}) do
    if flag == 1 then
      present[#present + 1] = before + place
    elseif flag ~= 0 then
      return nil
    end
  end
  return before and present
end

---The two likeliest classes of a soft label, such as "0.62 cat, 0.29 dog".
---@param field stoker.internal.Field
---@param value stoker.Tensor
---@param class_name fun(label: number): string?
---@return string?
function labels.describe_soft(field, value, class_name)
  local before = label_before(field, value, class_name)
  if not (before and value:min() >= 0 and math.abs(value:sum() - 1) < 0.01) then
    return nil
  end
  local shares, parts = value:totable(), {}
  for i = 1, math.min(2, #shares) do
    local likeliest = 1
    for place, share in ipairs(shares) do
      likeliest = share > shares[likeliest] and place or likeliest
    end
    parts[i], shares[likeliest] = ("%.2f %s"):format(shares[likeliest], class_name(before + likeliest)), -1
  end
  return table.concat(parts, ", ")
end

return labels
