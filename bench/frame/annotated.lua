-- The photographs with made-up people on them, in the COCO and MIX formats.

local data = require("bench.frame.data")
local stoker = require("stoker")

local uniform = stoker.random.uniform

local IMAGES_EACH_THREAD, PEOPLE_EACH, CLASSES = 128, 3, 80

---@param count integer
---@param make fun(i: integer): string
---@return string
local function json_list(count, make)
  local items = {}
  for i = 1, count do
    items[i] = make(i)
  end
  return "[" .. table.concat(items, ",") .. "]"
end

---A random box, and a function that gives a joint in it.
---@param image table
---@return string bbox
---@return fun(): string joint x and y
local function person_on(image)
  local width, height = uniform(0.15, 0.5) * image.width, uniform(0.3, 0.9) * image.height
  local x, y = uniform(0, image.width - width), uniform(0, image.height - height)
  return ("[%.2f,%.2f,%.2f,%.2f]"):format(x, y, width, height),
    function()
      return ("%d,%d"):format(x + uniform(0, width), y + uniform(0, height))
    end
end

---@param images table[]
---@return string
local function coco(images)
  local listed = json_list(#images, function(i)
    return ('{"id":%d,"file_name":%q,"width":%d,"height":%d}'):format(
      i,
      images[i].path,
      images[i].width,
      images[i].height
    )
  end)
  local categories = json_list(CLASSES, function(i)
    return ('{"id":%d,"name":"class %d"}'):format(i, i)
  end)
  local people = json_list(#images * PEOPLE_EACH, function(i)
    local image = i % #images + 1
    local bbox, joint = person_on(images[image])
    local keypoints = json_list(17, function()
      return stoker.random.chance(0.7) and joint() .. ",2" or "0,0,0"
    end)
    return ('{"image_id":%d,"category_id":%d,"iscrowd":0,"bbox":%s,"keypoints":%s}'):format(
      image,
      i % CLASSES + 1,
      bbox,
      keypoints
    )
  end)
  return ('{"images":%s,"categories":%s,"annotations":%s}'):format(listed, categories, people)
end

---@param images table[]
---@return string
local function mix(images)
  local record = '{"dataset":"%s","img_paths":%q,"img_width":%d,"img_height":%d,"isValidation":0,"bodys":%s}'
  local records = json_list(math.floor(#images / 8), function(i)
    local image = images[i * 8]
    local bodies = json_list(PEOPLE_EACH, function()
      local _, joint = person_on(image)
      return json_list(15, function()
        return ("[%s,%.1f,2,0,0,0,1500,1500,0,0]"):format(joint(), uniform(200, 500))
      end)
    end)
    return record:format(i % 2 == 0 and "COCO" or "MUCO", image.path, image.width, image.height, bodies)
  end)
  return '{"root":' .. records .. "}"
end

---A folder with coco.json and mix.json.
return data.epoch_folder("annotated", IMAGES_EACH_THREAD, function(folder, count)
  local photos, images = data.photos(), {}
  for i = 1, count do
    local path = photos[math.floor((i - 1) * #photos / count) + 1]
    local width, height = stoker.image.size(path)
    images[i] = { path = path, width = width, height = height }
  end
  stoker.random.seed(1)
  stoker.files.write(folder .. "/coco.json", coco(images))
  stoker.files.write(folder .. "/mix.json", mix(images))
end)
