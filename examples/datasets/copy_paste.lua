-- COCO instances with large-scale jitter and copy-paste (Ghiasi et al., 2021). A box's fifth column is its class.

local stoker = require("stoker")
local T, annotations, random = stoker.transforms, stoker.annotations, stoker.random

local CopyPaste = {
  accepts = { root = { type = "path", required = true, help = "the folder that holds annotations/ and train2017/" } },
  fields = { masks = { collate = "list", preview = "masks" } },
}

local SIDE = 1024
local jitter = T.Compose({
  T.ScaleJitter({ SIDE, SIDE }, { 0.1, 2 }),
  T.RandomCrop(SIDE, { pad_if_needed = true, fill = 128 }),
  T.RandomHorizontalFlip(),
})
local finish = T.Compose({ T.SanitizeBoundingBoxes(), T.ToTensor() })

function CopyPaste:init(options, split)
  local path = ("%s/annotations/instances_%s2017.json"):format(options.root, split)
  local folder = ("%s/%s2017"):format(options.root, split)
  self.set = annotations.coco(path, { folder = folder, masks = true, keep_crowds = false })
end

function CopyPaste:size()
  return #self.set.paths
end

function CopyPaste:get(i)
  local image, boxes, masks = unpack(jitter({ annotations.load(self.set, i) }))
  local other = random.integer(1, self:size())
  local source, other_boxes, other_masks = unpack(jitter({ annotations.load(self.set, other) }))
  local chosen = {}
  for _ = 1, other_masks:count() do -- A random subset, as torchvision's reference draws it.
    chosen[random.integer(1, other_masks:count())] = true
  end
  local function is_chosen(_, k)
    return chosen[k]
  end
  local pasted = other_masks:filter(is_chosen)
  local cover = pasted:union()
  masks = stoker.masks.concat({ masks:difference(cover), pasted })
  boxes = masks:boxes(stoker.boxes.concat({ boxes, other_boxes:filter(is_chosen) })) -- Around what is left to see.
  return finish({ image = image:blend(source, cover), boxes = boxes, masks = masks })
end

return CopyPaste
