-- Transforms that mirror, turn, shear and bend.

local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local image = require("stoker.internal.values.image")
local matrices = require("stoker.internal.values.matrices")
local transform = require("stoker.internal.augment.transform")

local warps = {}

local round = draw.round
local DEGREES = { "degrees", required = true }
local INTERPOLATION, FILL = arguments.warp_interpolation("nearest"), arguments.FILL
local CENTER = { "center" }

---@param name string
---@param method string
---@return fun(p: number|table?): stoker.Transform
local function define_flip(name, method)
  return define(name, { arguments.probability(0.5) }, function(given)
    local p = given.p
    return transform.geometric(name, function(sample)
      if draw.chance(p) then
        sample:move(method)
      end
    end)
  end)
end

warps.RandomHorizontalFlip = define_flip("RandomHorizontalFlip", "hflip")
warps.RandomVerticalFlip = define_flip("RandomVerticalFlip", "vflip")

---Exact at right angles, where an error of 1e-16 would decide which pixel is nearest.
---@param degrees number
---@return number cosine, number sine
local function direction(degrees)
  local cosine, sine = math.cos(math.rad(degrees)), math.sin(math.rad(degrees))
  if degrees % 90 == 0 then
    return round(cosine), round(sine)
  end
  return cosine, sine
end

---The map with the linear part (a b; d e) that takes (x, y) to (to_x, to_y).
---@param a number
---@param b number
---@param d number
---@param e number
---@param x number
---@param y number
---@param to_x number
---@param to_y number
---@return number[]
local function pinned(a, b, d, e, x, y, to_x, to_y)
  return { a, b, to_x - a * x - b * y, d, e, to_y - d * x - e * y }
end

---@param given table<string, any>
---@param name string
---@return number|number[] fill
---@return number? center_x
---@return number? center_y
local function warp_settings(given, name)
  local fill = arguments.fill(given.fill, name)
  if given.center == nil then
    return fill
  end
  return fill, arguments.pair(given.center, name .. ": center")
end

---The side that holds a turned picture, by Pillow's rule: whole pixels are added at both ends.
---@param side integer
---@param extent number
---@param degrees number
---@return integer
local function expanded(side, extent, degrees)
  return degrees % 90 == 0 and extent or math.ceil((side + extent) / 2) - math.floor((side - extent) / 2)
end

---Turns anticlockwise by a random angle.
---@type fun(degrees: number|table, ...: any): stoker.Transform
warps.RandomRotation = define("RandomRotation", {
  DEGREES,
  INTERPOLATION,
  arguments.flag("expand"),
  CENTER,
  FILL,
}, function(given, name)
  local least, most = arguments.symmetric_range(given.degrees, name .. ": degrees")
  local fill, center_x, center_y = warp_settings(given, name)
  local expand = given.expand
  return transform.geometric(name, function(sample, width, height)
    local angle = draw.uniform(least, most)
    local cos, sin = direction(angle)
    if expand then
      local w = expanded(width, math.abs(width * cos) + math.abs(height * sin), angle)
      local h = expanded(height, math.abs(width * sin) + math.abs(height * cos), angle)
      sample:move(
        "warp",
        pinned(cos, sin, -sin, cos, width / 2, height / 2, w / 2, h / 2),
        w,
        h,
        given.interpolation,
        fill
      )
    else
      local x, y = center_x or width / 2, center_y or height / 2
      sample:move("warp", pinned(cos, sin, -sin, cos, x, y, x, y), width, height, given.interpolation, fill)
    end
  end)
end)

---@param shear any
---@param what string
---@return number[] ranges least and most along x, then along y
local function shear_ranges(shear, what)
  local limit = 89.9
  if type(shear) == "table" and #shear == 4 then
    arguments.range({ shear[1], shear[2] }, what, -limit, limit)
    arguments.range({ shear[3], shear[4] }, what, -limit, limit)
    return arguments.numbers(shear, what)
  elseif type(shear) == "table" and #shear ~= 2 then
    check.fail(shear, what, "a number or a list of 2 or 4 numbers")
  end
  local least, most = arguments.symmetric_range(shear, what, limit)
  return { least, most, 0, 0 }
end

