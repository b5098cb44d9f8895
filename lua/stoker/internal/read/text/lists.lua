-- Lists as people save them: any line ending, byte-order marks, UTF-16, blank lines and stray spaces.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local columns = require("stoker.internal.read.text.table.columns")
local errors = require("stoker.internal.base.errors")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local multi_hot = require("stoker.internal.read.text.table.multi_hot")
local new_strings = require("stoker.internal.values.strings")
local owned = require("stoker.internal.base.owned")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

---@class stoker.lists
local lists = {}

local byte, find, sub = string.byte, string.find, string.sub
local TAB, SPACE = 9, 32

local ENCODING = { type = "path", default = "UTF-8" }
local ROOT = { type = "path", default = "" }
local PATH_RULES = { allow_urls = listed_paths.rule }
local PATHS_RULES = { encoding = ENCODING, root = ROOT, allow_urls = listed_paths.rule }
local TABLE_RULES = {
  columns = { type = "table", required = true },
  header = { type = "table" },
  separator = { one_of = { ",", ";", "\t", "|", " " } },
  decimal = { one_of = { ".", "," }, default = "." },
  missing = {}, -- Checked apart, since it may be NaN.
  quoting = { type = "boolean" },
  row_names = { type = "boolean" },
  totals = { type = "boolean" },
  encoding = ENCODING,
  root = ROOT,
  allow_urls = listed_paths.rule,
}
local MULTI_HOT_RULES = tables.merged(TABLE_RULES, {
  classes = { type = "table" },
  tags = { type = "string" },
  tag_separator = { one_of = { " ", "|", ",", ";" } },
})

---@param path any
---@param encoding string
---@param what string
---@return string
local function read_text(path, encoding, what)
  return owned.string(C.stk_text_read(check.path(path, what .. ": the path"), encoding), what)
end

---@param code integer?
---@return boolean
local function is_blank(code)
  return code == SPACE or code == TAB
end

---@param line string
---@return string
local function trimmed(line)
  if is_blank(byte(line, 1)) or is_blank(byte(line, -1)) then
    return line:match("^.*[^ \t]", find(line, "[^ \t]")) or ""
  end
  return line
end

---@param text string
---@return fun(): integer?, string?
local function trimmed_lines(text)
  local position, number = 1, 0
  -- A tail call, since a loop here would keep the caller's loop from being compiled.
  local function next_line()
    if position > #text then
      return nil
    end
    local ending = find(text, "\n", position, true) or #text + 1
    local line = trimmed(sub(text, position, ending - 1))
    position, number = ending + 1, number + 1
    if line == "" then
      return next_line()
    end
    return number, line
  end
  return next_line
end

---Iterates over the lines that are not blank, giving each one's number and its trimmed text.
---@param path string
---@param options { encoding: string? }?
---@return fun(): integer, string
function lists.lines(path, options)
  options = schema.apply(options, { encoding = ENCODING }, "lists.lines")
  return trimmed_lines(read_text(path, options.encoding, "lists.lines"))
end

---A path as a list has it, made usable: without surrounding quotes, with slashes, and under `root`.
---@param text string
---@param root string?
---@param options { allow_urls: boolean? }?
---@return string
function lists.path(text, root, options)
  check.path(text, "lists.path: the text")
  check.path(root or "", "lists.path: the root")
  local allow_urls = options ~= nil and schema.apply(options, PATH_RULES, "lists.path").allow_urls
  if not allow_urls and listed_paths.is_url(text) then
    errors.raise("lists.path: %s %s", text, listed_paths.REFUSAL)
  end
  return listed_paths.usable(text, root)
end

---Reads a list with one path on each line.
---@param path string
---@param options { root: string?, encoding: string?, allow_urls: boolean? }?
---@return stoker.Strings
function lists.paths(path, options)
  options = schema.apply(options, PATHS_RULES, "lists.paths")
  local found = new_strings()
  for number, line in trimmed_lines(read_text(path, options.encoding, "lists.paths")) do
    listed_paths.check(line, options.allow_urls, path, number)
    found:append(listed_paths.usable(line, options.root))
  end
  return found
end

---@param path string
---@param options table
---@param rules table<string, stoker.Rule>
---@param what string
---@return stoker.internal.TableFile
local function open_table(path, options, rules, what)
  options = schema.apply(options, rules, what)
  check.type(options.missing == nil and 0 or options.missing, what .. ": missing", "number")
  return { path = check.path(path, what .. ": the path"), what = what, options = options }
end

---@class stoker.TableOptions
---@field columns table<string, "string"|"path"|"integer"|"number"> the columns wanted, by name
---@field header string[]? the names of all the columns, for a file that has no header
---@field separator string?
---@field decimal string?
---@field missing number? what an empty field, NA or NaN is in a column of numbers
---@field quoting boolean? whether quotes enclose fields; by default they do, unless they seem to be stray
---@field row_names boolean? whether each row has a first field that the header lacks
---@field totals boolean? whether rows that look like totals are passed over; by default only the plain ones are
---@field encoding string?
---@field root string? what columns of paths are relative to
---@field allow_urls boolean? whether columns of paths may hold URLs

---Reads columns of a CSV or TSV table: strings and paths as stoker.strings, and numbers as tensors.
---@param path string
---@param options stoker.TableOptions
---@return table<string, any> columns
---@return stoker.Tensor lines int32: the line that each row begins on
function lists.table(path, options)
  local file = open_table(path, options, TABLE_RULES, "lists.table")
  local contents = columns.read(file, columns.named(file))
  return contents.columns, contents.lines
end

---@class stoker.MultiHotOptions: stoker.TableOptions
---@field classes string[]? in the order of the labels' columns
---@field tags string? the column that lists each row's classes; without it, each class has a column of 0 and 1
---@field tag_separator (" "|"|"|","|";")?

---Reads a table in which a row may have several classes.
---@param path string
---@param options stoker.MultiHotOptions
---@return table<string, any> columns as from `lists.table`
---@return stoker.Tensor labels uint8, rows x classes, of 0 and 1
---@return string[] classes
function lists.multi_hot(path, options)
  return multi_hot.read(open_table(path, options, MULTI_HOT_RULES, "lists.multi_hot"))
end

return lists
