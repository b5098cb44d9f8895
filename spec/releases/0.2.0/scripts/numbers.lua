-- A dataset without files, which uses every new member that a script may have.

local stoker = require("stoker")

local Numbers = {
  accepts = {
    edition = { type = "integer", default = 1 },
    factor = { type = "number", default = 2, for_preprocess = true },
  },
  fields = { draw = { rename = "own_draw" }, absent = { optional = true } },
  final_geometry = true,
}

function Numbers:init(options)
  self.options, self.classes = options, { "a", "b" }
  self.shared = stoker.tensor.from({ 1, 2, 3 })
end

function Numbers:size()
  return 29
end

function Numbers:shard_sizes()
  return { 5, 7, 0, 3, 8, 6 }
end

function Numbers:fingerprint()
  return { edition = self.options.edition, names = { "a/1", "a/2" }, self.shared, "text", true }
end

function Numbers:image_size(i)
  return 4, 2 + i % 5
end

function Numbers:get(i, ctx)
  local size = type(ctx.size) == "table" and ctx.size or { ctx.size or 0, 0 }
  return { number = i, draw = stoker.random.uniform(), context = stoker.tensor.from({ ctx.epoch, size[1], size[2] }) }
end

function Numbers:preprocess()
  return function(sample)
    sample.number = sample.number * self.options.factor
    return sample
  end
end

function Numbers:postprocess()
  local once = stoker.random.uniform()
  return function(batch, info)
    batch.after = stoker.tensor.from({ once, stoker.random.uniform(), #info.indices })
  end
end

return Numbers
