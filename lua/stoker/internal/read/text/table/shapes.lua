-- What a table's fields look like, for telling samples from other rows.

local shapes = {}

local FILE_EXTENSIONS = " jpg jpeg png bmp gif tif tiff webp ppm pgm pnm npy dcm mp4 avi mkv mov webm "

---@param field string?
---@return boolean
function shapes.is_file_name(field)
  local extension = (field or ""):sub(-5):lower():match("%.(%w+)$")
  return extension ~= nil and FILE_EXTENSIONS:find(" " .. extension .. " ", 1, true) ~= nil
end

---@param field string?
---@return boolean
function shapes.is_figure(field)
  return field ~= nil and field:find("^[-+]?%d[%d.,]*%%?$") ~= nil
end

---@param row stoker.internal.Row
---@return boolean
function shapes.has_only_figures(row)
  for place = 1, row.width do
    if not shapes.is_figure(row.fields[place]) then
      return false
    end
  end
  return true
end

---@param row stoker.internal.Row
---@return integer? place of its first file name
function shapes.file_place(row)
  for place, field in ipairs(row.fields) do
    if shapes.is_file_name(field) then
      return place
    end
  end
end

---Whether a row has something that is no path where the samples have a file name.
---@param part stoker.internal.TablePart
---@param row stoker.internal.Row
---@return boolean
function shapes.lacks_file(part, row)
  return part.file_place ~= nil and not (row.fields[part.file_place] or ""):find("[./\\]")
end

return shapes