---Shears, scales and turns clockwise about the centre, then shifts by whole pixels.
---@type fun(degrees: number|table, ...: any): stoker.Transform
warps.RandomAffine = define("RandomAffine", {
  DEGREES,
  { "translate" },
  { "scale" },
  { "shear" },
  INTERPOLATION,
  FILL,
  CENTER,
}, function(given, name)
  local least, most = arguments.symmetric_range(given.degrees, name .. ": degrees")
  local across, down = arguments.pair(given.translate or { 0, 0 }, name .. ": translate", 0, 1)
  local smallest, largest = arguments.range(given.scale or { 1, 1 }, name .. ": scale", 1e-6, 1e6)
  local shear = shear_ranges(given.shear or 0, name .. ": shear")
  local fill, center_x, center_y = warp_settings(given, name)
  return transform.geometric(name, function(sample, width, height)
    local angle = draw.uniform(least, most)
    local shift_x = round(draw.uniform(-across, across) * width)
    local shift_y = round(draw.uniform(-down, down) * height)
    local scale = draw.uniform(smallest, largest)
    local slant = math.tan(math.rad(draw.uniform(shear[1], shear[2])))
    local shear_y = draw.uniform(shear[3], shear[4])

    local cos, sin = direction(angle)
    local sheared_cos, sheared_sin = direction(angle - shear_y)
    local stretch = scale / math.cos(math.rad(shear_y))
    local a, d = stretch * sheared_cos, stretch * sheared_sin
    local x, y = center_x or width / 2, center_y or height / 2
    local matrix = pinned(a, -a * slant - scale * sin, d, scale * cos - d * slant, x, y, x + shift_x, y + shift_y)
    sample:move("warp", matrix, width, height, given.interpolation, fill)
  end)
end)

---Draws each corner inwards, by up to `distortion_scale` of half the picture.
---@type fun(distortion_scale: number|table?, ...: any): stoker.Transform
warps.RandomPerspective = define("RandomPerspective", {
  { "distortion_scale", type = "number", min = 0, max = 1, default = 0.5 },
  arguments.probability(0.5),
  arguments.warp_interpolation("bilinear"),
  FILL,
}, function(given, name)
  local fill = arguments.fill(given.fill, name)
  return transform.geometric(name, function(sample, width, height)
    if not draw.chance(given.p) then
      return
    end
    local across = math.floor(given.distortion_scale * math.floor(width / 2))
    local down = math.floor(given.distortion_scale * math.floor(height / 2))
    local corners, moved = { { 0, 0 }, { width - 1, 0 }, { width - 1, height - 1 }, { 0, height - 1 } }, {}
    for i, corner in ipairs(corners) do
      moved[i] = { math.abs(corner[1] - draw.up_to(across)), math.abs(corner[2] - draw.up_to(down)) }
    end
    -- Three corners in a line would leave no picture.
    local matrix = matrices.between(corners, moved)
    if matrix then
      sample:move("perspective", matrix, width, height, given.interpolation, fill)
    end
  end)
end)

---@param value any a number, or a list of one or two
---@param what string
---@param low number
---@param high number
---@return number[] values for x and y
local function per_axis(value, what, low, high)
  if type(value) == "number" then
    return { check.number(value, what, low, high), value }
  elseif type(value) ~= "table" or #value > 2 then
    check.fail(value, what, "a number or { x, y }")
  end
  local numbers = arguments.numbers(value, what, low, high)
  return { numbers[1], numbers[2] or numbers[1] }
end

local WIDEST_SIGMA = 500

---One component of an elastic field. Its kernel's side follows from its own sigma, but both sigmas shape it.
---@param noise stoker.Image
---@param axis 1|2
---@param sigma number[]
---@return stoker.Image
local function smoothed(noise, axis, sigma)
  local side = 2 * math.floor(math.floor(8 * sigma[axis] + 1) / 2) + 1
  if side == 1 then
    return noise
  elseif sigma[1] == sigma[2] then
    return (noise:blur(side, sigma[1]))
  end
  return (noise:blur({ side, 1 }, math.max(sigma[1], 1e-9)):blur({ 1, side }, math.max(sigma[2], 1e-9)))
end

---Displaces pixels by blurred noise.
---@type fun(alpha: number|table?, ...: any): stoker.Transform
warps.ElasticTransform = define("ElasticTransform", {
  { "alpha", default = 50 },
  { "sigma", default = 5 },
  arguments.warp_interpolation("bilinear"),
  FILL,
}, function(given, name)
  local alpha = per_axis(given.alpha, name .. ": alpha", -1e6, 1e6)
  local sigma, fill = per_axis(given.sigma, name .. ": sigma", 0, WIDEST_SIGMA), arguments.fill(given.fill, name)
  -- torchvision samples even Pillow's images with PyTorch, on a grid that is 2 wide.
  local filter = arguments.WITHOUT_ANTIALIAS[given.interpolation] or given.interpolation
  return transform.geometric(name, function(sample, width, height)
    local still, components = image.new(width, height, 0, "float32"), {}
    for axis = 1, 2 do
      components[axis] = smoothed(still:noise("uniform", 1, draw.up_to(2 ^ 48)), axis, sigma):linear(alpha[axis] / 2)
    end
    sample:move("displace", image.concat(components), filter, fill)
  end)
end)

return warps
