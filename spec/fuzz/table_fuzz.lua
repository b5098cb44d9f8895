-- Reads the input as a list and as a label table. Its first byte chooses the options.

local fuzzing = require("spec.support.fuzzing")
local lists = require("stoker").lists

local COLUMNS = { file = "path", label = "integer", weight = "number", note = "string" }
local TABLES = {
  { columns = COLUMNS },
  { columns = COLUMNS, decimal = "," },
  { columns = COLUMNS, separator = " ", encoding = "bytes" },
  { columns = COLUMNS, header = { "file", "label", "weight", "note" }, root = "data" },
  { columns = COLUMNS, quoting = false, totals = true, missing = 0 },
  { columns = COLUMNS, quoting = true, totals = false, row_names = true },
}
local MULTI_HOT = {
  { columns = { file = "path" } },
  { columns = { file = "path" }, classes = { "label", "weight" } },
  { columns = { file = "path" }, tags = "note", tag_separator = " " },
  { columns = { file = "path" }, tags = "note", tag_separator = "|", classes = { "a", "b" } },
  { columns = {}, tags = "note", tag_separator = ",", missing = 0 },
  { columns = { file = "string" }, row_names = true, missing = 0, header = { "file", "0", "1" } },
}

return function(bytes)
  local path, variant = fuzzing.file("input", bytes:sub(2)), fuzzing.chooser(bytes)(1, #TABLES)
  local paths = fuzzing.read(lists.paths, path)
  for i = 1, paths and #paths or 0 do
    assert(not paths[i]:find("[\\\r\n]"))
  end
  local columns, lines = fuzzing.read(lists.table, path, TABLES[variant])
  for name in pairs(columns and COLUMNS or {}) do
    assert(#columns[name] == #lines)
  end
  local rows, labels, classes = fuzzing.read(lists.multi_hot, path, MULTI_HOT[variant])
  if rows then
    assert(#labels == #(rows.file or labels) and labels:size(2) == #classes and labels:le(1):all())
  end
end
