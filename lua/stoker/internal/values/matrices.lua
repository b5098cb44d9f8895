-- Perspective maps: 3x3 matrices, as lists of nine numbers row by row. The six of an affine map are the first two rows.

local errors = require("stoker.internal.base.errors")

local matrices = {}

matrices.IDENTITY = { 1, 0, 0, 0, 1, 0, 0, 0, 1 }

---@param m number[] nine numbers
---@return number
function matrices.determinant(m)
  return m[1] * (m[5] * m[9] - m[6] * m[8]) - m[2] * (m[4] * m[9] - m[6] * m[7]) + m[3] * (m[4] * m[8] - m[5] * m[7])
end

---@param m number[] six or nine numbers
---@param what string
---@return number[] nine
function matrices.inverse(m, what)
  local a, b, c, d, e, f, g, h, i = m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8], m[9]
  local determinant = g and matrices.determinant(m) or a * e - b * d
  -- Any multiple of a perspective matrix is the same map.
  local scale = g and math.max(math.abs(g), math.abs(h), math.abs(i)) ^ 3 or 1
  if determinant == 0 or math.abs(determinant) < 1e-12 * scale then
    errors.raise("%s: the matrix flattens the image, so it cannot be inverted", what)
  elseif not g then
    a, b, d, e = e / determinant, -b / determinant, -d / determinant, a / determinant
    return { a, b, -a * c - b * f, d, e, -d * c - e * f, 0, 0, 1 }
  end
  -- stylua: ignore
  local inverse = {
    e * i - f * h, c * h - b * i, b * f - c * e,
    f * g - d * i, a * i - c * g, c * d - a * f,
    d * h - e * g, b * g - a * h, a * e - b * d,
  }
  for at = 1, 9 do
    inverse[at] = inverse[at] / determinant
  end
  return inverse
end

---The map that applies `first` and then `second`.
---@param second number[]
---@param first number[]
---@return number[]
function matrices.product(second, first)
  local product = {}
  for row = 0, 6, 3 do
    for column = 1, 3 do
      product[row + column] = second[row + 1] * first[column]
        + second[row + 2] * first[column + 3]
        + second[row + 3] * first[column + 6]
    end
  end
  return product
end

---The map that takes (1, 0, 0), (0, 1, 0), (0, 0, 1) and (1, 1, 1) to four points; nil if three are in a line.
---@param points number[][]
---@return number[]?
local function from_basis(points)
  local function area(i, j, k)
    local p, q, r = points[i], points[j], points[k]
    return (q[1] - p[1]) * (r[2] - p[2]) - (q[2] - p[2]) * (r[1] - p[1])
  end
  local whole, matrix = area(1, 2, 3), {}
  for column, part in ipairs({ area(4, 2, 3), area(1, 4, 3), area(1, 2, 4) }) do
    if math.abs(part) <= 1e-12 * math.abs(whole) or math.abs(whole) <= 1e-12 * math.abs(part) then
      return nil
    end
    matrix[column], matrix[column + 3], matrix[column + 6] = part * points[column][1], part * points[column][2], part
  end
  return matrix
end

---The map that takes four points to four others; nil if three of either are in a line.
---@param from number[][]
---@param to number[][]
---@return number[]?
function matrices.between(from, to)
  local source, target = from_basis(from), from_basis(to)
  if not (source and target) then
    return nil
  end
  local matrix = matrices.product(target, matrices.inverse(source, "geometry.perspective"))
  local scale = math.abs(matrix[9]) > 1e-9 and matrix[9] or 1
  for at = 1, 9 do
    matrix[at] = matrix[at] / scale
  end
  return matrix
end

return matrices
