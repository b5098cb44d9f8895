-- A dataset without files, which uses every member that a script may have.

local stoker = require("stoker")

local Numbers = {
  accepts = { bad = { type = "integer", min = 1, help = "a sample that is bad data" } },
  fields = { label = { dtype = "int64" } },
}

function Numbers:init(options, split)
  self.bad, self.split, self.classes, self.labels = options.bad, split, { "a", "b", "c" }, {}
  self.drawn_in_init = stoker.random.uniform()
  for i = 1, self:size() do
    self.labels[i] = math.min(i % 5 + 1, 3)
  end
end

function Numbers:size()
  return 23
end

function Numbers:image_size(i)
  return 4, 2 + i % 5
end

function Numbers:will_read()
  return {}
end

function Numbers:get(i, ctx)
  if i == self.bad then
    stoker.bad_data("numbers", "it is bad")
  end
  return {
    label = self.labels[i],
    name = self.split .. i,
    draws = { own = stoker.random.uniform(), lua = math.random(1000), init = self.drawn_in_init },
    context = stoker.tensor.from({ ctx.epoch, ctx.size or 0 }),
  }
end

function Numbers:preprocess()
  local drawn = stoker.random.uniform()
  return function(sample)
    sample.draws.preprocess = drawn
    return sample
  end
end

function Numbers:finish(batch)
  batch.drawn_in_finish = stoker.tensor.from({ stoker.random.uniform() })
end

return Numbers
