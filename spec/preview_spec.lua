local draw_preview = require("stoker.internal.tools.preview")
local fields = require("stoker.internal.tools.fields")
local loading = require("spec.support.loading")
local panels = require("stoker.internal.tools.preview.panels")
local sheet = require("stoker.internal.tools.preview.sheet")
local stoker = require("stoker")
local tensor = stoker.tensor

local SIDE = 64 -- Twice the fixture's.
local LEVELS = { 200, 100, 50 }

local function card_of(batch, info, hints, row)
  local rules = {}
  for name, hint in pairs(hints or {}) do
    rules[name] = { preview = hint }
  end
  local card = panels.of_sample(fields.of(batch, info, rules), row or 1, SIDE, function(label)
    return ({ "cat" })[label]
  end)
  for _, panel in ipairs(card.panels) do
    card[panel.title] = panel.canvas.pixels
  end
  return card
end

local function pixel(pixels, x, y)
  return pixels[{ {}, y + 1, x + 1 }]:totable()
end

-- A batch of one sample whose fields are plain tensors.
local function card_of_tensors(sample, hints, kinds)
  local batch = {}
  for name, value in pairs(sample) do
    batch[name] = value:unsqueeze(1)
  end
  return card_of(batch, { indices = { 1 }, kinds = kinds or {}, sizes = {} }, hints)
end

local function planes(...)
  local values = tensor.zeros("float32", select("#", ...), 16, 16)
  for i, level in ipairs({ ... }) do
    values[i]:fill(level)
  end
  return values
end

describe("a preview of channels that come last", function()
  it("is the same, for every kind of picture", function()
    local script = [[function D:get()
      local picture = stoker.synthetic.texture(24, 20, 1)
      local alpha = stoker.alpha.from(picture:select(1))
      local frames, alphas = stoker.clip({ picture, picture }), stoker.clip({ alpha, alpha })
      return { picture = picture, alpha = alpha, frames = frames, alphas = alphas, hot = alpha:gt(0.5):one_hot(2) }
    end]]
    local function sheet_of(channels_last)
      local settings = { channels_last = channels_last, options = {} }
      local loader = loading.loader(script, settings)
      local _, batch, info = loader:run()()
      loader:close()
      return draw_preview(
        loader,
        settings,
        { { batch = batch, info = info } },
        { title = {}, side = 24, index_base = 1 }
      )
    end
    assert.is_true(sheet_of(true):tensor():equal(sheet_of(false):tensor()))
  end)
end)

