-- The order of samples, through real loaders.

local as_source = require("spec.support.as_source")
local export = require("stoker.internal.hosts.embedding.export")
local files = require("spec.support.files")
local stoker = require("stoker")
local with = require("spec.support.schedules").with

local function open(settings)
  return stoker.loader(with({ dataset = "spec/fixtures/numbered.lua", threads = 2 }, settings))
end

---A line for each batch, with all that is in it, and the state after each.
local function transcript(settings, runs)
  local loader, lines, states, indices = open(settings), {}, {}, {}
  for _ = 1, runs do
    for n, batch, info in loader:run() do
      lines[#lines + 1] = export.json({ n, batch, info })
      states[#lines], indices[#lines] = loader:state(), info.indices
    end
  end
  loader:close()
  return lines, states, indices
end

describe("a resumed loader", function()
  local composed = {
    dataset = "spec/fixtures/numbered.lua",
    options = { count = 21 },
    batch_size = 3,
    seed = 5,
    rank = 1,
    world_size = 2,
    sampler = "class_balanced",
    group_by_aspect = true,
    multiscale = { sizes = { 2, 3, 5 }, step = 1 },
    iterations = 11,
  }

  it("continues byte for byte in a new process with other threads", function()
    local lines, states = transcript(composed, 1)
    assert.equal(11, #lines)
    for stop, threads in pairs({ [1] = 0, [4] = 7, [5] = 1, [11] = 3 }) do
      local output = files.run(([[
        for n, batch, info in require("stoker").loader(%s):run() do
          print(require("stoker.internal.hosts.embedding.export").json({ n, batch, info }))
        end]]):format(as_source(with(composed, { threads = threads, resume = states[stop] }))))
      assert.equal(table.concat(lines, "\n", stop + 1), (output:gsub("\n$", "")))
    end
  end)

  it("goes on to the next epoch after an epoch's last batch", function()
    local lines, states = transcript({ batch_size = 4 }, 2)
    assert.same({ unpack(lines, 4) }, (transcript({ batch_size = 4, resume = states[3] }, 1)))
  end)

  it("tells both how many iterations there are and how many are left", function()
    local loader = open({ iterations = 7, start_iteration = 2 })
    assert.same({ 7, 5 }, { loader:iterations(), loader:batches() })
    loader:close()
  end)

  it("does not read what it skips", function()
    local settings = { batch_size = 2, iterations = 5 }
    local lines, states, indices = transcript(settings, 1)
    settings.options = { forbidden = { indices[1][1], indices[1][2], indices[2][1], indices[2][2] } }
    assert.same({ unpack(lines, 3) }, (transcript(with(settings, { resume = states[2] }), 1)))
    assert.same({ unpack(lines, 3) }, (transcript(with(settings, { start_iteration = 2 }), 1)))
  end)

  it("gives each sample the random stream that it would have had on any number of ranks", function()
    local function draw(noise, settings, most)
      local loader = open(with({ options = { count = 21 }, batch_size = 2 }, settings))
      for n, batch, info in loader:run() do
        for i, index in ipairs(info.indices) do
          noise[index] = (noise[index] or 0) + (info.repeated[i] and 0 or batch.about.noise[i])
        end
        if n == most then
          break
        end
      end
      loader:close()
      return loader:state()
    end
    local alone, shared, state = {}, {}, nil
    draw(alone, {})
    for rank = 0, 1 do
      state = draw(shared, { rank = rank, world_size = 2 }, 2)
    end
    for rank = 0, 2 do
      draw(shared, { rank = rank, world_size = 3, resume = state })
    end
    assert.same(alone, shared)
  end)
end)

describe("a loader's sampler", function()
  it("gets the same numbers from math.random on every rank", function()
    local function sampler(_, context)
      local first = math.random(context.size - 1)
      return { first, first + 1 }
    end
    local settings = { options = { count = 1000 }, sampler = sampler, world_size = 2 }
    local _, _, rank_0 = transcript(settings, 1)
    local _, _, rank_1 = transcript(with(settings, { rank = 1 }), 1)
    assert.equal(rank_0[1][1] + 1, rank_1[1][1])
  end)

  it("may have weights for the samples beyond the limit", function()
    local sampler = stoker.samplers.weighted({ 0, 1, 0, 0, 0, 0, 0, 0, 0, 9 })
    assert.same({ { 2, 2, 2 } }, select(3, transcript({ sampler = sampler, limit = 3, batch_size = 3 }, 1)))
  end)
end)
