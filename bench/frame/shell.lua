-- Running programs, with every argument quoted.

local shell = {}

---@param words (string|number)[]
---@return string
function shell.line(words)
  local quoted = {}
  for i, word in ipairs(words) do
    quoted[i] = "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
  end
  return table.concat(quoted, " ")
end

---@param words (string|number)[]
---@return string output both streams
---@return integer status
function shell.run(words)
  local pipe = assert(io.popen(shell.line(words) .. ' 2>&1; echo " $?"'))
  local output, status = pipe:read("*a"):match("^(.*) (%d+)\n$")
  pipe:close()
  return output, math.floor(assert(tonumber(status), "interrupted"))
end

---The output of a program that must succeed.
---@param words (string|number)[]
---@return string
function shell.output(words)
  local output, status = shell.run(words)
  if status ~= 0 then
    error(("%s\nended with status %d:\n%s"):format(shell.line(words):sub(1, 500), status, output), 0)
  end
  return output
end

return shell
