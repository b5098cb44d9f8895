-- The joints of the common pose datasets. Joints count from 1.

---@class stoker.Skeleton
---@field names string[]
---@field pairs integer[][] left and right counterparts
---@field limbs integer[][] from, to
---@field upper integer[] the upper body

---@class stoker.skeletons
local skeletons = {}

---@param names string separated by spaces
---@param limbs string "from>to", separated by spaces
---@param lower string the names, without a side, of the joints in the lower body
---@return stoker.Skeleton
local function define(names, limbs, lower)
  local skeleton, numbers = { names = {}, pairs = {}, limbs = {}, upper = {} }, {}
  for name in names:gmatch("%S+") do
    table.insert(skeleton.names, name)
    numbers[name] = #skeleton.names
  end
  for joint, name in ipairs(skeleton.names) do
    local part = name:match("[^_]*$")
    if name == "left_" .. part then
      table.insert(skeleton.pairs, { joint, numbers["right_" .. part] })
    end
    if not lower:find(part, 1, true) then
      table.insert(skeleton.upper, joint)
    end
  end
  for from, to in limbs:gmatch("(%S+)>(%S+)") do
    table.insert(skeleton.limbs, { numbers[from], numbers[to] })
  end
  return skeleton
end

skeletons.coco = define(
  [[nose left_eye right_eye left_ear right_ear left_shoulder right_shoulder left_elbow right_elbow
    left_wrist right_wrist left_hip right_hip left_knee right_knee left_ankle right_ankle]],
  [[nose>left_eye left_eye>left_ear nose>right_eye right_eye>right_ear
    left_shoulder>right_shoulder left_hip>right_hip left_shoulder>left_hip right_shoulder>right_hip
    left_shoulder>left_elbow left_elbow>left_wrist right_shoulder>right_elbow right_elbow>right_wrist
    left_hip>left_knee left_knee>left_ankle right_hip>right_knee right_knee>right_ankle]],
  "knee ankle"
)

skeletons.mpii = define(
  [[right_ankle right_knee right_hip left_hip left_knee left_ankle pelvis thorax neck head
    right_wrist right_elbow right_shoulder left_shoulder left_elbow left_wrist]],
  [[pelvis>thorax thorax>neck neck>head
    thorax>left_shoulder left_shoulder>left_elbow left_elbow>left_wrist
    thorax>right_shoulder right_shoulder>right_elbow right_elbow>right_wrist
    pelvis>left_hip left_hip>left_knee left_knee>left_ankle
    pelvis>right_hip right_hip>right_knee right_knee>right_ankle]],
  "pelvis hip knee ankle"
)

skeletons.mix = define(
  [[neck head pelvis left_shoulder left_elbow left_wrist left_hip left_knee left_ankle
    right_shoulder right_elbow right_wrist right_hip right_knee right_ankle]],
  [[neck>head neck>pelvis
    neck>right_shoulder right_shoulder>right_elbow right_elbow>right_wrist
    neck>left_shoulder left_shoulder>left_elbow left_elbow>left_wrist
    pelvis>right_hip right_hip>right_knee right_knee>right_ankle
    pelvis>left_hip left_hip>left_knee left_knee>left_ankle]],
  "pelvis hip knee ankle"
)

return skeletons
