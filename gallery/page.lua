-- Reads what docs/gallery.md asks for. The page is the only list of its pictures, so a picture shows the very call or
-- command that stands above it.
--
-- A picture follows either a block of shell commands, of which the last is `stoker preview`, or a paragraph that
-- begins with a transform's call. A comment before that paragraph gives it further keys of a gallery.Example. A
-- comment under a heading does so for the whole section.

---@class gallery.Picture
---@field file string its name in docs/images/gallery
---@field commands string? shell commands
---@field call string? otherwise, a transform in Lua
---@field keys string? and the rest of its gallery.Example, as the inside of a Lua table

---@param text string the page
---@return gallery.Picture[]
return function(text)
  local pictures, section_keys, previous = {}, "", ""
  for paragraph in (text .. "\n\n"):gsub("[ \t\r]+\n", "\n"):gmatch("\n*(.-)\n\n") do
    local file = paragraph:match("^!%[.-%]%(images/gallery/([%w_.]+)%)")
    if paragraph:find("^#") then
      section_keys = paragraph:match("<!%-%- (.-) %-%->") or ""
    elseif file then
      local keys, words = previous:match("^<!%-%- (.-) %-%->\n(.*)")
      local picture = { file = file, commands = previous:match("^```sh\n(.-)\n```$") }
      picture.call, picture.keys = (words or previous):match("^`([^`]+)`"), keys or section_keys
      assert(picture.commands or picture.call, file .. " follows neither a call nor a command")
      pictures[#pictures + 1] = picture
    end
    previous = paragraph
  end
  assert(#pictures > 0, "the gallery's page names no picture")
  return pictures
end
