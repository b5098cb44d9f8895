-- Renders a glass object in front of a background, with the matte that describes it.

local image = require("stoker.internal.values.image")
local tensor = require("stoker.internal.values.tensor")

local glass = {}

local REFRACTIVE_INDEX, CLEARNESS = 1.5, 0.97

---Each shape is round in section about a skeleton. It maps a point to its offset from that skeleton,
---in units of its thickness, and fits in the unit circle.
---@type table<string, fun(u: number, v: number): number, number>
glass.shapes = {
  ball = function(u, v)
    return u, v
  end,
  ring = function(u, v)
    local outward = (1 - 0.68 / math.max(math.sqrt(u * u + v * v), 1e-9)) / 0.32
    return u * outward, v * outward
  end,
  rod = function(u, v)
    return (u - math.max(-0.58, math.min(0.58, u))) / 0.42, v / 0.42
  end,
}

---A ray through a round section, by Snell's law and Schlick's approximation, at both surfaces.
---@param sine number of the angle of incidence
---@return number deflection the sine of the angle through which it turns
---@return number transmission
local function refract(sine)
  local incidence = math.asin(sine)
  local reflected = 0.04 + 0.96 * (1 - math.cos(incidence)) ^ 3
  return math.sin(2 * (incidence - math.asin(sine / REFRACTIVE_INDEX))), CLEARNESS * (1 - reflected) ^ 2
end

---@class stoker.internal.GlassPose
---@field shape string
---@field x number
---@field y number
---@field radius number
---@field angle number

---A target pixel is the background's pixel that its flow points to, times rho / 255.
---@param background any a uint8 RGB image
---@param pose stoker.internal.GlassPose
---@return table scene the images background, target, mask and rho, and flow as int16 H x W x (down, right)
function glass.render(background, pose)
  local width, height = background:width(), background:height()
  local planes = { source = background:tensor(), mask = tensor.zeros("uint8", height, width) }
  planes.target, planes.rho = planes.source:clone(), planes.mask:clone():fill(255)
  planes.flow = tensor.zeros("int16", height, width, 2)
  local source, target = planes.source:data(), planes.target:data()
  local mask, rho, flow = planes.mask:data(), planes.rho:data(), planes.flow:data()
  local offset, cos, sin = glass.shapes[pose.shape], math.cos(pose.angle), math.sin(pose.angle)

  for y = 0, height - 1 do
    for x = 0, width - 1 do
      local right, down = (x + 0.5 - pose.x) / pose.radius, (y + 0.5 - pose.y) / pose.radius
      local u, v = offset(right * cos + down * sin, down * cos - right * sin)
      local distance = math.sqrt(u * u + v * v)
      if distance < 1 then
        local deflection, transmission = refract(distance)
        local reach = 0.7 * pose.radius * deflection / math.max(distance, 1e-9)
        local seen_x = math.max(0, math.min(width - 1, math.floor(x + 0.5 - reach * (u * cos - v * sin))))
        local seen_y = math.max(0, math.min(height - 1, math.floor(y + 0.5 - reach * (u * sin + v * cos))))
        local here, seen = y * width + x, seen_y * width + seen_x
        mask[here], rho[here] = 255, 255 * transmission + 0.5
        flow[2 * here], flow[2 * here + 1] = seen_y - y, seen_x - x
        for channel = 0, 2 do
          local plane = channel * width * height
          target[plane + here] = source[plane + seen] * rho[here] / 255 + 0.5
        end
      end
    end
  end
  return {
    background = background,
    target = image.from(planes.target),
    mask = image.from(planes.mask),
    rho = image.from(planes.rho),
    flow = planes.flow,
  }
end

return glass