describe("a preview", function()
  local batch, info

  setup(function()
    local loader = stoker.loader({ dataset = "spec/fixtures/command_scene.lua", batch_size = 2, shuffle = false })
    batch, info = select(2, loader:run()())
    loader:close()
  end)

  it("undoes normalisation, and draws boxes and labelled keypoints in their places", function()
    local picture = card_of(batch, info).input
    assert.same(LEVELS, pixel(picture, 24, 46))
    for _, point in ipairs({ { 8, 46 }, { 39, 46 }, { 24, 32 }, { 24, 59 }, { 52, 20 } }) do
      assert.not_same(LEVELS, pixel(picture, unpack(point)))
    end
    for _, point in ipairs({ { 7, 46 }, { 40, 46 }, { 24, 31 }, { 24, 60 }, { 20, 8 } }) do
      assert.same(LEVELS, pixel(picture, unpack(point)))
    end
    assert.same(LEVELS, pixel(card_of(batch, info, nil, 2).input, 8, 46))
  end)

  it("colours masks and flow, and writes the rest as text", function()
    local card = card_of(batch, info)
    assert.same({ 255, 255, 255 }, pixel(card["labels.mask"], 30, 30))
    assert.same({ 255, 0, 0 }, pixel(card["labels.flow: up to 3 px"], 30, 30))
    assert.same({ "labels.heat=[2x8x8]", "name=scene", "target=1 (cat)", "weight=0.5" }, card.notes)
  end)

  it("shows alphas in grey, clips of any kind by frames, and the likeliest classes of a soft label", function()
    local sample =
      { a = planes(0.2), b = planes(0.2, 0.4):unsqueeze(2), c = planes(1, 2), target = tensor.from({ 0.25, 0.75 }) }
    local kinds, batched = { a = { kind = "alpha" }, b = { kind = "alpha_clip" }, c = { kind = "mask_clip" } }, {}
    local card = card_of_tensors(sample, nil, kinds)
    assert.same({ 51, 51, 51 }, pixel(card["a: 0.2 to 0.2"], 9, 9))
    assert.same({ 102, 102, 102 }, pixel(card["b 2/2"], 9, 9))
    assert.not_same(pixel(card["c 1/2"], 9, 9), pixel(card["c 2/2"], 9, 9))

    batched.target = sample.target:unsqueeze(1)
    local soft = panels.of_sample(
      fields.of(batched, { indices = { 1 }, kinds = {}, sizes = {} }, {}),
      1,
      SIDE,
      function(label)
        return ({ "cat", "dog" })[label]
      end
    )
    assert.same({ "target=0.75 dog, 0.25 cat" }, soft.notes)
  end)

  it("lays heatmaps over a grey copy of the image", function()
    local picture = card_of(batch, info, { ["labels.heat"] = "heatmaps" })["labels.heat: peak 1"]
    local hot, cold = pixel(picture, 52, 20), pixel(picture, 8, 46)
    assert.equal(255, math.max(unpack(hot)))
    assert.same({ cold[1], cold[1], cold[1] }, cold)
  end)

  it("colours each instance, with the smaller in front, also from a list of tables", function()
    local masks = tensor.zeros("uint8", 2, 16, 16)
    masks[{ 1, { 1, 4 }, { 1, 4 } }]:fill(1)
    masks[{ 2, { 1, 8 }, { 1, 8 } }]:fill(1)
    local picture = card_of_tensors({ m = masks }, nil, { m = { kind = "masks" } })["m: 2"]
    assert.same({ 0, 0, 0 }, pixel(picture, 40, 40))
    assert.not_same(pixel(picture, 40, 40), pixel(picture, 20, 20))
    assert.not_same(pixel(picture, 4, 4), pixel(picture, 20, 20))

    local listed = { indices = { 1 }, kinds = { t = { kind = "list" } }, sizes = {} }
    local card = card_of({ t = { { shapes = masks } } }, listed, { t = { as = "masks", key = "shapes" } })
    assert.is_true(card["shapes: 2"]:equal(picture))
  end)

  it("shows six channels as two pictures, and follows hints about order", function()
    local card = card_of_tensors({ pair = planes(1, 0, 0, 0, 1, 0), bgr = planes(1, 0, 0), flow = planes(0, 2, 0.5) }, {
      bgr = { order = "bgr" },
      flow = { { as = "flow", order = "yx" }, { as = "map", select = { 3 }, title = "weight" } },
    })
    assert.same({ { 255, 0, 0 }, { 0, 255, 0 } }, { pixel(card["pair 1/2"], 0, 0), pixel(card["pair 2/2"], 0, 0) })
    assert.same({ 0, 0, 255 }, pixel(card.bgr, 0, 0))
    assert.same({ 255, 0, 0 }, pixel(card["flow: up to 2 px"], 0, 0))
    assert.same({ 128, 128, 128 }, pixel(card["weight: 0.5 to 0.5"], 0, 0))
  end)

  it("shows a clip's frames in either layout", function()
    local frames = stoker.clip({ stoker.image.new(4, 4, { 1, 2, 3 }), stoker.image.new(4, 4, { 4, 5, 6 }) })
    for _, layout in ipairs({ "stacked", "clip" }) do
      local value = frames:arrange({ length = 2, layout = layout }):tensor()
      assert.same({ 4, 5, 6 }, pixel(card_of_tensors({ v = value }, nil, { v = { kind = "clip" } })["v 2/2"], 0, 0))
    end
  end)

  it("draws box tensors in other formats, and survives values that are not finite", function()
    local rows = tensor.from({ { 1, 0.5, 0.75, 0.5, 0.25 }, { 0 / 0, 0 / 0, 0, 1 / 0, 1 }, { 1, 0, 0, 1e30, 1e30 } })
    local card = card_of_tensors(
      { input = planes(0, 0, 0 / 0), rows = rows, odd = planes(0 / 0), far = planes(1 / 0, 0) },
      {
        rows = { as = "boxes", column = 2, label = 1, format = "cxcywh", relative = true },
        odd = { "mask", "map", "heatmaps" },
        far = { "flow", "limbs" },
      }
    )
    assert.not_same({ 0, 0, 0 }, pixel(card.input, 47, 50))
    assert.same({ 0, 0, 0 }, pixel(card.input, 48, 50))
    assert.equal(3, sheet.draw({ "title" }, { card, card_of_tensors({}) }):size(1))
  end)

  it("says of a box outside the picture that it is there, and nothing of a picture without people", function()
    local function tag_width(box)
      local sample = { input = planes(0, 0, 0), rows = tensor.from({ box }) }
      return card_of_tensors(sample, { rows = "boxes" }).input[{ {}, 1 }]:ne(0)[3]:sum()
    end
    assert.equal(#"cat" * 6 + 3, tag_width({ -9, 1, 1, 9, 1 }))
    assert.equal(SIDE, tag_width({ -9, 1, -1, 9, 1 }))

    for _, nobody in ipairs({ tensor.zeros("float32", 0, 3, 3), tensor.zeros("float32", 0, 3) }) do
      local card = card_of_tensors({ input = planes(0, 0, 0), k = nobody }, nil, { k = { kind = "keypoints" } })
      assert.same({}, card.notes)
    end
  end)

  it("gives a long note two lines, and keeps the samples of a row level", function()
    local notes = { "#1", "target=0.7 cat, 0.3 dog", "a=1", ("x"):rep(50), "b=2" }
    local lines = { "#1", "target=0.7 cat,", "0.3 dog  a=1", ("x"):rep(20), ("x"):rep(18) .. "..", "b=2" }
    assert.same(lines, sheet.heading(notes, 20 * 6))

    local short, long = card_of_tensors({ input = planes(1, 0, 0) }), card_of_tensors({ input = planes(1, 0, 0) })
    long.notes = notes
    local pixels = stoker.image.from(sheet.draw({}, { short, long }))
    assert.equal(SIDE, select(4, pixels:select(1):eq(255):bounding_box()))
  end)

  it("names a hint that does not fit", function()
    for message, hint in pairs({
      ['fields.x.preview: as must be one of "boxes"'] = "picture",
      ['unknown option "ordr"; did you mean "order"'] = { as = "flow", ordr = "yx" },
      ['cannot show "x" as flow: it is 1x16x16, not 2 x H x W'] = "flow",
      ["fields.x.preview: select: "] = { as = "map", select = { 2 } },
      ['on must name an image, but "y" is not one'] = { as = "heatmaps", on = "y" },
    }) do
      assert.error_matches(function()
        card_of_tensors({ x = planes(0) }, { x = hint })
      end, message, nil, true)
    end
  end)
end)
