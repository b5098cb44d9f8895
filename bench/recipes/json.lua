local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local random = require("stoker.random")

-- The counts of COCO's instances_train2017.json, which with these outlines also give its 450 MB.
local IMAGES, OBJECTS, CLASSES, OUTLINES = 118287, 860001, 80, 1000

local IMAGE = '{"license": 3,"file_name": "%012d.jpg","coco_url": "http://images.example.org/train2017/%012d.jpg",'
  .. '"height": 480,"width": 640,"date_captured": "2013-11-14 11:18:45",'
  .. '"flickr_url": "http://farm9.example.org/8186/8119368305_4e622c8349_z.jpg","id": %d}'
local OBJECT = '{"segmentation": [[%s]],"area": %.13f,"iscrowd": 0,"image_id": %d,'
  .. '"bbox": [%.2f,%.2f,%.2f,%.2f],"category_id": %d,"id": %d}'

---@param file file*
---@param count integer
---@param record fun(i: integer): string
local function write_list(file, count, record)
  for i = 1, count do
    assert(file:write(i == 1 and "[" or ",", record(i), i == count and "]" or ""))
  end
end

---@return string
local function outline()
  local numbers = {}
  for i = 1, 2 * random.integer(4, 45) do
    numbers[i] = ("%.2f"):format(random.uniform(0, 480))
  end
  return table.concat(numbers, ",")
end

local path = data.folder("json", function(folder)
  random.seed(1)
  local outlines, uniform = {}, random.uniform
  for i = 1, OUTLINES do
    outlines[i] = outline()
  end
  local file = assert(io.open(folder .. "/instances.json", "wb"))
  file:write('{"images": ')
  write_list(file, IMAGES, function(i)
    return IMAGE:format(i, i, i)
  end)
  file:write(',"annotations": ')
  write_list(file, OBJECTS, function(i)
    local x, y, width, height = uniform(0, 320), uniform(0, 240), uniform(2, 320), uniform(2, 240)
    local image, class = random.integer(1, IMAGES), random.integer(1, CLASSES)
    return OBJECT:format(random.choice(outlines), width * height / 2, image, x, y, width, height, class, i)
  end)
  file:write(',"categories": ')
  write_list(file, CLASSES, function(i)
    return ('{"id": %d,"name": "class %d"}'):format(i, i)
  end)
  assert(file:write("}"))
  assert(file:close())
end) .. "/instances.json"

local stoker = contenders.lua("stoker", "bench/programs/coco_index.lua", { path = path })
local python = contenders.python("Python's `json.load`", "json_load.py", { path })

return {
  rounds = 1,
  { title = "reading 450 MB of COCO annotations", ours = stoker, peers = { python }, figure = "seconds" },
  { title = "reading 450 MB of COCO annotations", ours = stoker, peers = { python }, figure = "memory" },
}
