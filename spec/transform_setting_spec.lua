local files = require("spec.support.files")
local stoker = require("stoker")

local function pictures()
  local library = require("stoker")
  local T = library.transforms
  return {
    size = function()
      return 4
    end,
    get = function(_, i)
      local picture = library.image.new(24, 16, { 10, 100, 200 }):noise("uniform", 50, i)
      return { input = picture, other = picture }
    end,
    preprocess = function()
      return T.Compose({
        T.RandomResizedCrop(8, { scale = { 0.5, 1 } }),
        T.RandomApply({ T.RandomHorizontalFlip(), T.RandomOrder({ T.Grayscale(3), T.ColorJitter(0.3) }) }, 0.9),
        T.On("input", T.Normalize(0.5, 0.25)),
      })
    end,
  }
end

local function first_batch(transform)
  local loader = stoker.loader({ dataset = pictures, batch_size = 4, threads = 2, transform = transform })
  local _, batch = loader:run()()
  loader:close()
  return batch
end

describe("the transform setting", function()
  it("gives what the same steps give in a script", function()
    local colours = { { name = "Grayscale", num_output_channels = 3 }, { name = "ColorJitter", brightness = 0.3 } }
    local described = first_batch({
      { name = "RandomResizedCrop", size = 8, scale = { 0.5, 1 } },
      {
        name = "RandomApply",
        transforms = { { name = "RandomHorizontalFlip" }, { name = "RandomOrder", transforms = colours } },
        p = 0.9,
      },
      { name = "On", keys = "input", transform = { name = "Normalize", mean = 0.5, std = 0.25 } },
    })
    local written = first_batch()
    assert.equal(written.input:bytes(), described.input:bytes())
    assert.equal(written.other:bytes(), described.other:bytes())
  end)

  it("knows every transform that takes no function, before stoker.transforms is loaded", function()
    local program = [[
      local known = require("stoker.internal.augment.descriptions").signatures()
      for _, name in ipairs(require("stoker.internal.base.tables").sorted_keys(require("stoker").transforms)) do
        io.write(known[name] and "" or name .. " ")
      end
    ]]
    assert.equal("Joint Lambda ", (files.shell("luajit -e " .. files.quote(program))))
  end)

  it("replaces the script's preprocess, even when it is empty", function()
    assert.equal("4x3x16x24", tostring(first_batch({}).input:size()))
    assert.equal("4x3x2x3", tostring(first_batch({ name = "Resize", size = 2 }).input:size()))
  end)

  it("refuses to move a picture whose targets are made", function()
    local function finished()
      local library = require("stoker")
      return {
        final_geometry = true,
        size = function()
          return 1
        end,
        get = function()
          return { input = library.image.new(24, 16, { 10, 100, 200 }) }
        end,
      }
    end
    for _, step in ipairs({
      { name = "RandomHorizontalFlip" },
      { name = "RandomRotation", degrees = 5 },
      { name = "RandomResizedCrop", size = 8 },
      { name = "FiveCrop", size = 8 },
    }) do
      assert.error_matches(function()
        stoker.loader({ dataset = finished, transform = { name = "RandomApply", transforms = { step } } })
      end, step.name .. " would move the picture away")
    end
    local loader = stoker.loader({ dataset = finished, threads = 0, transform = { name = "Grayscale" } })
    local _, batch = loader:run()()
    assert.equal("1x1x16x24", tostring(batch.input:size()))
  end)

  it("names a mistake", function()
    local endless = { name = "Compose" }
    endless.transforms = { endless }
    for message, transform in pairs({
      ['no transform "Resise"; did you mean "Resize"'] = { { name = "Resise" } },
      ['Resize: unknown option "sise"'] = { name = "Resize", sise = 8 },
      ["Pad: padding"] = { name = "Pad", padding = 0.5 },
      ["a step must be plain data.*got a function"] = { stoker.transforms.Resize(8) },
      ["a step must be plain data.*got a table"] = { size = 8 },
      ["nested too deeply"] = endless,
    }) do
      assert.error_matches(function()
        first_batch(transform)
      end, message)
    end
  end)
end)
