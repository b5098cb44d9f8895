-- The smallest of datasets: numbers and their squares.

---@class examples.Squares
local Squares = {
  accepts = { count = { type = "integer", min = 0, default = 100, help = "how many numbers" } },
}

---@param options { count: integer }
function Squares:init(options)
  self.count = options.count
end

---@return integer
function Squares:size()
  return self.count
end

---@param i integer
---@return table
function Squares:get(i)
  return { number = i, square = i * i }
end

return Squares
