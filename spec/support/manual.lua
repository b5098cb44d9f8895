-- Reads the manual's pages: their code blocks, their links and the names that they mention.

local files = require("spec.support.files")

local manual = {}

local FENCED = "\n```(%w*)\n(.-\n)```"

local function without_blocks(page)
  return (("\n" .. page):gsub(FENCED, "\n"))
end

-- Other stages of CI build, test and install.
local BUILD_COMMANDS = { "git clone ", "cd ", "make", "luarocks ", "pip ", "eval " }

local function builds(line)
  for _, command in ipairs(BUILD_COMMANDS) do
    if line:sub(1, #command) == command then
      return true
    end
  end
  return false
end

local function without_building(commands)
  return (commands:gsub("[^\n]+", function(line)
    return builds(line) and "" or line
  end))
end

---A block of text is what the block before it prints, in part. "..." stands for any lines.
local function expect_output(output, text)
  local position = 1
  for part in (text .. "...\n"):gmatch("(.-)%.%.%.\n") do
    local _, last = output:find(part, position, true)
    position = assert(last, ("the page shows:\n%s\nbut the output is:\n%s"):format(part, output)) + 1
  end
end

---Follows a page in `folder`, as a reader would. A Lua block that begins with a file name is saved, not run.
---@return integer how many blocks were run
function manual.follow(page, folder)
  local checkout = files.shell("pwd"):gsub("\n$", "")
  local enter = ('cd %s && PATH=%s:"$PATH" '):format(files.quote(folder), files.quote(checkout .. "/bin"))
  local output, count = nil, 0
  for language, code in ("\n" .. page):gmatch(FENCED) do
    local file, command = language == "lua" and code:match("^%-%- ([%w_]+%.lua)"), nil
    if file then
      files.write(folder .. "/" .. file, code)
    elseif language == "lua" then
      command = "luajit " .. files.quote(files.write(folder .. "/block.lua", code))
    elseif language == "sh" then
      command = "sh -ec " .. files.quote(without_building(code))
    elseif language == "text" and output then
      expect_output(output, code)
    end
    output = nil
    if command then
      local status
      output, status = files.shell(enter .. "timeout 120 " .. command)
      assert(status == 0, ("%s\nended with %d:\n%s"):format(code, status, output))
      count = count + 1
    end
  end
  return count
end

---Those of `names` that the page does not have as code, outside its examples.
function manual.missing(page, names)
  local words, missing = {}, {}
  for code in without_blocks(page):gmatch("`([^`]+)`") do
    for _, pattern in ipairs({ "[%w_]+", "%-%-[%w-]+" }) do
      for word in code:gmatch(pattern) do
        words[word] = true
      end
    end
  end
  for _, name in ipairs(names) do
    missing[#missing + 1] = not words[name] and name or nil
  end
  return missing
end

local function has_heading(page, anchor)
  for heading in without_blocks(page):gmatch("\n#+ ([^\n]+)") do
    if heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-") == anchor then
      return true
    end
  end
  return false
end

---The relative links of a page that lead to no file, or to no heading in it.
function manual.broken_links(path)
  local broken = {}
  for link in without_blocks(files.read(path)):gsub("`[^`]*`", ""):gmatch("%]%(([^)%s]+)%)") do
    local file, anchor = link:match("^([^#]*)#?(.*)$")
    local target = file == "" and path or (path:match("^.*/") or "") .. file
    local found = require("stoker").files.exists(target) and (anchor == "" or has_heading(files.read(target), anchor))
    broken[#broken + 1] = not (found or link:find("^%a+:")) and link or nil
  end
  return broken
end

return manual
