local files = require("spec.support.files")
local loading = require("spec.support.loading")
local refuses = require("spec.support.expect").error
local stoker = require("stoker")

local T, image, spatial, tensor = stoker.transforms, stoker.image, stoker.spatial, stoker.tensor

local DOT = [[
  local Dot = {}
  local function dot(x, y, width, height) return setmetatable({ x = x, y = y, width = width, height = height }, Dot) end
  stoker.spatial.define(Dot, {
    size = function(value) return value.width, value.height end,
    move = function(value, step)
      local x, y = step:point(value.x, value.y)
      return dot(x, y, step.width, step.height)
    end,
    collate = function(value) return stoker.tensor.from({ value.x, value.y }) end,
  })
]]
local dot = assert(loadstring('local stoker = require("stoker")' .. DOT .. "return dot"))()

-- A black picture with a white square of side 4 about (x, y).
local function marked(width, height, x, y)
  return image.new(width, height, 0):paste(image.new(4, 4, 255), x - 2, y - 2)
end

local function centre_of_mass(value)
  local values = value:tensor()
  local total, across, down = 0, 0, 0
  for y, row in ipairs((values:dim() == 3 and values[1] or values):totable()) do
    for x, level in ipairs(row) do
      total, across, down = total + level, across + level * (x - 0.5), down + level * (y - 0.5)
    end
  end
  return across / total, down / total
end

local function keeps_all(transform)
  return T.Compose({ T.Pad(20), transform })
end

local GEOMETRIC = {
  CenterCrop = T.CenterCrop(30),
  Joint = T.Joint(function()
    return function(value)
      return value:transpose():resize(50, 60, "bilinear", { 4.5, 2, 25, 30 })
    end
  end),
  Letterbox = T.Letterbox({ 64, 50 }),
  MultiScaleCrop = stoker.video.MultiScaleCrop(40, { 1, 0.9 }),
  Pad = T.Pad({ 1, 2, 3, 4 }),
  RandomAffine = keeps_all(T.RandomAffine(30, { 0.1, 0.1 }, { 0.9, 1.3 }, 10, "bilinear")),
  RandomCrop = T.RandomCrop(30, 2),
  RandomHorizontalFlip = T.RandomHorizontalFlip(1),
  RandomResizedCrop = T.RandomResizedCrop(48, { 0.8, 1 }),
  RandomRotation = T.RandomRotation(180, "bilinear", true),
  RandomVerticalFlip = T.RandomVerticalFlip(1),
  Resize = T.Resize({ 50, 90 }),
  ResizeToCover = T.ResizeToCover({ 50, 90 }),
}

