-- Drew inputs/, once, when the release was recorded. The cases also read the inputs of 0.1.0.

local annotating = require("spec.support.annotating")
local files = require("spec.support.files")
local stoker = require("stoker")

local inputs = ... .. "/inputs/"
local texture = stoker.synthetic.texture

local function write(name, bytes)
  return files.write(inputs .. name, bytes)
end

local function draw_mattes()
  local grey = stoker.image.new(14, 10, 0):paste(stoker.image.new(7, 6, 255), 3, 2):blur(3, 0.8)
  write("mattes/grey.png", grey:encode("png"))
  write("mattes/rgba.png", stoker.image.concat({ texture(14, 10, 1), grey }):encode("png"))
  for i = 1, 2 do
    write(("cutouts/%d.png"):format(i), stoker.image.concat({ texture(14, 10, i + 1), grey }):encode("png"))
  end
  write("mattes/trimap.png", stoker.trimap.from_alpha(grey, 1):image():linear(127.5):encode("png"))
end

-- Each set has a bad label or a picture on its side.
local function draw_exports()
  local turned = annotating.jpeg(12, 8, 6)
  write("export/images/train/a.png", texture(20, 12, 2):encode("png"))
  write("export/images/train/b.jpg", turned)
  write("export/images/train/c.png", texture(9, 9, 3):encode("png"))
  write("export/labels/train/a.txt", "1 0.5 0.4 0.3 0.5 0.45 0.35 0.6 0.5\n")
  write("export/labels/train/b.txt", "0 0.4 0.6 0.5 0.3 0.3 0.5 0.55 0.7\n")
  write("export/labels/train/c.txt", "0 0.5 nonsense\n")
  write("export/set.yaml", "train: images/train\nnames: [cat, dog]\nkpt_shape: [2, 2]\n")
end

local function draw_archives()
  local scratch = files.temporary_folder()
  for i = 1, 6 do
    files.write(("%s/%d.png"):format(scratch, i), texture(3 + i, 10 - i, 10 + i):encode("png"))
    files.write(("%s/%d.txt"):format(scratch, i), "caption " .. i)
  end
  files.shell_in(scratch, "python3 -m zipfile -c samples.zip *.png *.txt")
  write("samples.zip", files.read(scratch .. "/samples.zip"))
  files.shell_in(inputs .. "../../0.1.0/inputs/photos", ("python3 -m zipfile -c %s/photos.zip val"):format(scratch))
  write("photos.zip", files.read(scratch .. "/photos.zip"))
end

files.remove(inputs)
draw_mattes()
draw_exports()
draw_archives()
stoker.synthetic.composition(inputs .. "composition", { train = 3, val = 1, size = 36 })
stoker.synthetic.video_matting(inputs .. "video_matting", { train = 1, val = 1, size = 24, frames = 3 })
stoker.synthetic.coco(inputs .. "coco", { train = 2, val = 1, size = 20, seed = 4 })
write("tables/gaps.csv", 'file,size,note\na.jpg,NA,"wide\nb.jpg,2,tall"\nTotal,2,\n')
write("tables/named_rows.txt", '"file" "tags"\n"1" "a.jpg" "[\'sea\', \'road\']"\n"2" "b.jpg" "road"\n')
write("tables/urls.txt", "https://example.invalid/a.jpg\nb.jpg\n")
write("tables/records.json", '[{"id": "7", "size": "x", "shape": [[1, 1, 5, 1, 3, 4]]}, {"id": "a", "size": "2.5"}]')
