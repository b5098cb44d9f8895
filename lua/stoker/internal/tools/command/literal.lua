-- Reads a table from the command line, such as {sizes = {320, 416}, name = "a, b", file = data/train.json}.
-- It looks like Lua but is never run, so a word such as "end" or "3-1" stays text.

local literal = {}

local DEEPEST = 16
local BOOLEANS = { ["true"] = true, ["false"] = false }

---The number or boolean that a word spells, or else the word.
---@param word string
---@return number|boolean|string
function literal.word(word)
  if BOOLEANS[word] ~= nil then
    return BOOLEANS[word]
  end
  return word:find("^[-+]?%.?%d") and tonumber(word) or word
end

-- Each reader returns a value and the position after it and any blanks, or nothing if the text is malformed.

---A string in either kind of quotes, in which a backslash protects the next character.
---@param text string
---@param at integer
---@return string?, integer?
local function read_quoted(text, at)
  local quote, closing = text:sub(at, at), at + 1
  while closing <= #text and text:sub(closing, closing) ~= quote do
    closing = closing + (text:sub(closing, closing) == "\\" and 2 or 1)
  end
  if closing <= #text then
    return text:sub(at + 1, closing - 1):gsub("\\(.)", "%1"), text:match("^%s*()", closing + 1)
  end
end

---@type fun(text: string, at: integer, depth: integer, as_text: boolean?): any, integer?
local read_value

---@param text string
---@param opening integer
---@param depth integer
---@param as_text boolean?
---@return table?, integer?
local function read_table(text, opening, depth, as_text)
  local result, at = {}, text:match("^%s*()", opening + 1)
  while not text:find("^}", at) do
    local key, start = text:match("^([%a_][%w_]*)%s*=%s*()", at)
    local value, after = read_value(text, start or at, depth + 1, as_text)
    at = after and (text:match("^,%s*()", after) or text:match("^()}", after))
    if not at then
      return nil
    end
    result[key or #result + 1] = value
  end
  return result, text:match("^%s*()", at + 1)
end

function read_value(text, at, depth, as_text)
  if text:find("^{", at) and depth <= DEEPEST then
    return read_table(text, at, depth, as_text)
  elseif text:find("^[\"']", at) then
    return read_quoted(text, at)
  end
  local word, after = text:match("^([^,={}\"']+)()", at)
  word = word and word:match("^.*%S")
  return word and (as_text and word or literal.word(word)), after
end

---@param text string that begins with a brace
---@param as_text boolean? takes no word for a number or a boolean, as in a list of paths
---@return table? value nil unless all of the text is one table
function literal.table(text, as_text)
  local value, after = read_table(text, 1, 1, as_text)
  return after == #text + 1 and value or nil
end

return literal