describe("a user's kind of value", function()
  after_each(loading.clean_up)

  for name, transform in pairs(GEOMETRIC) do
    it("follows the pixels through " .. name, function()
      local Oriented = dofile("examples/datasets/oriented_boxes.lua")
      local square = Oriented.new({ { { 16, 13 }, { 20, 13 }, { 20, 17 }, { 16, 17 } } }, 40, 32)
      for seed = 1, 5 do
        stoker.random.seed(seed)
        local moved = transform({ input = marked(40, 32, 18, 15), more = { dot(18, 15, 40, 32), square } })
        local x, y = centre_of_mass(moved.input)
        assert.near(x, moved.more[1].x, 0.15)
        assert.near(y, moved.more[1].y, 0.15)
        assert.same({ moved.input:width(), moved.input:height() }, { spatial.size(moved) })
        local a, b, c = unpack(moved.more[2].boxes[1])
        assert.near(x, (a[1] + c[1]) / 2, 0.15)
        assert.near(y, (a[2] + c[2]) / 2, 0.15)
        assert.is_true((b[1] - a[1]) * (c[2] - b[2]) > (b[2] - a[2]) * (c[1] - b[1])) -- Still clockwise.
      end
    end)
  end

  it("has the geometric methods, and becomes a list under FiveCrop", function()
    local moved = dot(1, 2, 10, 8):hflip():pad(1, 0, 0, 0):crop(2, 1, 9, 7):resize(18, 7):vflip():transpose()
    assert.same({ x = 6, y = 16, width = 7, height = 18 }, moved)
    local crops = T.Compose({ T.FiveCrop(4), T.RandomHorizontalFlip(1) })({ at = dot(1, 2, 10, 8) }).at
    assert.same({ 5, 3, 9 }, { #crops, crops[1].x, crops[2].x })
  end)

  it("keeps its own methods, however they are found", function()
    local Base = { crop = math.abs }
    for _, index in ipairs({
      setmetatable({}, { __index = Base }),
      function(_, key)
        return Base[key]
      end,
    }) do
      local Kind = { __index = index }
      spatial.define(Kind, {
        size = function()
          return 4, 4
        end,
        move = function(_, step)
          return step.name
        end,
      })
      local value = setmetatable({}, Kind)
      assert.same({ math.abs, "hflip" }, { value.crop, value:hflip(), value.absent })
    end
  end)

  it("is collated, and may be stored by init", function()
    local script = DOT
      .. [[function D:init() self.dots = { dot(1, 2, 8, 8), dot(3, 4, 8, 8) } end
        function D:get(i) return { input = stoker.image.new(8, 8, 0), at = self.dots[i] } end
        function D:preprocess() return stoker.transforms.RandomHorizontalFlip(1) end]]
    for _, threads in ipairs({ 0, 2, 0 }) do
      local batch, info = loading.first(script, { batch_size = 2, limit = 2, threads = threads })
      assert.same({ { 7, 2 }, { 5, 4 } }, batch.at:totable())
      assert.equal("tensor", info.kinds.at.kind)
    end
  end)

  it("is itself on workers, also when a cached module has defined kinds like it", function()
    files.write(
      loading.path("kinds.lua"),
      [[local function define(factor)
        local Kind = {}
        local function collate() return factor end
        require("stoker").spatial.define(Kind, { name = "same", size = os.clock, move = os.clock, collate = collate })
        return setmetatable({}, Kind)
      end
      return { define = define, first = define(1) }]]
    )
    local script = [[local kinds, made = require("kinds"), {}
      for i = 2, 3 do made[i] = kinds.define(i) end
      function D:init() self.values = { kinds.first, made[2], made[3] } end
      function D:get() return self.values end]]
    local program = [[package.path = %q .. ";" .. package.path
      for _, threads in ipairs({ 1, 1, 0 }) do
        local _, batch = stoker.loader({ dataset = DATASET, threads = threads }):run()()
        io.write(batch[1][1], batch[2][1], batch[3][1], " ")
      end]]
    assert.equal("123 123 123 ", (loading.program(script, program:format(loading.path("?.lua")))))
  end)

  it("is inherited, and is not confused with a strict class", function()
    local child = setmetatable({ x = 1, y = 1, width = 4, height = 4 }, setmetatable({}, getmetatable(dot())))
    local strict = setmetatable({ image.new(4, 4, 0) }, setmetatable({}, { __index = error }))
    local moved = T.Pad(1)({ child, strict })
    assert.same({ 2, 6 }, { moved[1].x, moved[2][1]:width() })
  end)

  it("may wrap an image, be touched by colour, and bring a name and a rule", function()
    local script = [[local Framed = {}
      local function framed(picture) return setmetatable({ picture = picture }, Framed) end
      stoker.spatial.define(Framed, {
        name = "framed",
        size = function(value) return stoker.spatial.size(value.picture) end,
        move = function(value, step) return framed(stoker.spatial.move(value.picture, step)) end,
        recolor = function(value, change) return framed(change(value.picture)) end,
        collate = function(value) return value.picture end,
        field = { collate = "pad", pad_value = -1 },
      })
      local T = stoker.transforms
      function D:get(i) return { x = framed(stoker.image.new(i, 1, 255)) } end
      function D:preprocess() return T.Compose({ T.Pad({ 1, 0, 0, 0 }), T.Normalize(0.5, 0.25) }) end]]
    local batch, info = loading.first(script, { batch_size = 2, channels_last = true })
    assert.same({ { { { -2 }, { 2 }, { -1 } } }, { { { -2 }, { 2 }, { 2 } } } }, batch.x:totable())
    assert.same({ kind = "framed", channels_last = true, mean = { 0.5 }, std = { 0.25 } }, info.kinds.x)
  end)

  it("is told what is wrong with its definition", function()
    local size = function() end
    refuses('the option "move" is required', spatial.define, {}, { size = size })
    refuses('did you mean "collate"', spatial.define, {}, { size = size, move = size, colate = size })
    refuses("not a built-in kind's", spatial.define, {}, { size = size, move = size, name = "mask" })
    local Broken = {}
    spatial.define(Broken, { size = size, move = size })
    refuses("the width that size returns must be", T.CenterCrop(1), setmetatable({}, Broken))
    local script = [[local Kind = {}
      stoker.spatial.define(Kind, { size = function() return 1, 1 end, move = function() end, collate = %s })
      function D:get() return %s({ x = setmetatable({}, Kind) }) end]]
    assert.matches('"x", since its kind was defined without collate', loading.failure(script:format("nil", "")))
    assert.matches('"x": its collate must return', loading.failure(script:format("function(v) return v end", "")))
    assert.matches(
      'Pad: nothing was returned for "x"',
      loading.failure(script:format("nil", "stoker.transforms.Pad(1)"))
    )
  end)
end)

describe("the walk of a sample", function()
  after_each(loading.clean_up)

  it("maps every spatial value into a copy, and measures them", function()
    local sample = { a = image.new(4, 2, 0), b = { stoker.boxes({}, 4, 2), name = "x" }, c = tensor.from(1) }
    local turned = spatial.map(sample, function(value)
      return value:transpose()
    end)
    assert.same({ { 4, 2 }, { 2, 4 } }, { { spatial.size(sample) }, { spatial.size(turned) } })
    assert.same({ "x", true }, { turned.b.name, rawequal(sample.c, turned.c) })
    assert.is_nil(spatial.size({ 1, "x" }))
    assert.same({ true, false, false }, { spatial.is(sample.a), spatial.is(sample.c), spatial.is(sample) })
    refuses('"a" is 2x4, but "b.1" is 4x2', spatial.size, { a = turned.a, b = sample.b })
  end)

  it("gives Joint one draw, the size and ctx, and lets it change nothing", function()
    local calls = {}
    local joint = T.Joint(function(width, height, ctx)
      calls[#calls + 1] = { width, height, ctx }
    end)
    assert.equal(5, joint({ image.new(5, 3, 0), dot(0, 0, 5, 3) }, { epoch = 2 })[1]:width())
    assert.same({ { 5, 3, { epoch = 2 } } }, calls)
    refuses("what its function returns must be a function", T.Joint(type), image.new(5, 3, 0))
  end)

  it("keeps values together when Joint's inner function draws, and does not use those numbers again", function()
    local random, crop, drawn = stoker.random, T.RandomCrop(4), {}
    local joint = T.Joint(function()
      return function(value)
        drawn[#drawn + 1] = random.uniform()
        return crop(value)
      end
    end)
    random.seed(3)
    local first, second =
      unpack(joint({ stoker.keypoints({ { 0, 0 } }, 99, 99), stoker.boxes({ { 0, 0, 1, 1 } }, 99, 99) }))
    assert.same(first:totable()[1], { unpack(second:totable()[1], 1, 2) })
    assert.equal(drawn[1], drawn[2])
    assert.not_equal(drawn[1], random.uniform())
  end)

  it("says that a transform's constructor has not been called", function()
    refuses("item 2 only makes a transform; call it, as in ToTensor(...)", T.Compose, { T.Identity(), T.ToTensor })
  end)

  it("enters tables with a metatable, and keeps it", function()
    local script = [[local T, Class = stoker.transforms, { __index = { label = function() return 7 end } }
      local function object(fields) return setmetatable(fields, Class) end
      function D:get()
        return object({ input = stoker.image.new(8, 8, 255), inner = object({ stoker.image.new(8, 8, 0) }) })
      end
      local function labelled(sample) sample.label = sample.inner:label() return sample end
      function D:preprocess()
        return T.Compose({ T.CenterCrop(4), labelled, T.On("input", T.Normalize(0.5, 0.25)), labelled })
      end]]
    local batch = loading.first(script)
    assert.same({ "1x1x4x4", "float32", 2 }, { tostring(batch.input:size()), batch.input:dtype(), batch.input:min() })
    assert.same({ "1x1x4x4", 7 }, { tostring(batch.inner[1]:size()), batch.label[1] })
  end)

  it("leaves an object without spatial values as it is, even a cyclic one", function()
    local object = setmetatable({}, {})
    object.self = object
    assert.equal(object, T.CenterCrop(1)({ image.new(2, 2, 0), object })[2])
  end)

  it("notices each way in which a sample differs from the one before", function()
    local crop, picture = T.CenterCrop(1), image.new(2, 2, 0)
    local samples = {
      { a = picture, b = 1 },
      { a = picture, b = 1, c = picture },
      { a = picture, b = picture, c = 1 },
      { a = picture, b = { picture }, c = 1 },
      { a = picture, b = { 1 }, d = picture },
      { a = picture, b = setmetatable({ 1 }, {}), d = picture },
      { a = picture, b = setmetatable({ picture }, {}), d = stoker.mask.from(picture) },
      { a = false, b = 1 },
    }
    local function check(before, after)
      if spatial.is(before) then
        return assert.equal(1, after:width())
      elseif type(before) ~= "table" then
        return assert.equal(before, after)
      end
      for _, keys in ipairs({ before, after }) do
        for key in pairs(keys) do
          check(before[key], after[key])
        end
      end
    end
    for _, first in ipairs(samples) do
      for _, second in ipairs(samples) do
        crop(first)
        check(second, crop(second))
      end
    end
  end)

  it("reaches into a table that is collated as a list", function()
    local script = [[D.fields = { views = { collate = "list" } }
      function D:get(i) return { views = { stoker.image.new(4, 4, i), [true] = i } } end
      function D:preprocess() return stoker.transforms.CenterCrop(1) end]]
    assert.same(
      { { { { { 1 } } }, [true] = 1 }, { { { { 2 } } }, [true] = 2 } },
      loading.plain(loading.first(script, { batch_size = 2 }).views)
    )
  end)
end)

describe("every kind of value", function()
  local picture = marked(40, 32, 18, 15)
  local kinds = {
    mask = stoker.mask.from(picture),
    clip = stoker.clip.from(picture:tensor():unsqueeze(1)),
    flow = stoker.flow.from(
      tensor.concat({ tensor.zeros("float32", 1, 32, 40) + 1, tensor.zeros("float32", 1, 32, 40) + 3 })
    ),
    boxes = stoker.boxes.from({ { 16, 13, 20, 17, 9 } }, 40, 32),
    keypoints = stoker.keypoints.from({ { 18, 15 }, { 0, 1 } }, 40, 32),
  }

  it("takes the source box of resize", function()
    local moved = spatial.map(kinds, function(value)
      return value:resize(40, 48, "bilinear", { 10, 9, 20, 12 })
    end)
    assert.same({ 12, 16, 8, 16 }, { moved.mask:bounding_box() })
    assert.same({ { 12, 16, 20, 32, 9 } }, moved.boxes:totable())
    assert.same({ 16, 24 }, moved.keypoints:totable()[1])
    local x, y = centre_of_mass(moved.clip:frames()[1])
    assert.near(16, x, 0.01)
    assert.near(24, y, 0.01)
    assert.near(2, moved.flow:tensor()[1]:mean(), 1e-5)
    assert.near(12, moved.flow:tensor()[2]:mean(), 1e-5)
  end)

  it("is transposed", function()
    local moved = spatial.map(kinds, function(value)
      return value:transpose()
    end)
    assert.same({ 32, 40 }, { spatial.size(moved) })
    assert.same({ 13, 16, 4, 4 }, { moved.mask:bounding_box() })
    assert.same({ { 13, 16, 17, 20, 9 } }, moved.boxes:totable())
    assert.same({ { 15, 18 }, { 1, 0 } }, moved.keypoints:totable())
    assert.same({ 15, 18 }, { centre_of_mass(moved.clip:frames()[1]) })
    assert.same({ 3, 1 }, { moved.flow:tensor()[1]:max(), moved.flow:tensor()[2]:max() })
  end)

  it("is letterboxed as geometry.letterbox does it", function()
    local boxed = T.Letterbox(80, 114)({ picture = picture, boxes = kinds.boxes, mask = kinds.mask })
    assert.same({ { 32, 34, 40, 42, 9 } }, boxed.boxes:totable())
    assert.same(
      { 114, 0, 255 },
      { boxed.picture:tensor()[1][8][1], boxed.picture:tensor()[1][9][1], boxed.mask:tensor()[8][1] }
    )
    assert.is_true(boxed.picture:tensor():equal(stoker.geometry.letterbox(picture, kinds.boxes, 80, 114):tensor()))
  end)

  it("may be stored by init, at any depth", function()
    local script = [[D.list = {}
      function D:init()
        local picture = stoker.image.new(2, 1, 255):paste(stoker.image.new(1, 1, 0), 0, 0)
        self.picture, self.deep = picture:normalize(0.5, 0.5), picture:uint16()
        self.list[1] = {
          mask = stoker.mask.from(picture, { fill = 7 }),
          clip = stoker.clip({ picture }),
          flow = stoker.flow.from(stoker.tensor.from({ { { 1, 0 / 0 } }, { { 2, 2 } } }), { fill = 9 }),
          boxes = stoker.boxes({ { 0, 0, 1, 1 } }, 2, 1),
          joints = stoker.keypoints({ { 0, 0 }, { 1, 1 } }, 2, 1, { pairs = { { 1, 2 } } }),
        }
      end
      function D:get() return { picture = self.picture, deep = self.deep, more = self.list[1] } end
      local T = stoker.transforms
      function D:preprocess() return T.Compose({ T.RandomHorizontalFlip(1), T.Pad({ 0, 0, 1, 0 }) }) end]]
    for _, threads in ipairs({ 0, 2 }) do
      local batches, infos = loading.epoch(loading.loader(script, { threads = threads }))
      assert.same({
        picture = { { { { 1, -1, 0 } } } },
        deep = { { { { 65535, 0, 0 } } } },
        more = {
          mask = { { { 255, 0, 7 } } },
          clip = { { { { { 255, 0, 0 } } } } },
          flow = { { { { 9, -1, 9 } }, { { 9, 2, 9 } } } },
          boxes = { { { 1, 0, 2, 1 } } },
          joints = { { { 1, 1 }, { 2, 0 } } },
        },
      }, batches[10])
      assert.same({ 0.5 }, infos[10].kinds.picture.mean)
    end
  end)

  it("that the top level made stays each worker's own", function()
    local script = [[local scratch = stoker.tensor.zeros("int32", 1)
      D.tools = { logo = stoker.image.new(1, 1, 0), scratch = scratch }
      function D:get(i) scratch[1] = i return { self.tools.scratch[1] } end]]
    assert.same({ 1, 2 }, loading.first(script, { batch_size = 2 })[1]:totable())
  end)

  it("explains a misspelt method, and may still be asked whether it has one", function()
    refuses("an image has no method 'pow'; the choices are add, autocontrast, ", function()
      picture:pow(2)
    end)
    refuses("a mask has no method 'errode'; did you mean 'erode'?", function()
      return kinds.mask:errode(3)
    end)
    local others = { picture:tensor(), stoker.strings(), stoker.targets.heatmaps(kinds.keypoints, { size = 1 }) }
    for _, value in ipairs({ picture, kinds.clip, kinds.flow, kinds.boxes, kinds.keypoints, unpack(others) }) do
      refuses("has no method 'keeep'; did you mean 'keep'?", function()
        value:keeep()
      end)
      assert.equal(5, value.keeep and value:keeep() or 5)
    end
  end)

  it("blames no line for a name that the library asked for while it ran", function()
    local size = picture:width() + 2
    assert.equal(size, picture:pad(1, 1, 1, 1):tensor():fill(0):size(3))
    assert.equal(0, kinds.boxes:resize(4, 4):filter(function() end):count())
  end)
end)

describe("a target that is drawn before a geometric transform", function()
  local joints = stoker.keypoints({ { 6, 10, 1 }, { 22, 14, 1 } }, 32, 32, { pairs = { { 1, 2 } } })

  local function drawn(keypoints)
    local targets = stoker.targets
    local limbs = targets.limb_fields(keypoints, { limbs = { { 1, 2 } } })
    return targets.stack({ targets.concat({ targets.heatmaps(keypoints, { size = 3 }), limbs }) })
  end

  it("follows its keypoints through a flip", function()
    local flipped = T.RandomHorizontalFlip(1)({ joints = joints, maps = drawn(joints) })
    assert.same({ 1, 1 }, { flipped.maps:tensor()[{ 1, 1, 4, 3 }], flipped.maps:tensor()[{ 1, 2, 3, 7 }] })
    assert.is_true(flipped.maps:tensor():equal(drawn(flipped.joints):tensor()))
  end)

  it("is left as it is by other steps, and still follows a flip after a resize", function()
    local sample = { joints = joints, maps = drawn(joints) }
    assert.equal(sample.maps, T.Compose({ T.Resize(64), T.Pad({ 0, 0, 8, 8 }) })(sample).maps)
    local flipped = T.Compose({ T.Resize(64), T.RandomVerticalFlip(1) })(sample)
    assert.is_true(flipped.maps:tensor():equal(drawn(flipped.joints:resize(32, 32)):tensor()))
  end)

  it("follows its boxes", function()
    local boxes = stoker.boxes({ { 2, 2, 12, 15, 1 } }, 32, 32)
    local grids, lists = stoker.targets.yolo(boxes, { classes = 1 })
    local flipped = T.RandomHorizontalFlip(1)({ boxes, grids[1], lists[1] })
    assert.same({ 25, 8.5, 10, 13 }, flipped[3]:tensor()[1]:totable())
    assert.same({ 25, 8.5, 10, 13, 1 }, flipped[2]:tensor()[{ 2, 4, 1, { 1, 5 } }]:totable())
  end)
end)
