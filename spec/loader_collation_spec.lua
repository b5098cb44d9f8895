local loading = require("spec.support.loading")
local stoker = require("stoker")

-- Sample i has i rows of { i, -i }.
local ROWS = [[local function rows(i)
  local list = {}
  for row = 1, i do list[row] = { i, -i } end
  return stoker.tensor.from(list, "int16")
end ]]

-- An image whose pixel (channel, y, x), each from 1, is 100 * channel + 10 * y + x - 100.
local PICTURE = [[local function picture(width, height)
  local pixels = stoker.tensor.zeros("uint8", 3, height, width)
  for c = 1, 3 do for y = 1, height do for x = 1, width do pixels[c][y][x] = 100 * c + 10 * y + x - 100 end end end
  return stoker.image.from(pixels)
end ]]

local function first(text, settings)
  local batch, info = loading.first(text, settings)
  return loading.plain(batch), info, batch
end

describe("collation", function()
  after_each(loading.clean_up)

  it("stacks tensors, makes numbers float64, lists strings, and keeps the nesting", function()
    local batch, info, raw = first(ROWS .. [[function D:get(i)
        local meta = { name = "s" .. i, odd = i % 2 == 1, { i / 2 } }
        return { rows = rows(2):permute(2, 1), n = i, meta = meta, ["a/b%\0"] = i, ["1"] = 0, 5 }
      end]], { batch_size = 2 })
    assert.same({
      rows = { { { 2, 2 }, { -2, -2 } }, { { 2, 2 }, { -2, -2 } } },
      n = { 1, 2 },
      meta = { name = { "s1", "s2" }, odd = { true, false }, { { 0.5, 1 } } },
      ["a/b%\0"] = { 1, 2 },
      ["1"] = { 0, 0 },
      { 5, 5 },
    }, batch)
    assert.same({ "int16", "float64" }, { raw.rows:dtype(), raw.n:dtype() })
    assert.same(
      { "tensor", "number", "list" },
      { info.kinds.rows.kind, info.kinds.n.kind, info.kinds["meta.name"].kind }
    )
    assert.same({}, info.sizes)
  end)

  it("takes types from fields: the loader's over the script's, and a table's for its contents", function()
    local _, _, batch = first(
      ROWS
        .. [[D.fields = { a = { dtype = "int32" }, b = { dtype = "int32" } }
        D.fields.t = { dtype = "uint8", y = { dtype = "int64" } }
        function D:get(i) return { a = i, b = rows(1), t = { x = i, y = i, z = i } } end]],
      { fields = { b = { dtype = "float16" }, ["t.z"] = { dtype = "float32" } } }
    )
    assert.same(
      { "int32", "float16", "uint8", "int64", "float32" },
      { batch.a:dtype(), batch.b:dtype(), batch.t.x:dtype(), batch.t.y:dtype(), batch.t.z:dtype() }
    )
    assert.same({ { { 1, -1 } } }, batch.b:totable())
  end)

  it("refuses a number that its integer type cannot hold, and a bad rule", function()
    local script = "function D:get(i) return { label = 100 * i } end"
    assert.matches(
      "^sample 3: .*label: uint8 cannot hold 300",
      loading.failure(script, { fields = { label = { dtype = "uint8" } } })
    )
    assert.matches(
      'fields.label: .*did you mean "collate"',
      loading.failure(script, { fields = { label = { colate = "pad" } } })
    )
  end)

  it("pads, whichever sample comes first, and reports the true shapes", function()
    local script = ROWS
      .. 'D.fields = { x = { collate = "pad", pad_value = 9 } } function D:get(i) return { x = rows(%s) } end'
    local one, three = { { 1, -1 }, { 9, 9 }, { 9, 9 } }, { { 3, -3 }, { 3, -3 }, { 3, -3 } }
    local batch, info = first(script:format("2 * i - 1"), { batch_size = 2, limit = 2, threads = 1 })
    assert.same({ one, three }, batch.x)
    assert.same({ x = { { 1, 2 }, { 3, 2 } } }, info.sizes)
    assert.same({ three, one }, first(script:format("5 - 2 * i"), { batch_size = 2, limit = 2, threads = 1 }).x)
  end)

  it("concatenates equal and unequal rows, with a vector of labels", function()
    local script = ROWS
      .. 'D.fields = { x = { collate = "concat" }, y = { collate = "concat" } }'
      .. " function D:get(i) return { x = rows(%s), y = i } end"
    assert.same(
      { x = { { 1, -1 }, { 2, -2 }, { 2, -2 } }, y = { 1, 2 } },
      (first(script:format("i"), { batch_size = 2 }))
    )
    assert.same({ 6, 2 }, select(3, first(script:format("2"), { batch_size = 3 })).x:size():totable())
  end)

  it("gives each of thousands of items and keys its own column", function()
    local batch, info = first(
      [[function D:get(i)
        local numbers, words, record = {}, {}, {}
        for k = 1, 5000 do numbers[k], words[k], record["k" .. k] = 10 * k + i, k .. "/" .. i, { -k * i } end
        return { numbers = numbers, words = words, record = record }
      end]],
      { batch_size = 2, iterations = 1 }
    )
    local expected = { numbers = {}, words = {}, record = {} }
    for k = 1, 5000 do
      expected.numbers[k], expected.words[k] = { 10 * k + 1, 10 * k + 2 }, { k .. "/1", k .. "/2" }
      expected.record["k" .. k] = { { -k, -2 * k } }
    end
    assert.same(expected, batch)
    assert.same({ "number", "list" }, { info.kinds["record.k5000.1"].kind, info.kinds["words.4999"].kind })
  end)

  describe("of 512 samples, a few of them large", function()
    -- Each sample notes how much memory its batch had taken by then.
    local SCRIPT = [[local usage = require("ffi").new("stk_pool_usage")
      function D:size() return 1024 end
      function D:get(i)
        require("stoker.internal.base.runtime").stk_pool_measure(usage)
        local length = (%s) and 2 ^ 20 or 3
        return { x = stoker.tensor.zeros("uint8", length):fill(i %% 251), used = tonumber(usage.used_bytes) }
      end]]

    for large, count in pairs({ ["i == 1"] = 1, ["i <= 8"] = 8, ["i == 300"] = 1 }) do
      it("takes memory only for what is there, where " .. large .. " #unsanitized", function()
        local settings = { batch_size = 512, threads = 0, fields = { x = { collate = "concat" } } }
        local batch = loading.first(SCRIPT:format(large), settings)
        assert.equal(count * 2 ^ 20 + (512 - count) * 3, batch.x:size(1))
        assert.is_true(batch.used:summary().max - batch.used[1] <= (count + 1) * 2 ^ 20)
      end)
    end

    it("names the odd one out before asking for a stack of its size", function()
      local script = [[function D:size() return 2 ^ 17 end
        function D:get(i) return { x = stoker.tensor.zeros("uint8", i == 1 and 2 ^ 24 or 3) } end]]
      local message = loading.failure(script, { batch_size = 2 ^ 17, threads = 0 })
      assert.matches("sample 1 has tensor (uint8, 16777216) but sample 2 has", message, 1, true)
    end)
  end)

  it("puts values that came before their batch's tensor in their places", function()
    local script = [[function D:size() return 256 end
      function D:get(i) return { x = stoker.tensor.zeros("int32", %s, 600):fill(i) } end]]
    local lengths = {
      stack = "2",
      concat = "i > 64 and i <= 128 and i % 3 or 2",
      pad = "i % 64 == 40 and 1 or i == 250 and 3 or 2",
    }
    for rule, length in pairs(lengths) do
      for _, threads in ipairs({ 0, 3 }) do
        local settings = { batch_size = 64, threads = threads, fields = { x = { collate = rule, pad_value = -1 } } }
        local rows_of = loadstring("local i = ... return " .. length)
        for number, batch in loading.loader(script:format(length), settings):run() do
          local expected, room = {}, rule == "pad" and (number == 4 and 3 or 2)
          for i = 64 * number - 63, 64 * number do
            for row = 1, room or rows_of(i) do
              expected[#expected + 1] = stoker.tensor.zeros("int32", 600):fill(row <= rows_of(i) and i or -1):bytes()
            end
          end
          assert.is_true(table.concat(expected) == batch.x:bytes(), rule)
        end
      end
    end
  end)

  it("lists whole values, with copies of their tensors", function()
    local batch = first(
      [[local scratch = stoker.tensor.zeros("int32", 1)
        D.fields = { x = { collate = "list" } }
        function D:get(i)
          scratch[1] = i
          return { x = i == 1 and 5 or { name = "n" .. i, scratch } }
        end]],
      { batch_size = 3 }
    )
    assert.same({ 5, { name = "n2", { 2 } }, { name = "n3", { 3 } } }, batch.x)
  end)

  it("pads boxes by default, even when a sample has none", function()
    local batch, info = first(
      [[function D:get(i) return { boxes = stoker.boxes(i == 2 and { { 1, 2, 3, 4 } } or {}, 9, 9) } end]],
      { batch_size = 2 }
    )
    assert.same({ { { 0, 0, 0, 0 } }, { { 1, 2, 3, 4 } } }, batch.boxes)
    assert.same({ 0, 1 }, { info.sizes.boxes[1][1], info.sizes.boxes[2][1] })
  end)

  it("names both samples that disagree, the same way on any number of threads", function()
    local cases = {
      ["{ x = rows(i < 7 and 1 or 2) }"] = "5 has tensor (int16, 1x2) but sample 7 has tensor (int16, 2x2)",
      ["{ x = 1, y = i == 6 and 1 or nil }"] = '"y": sample 5 has nothing but sample 6 has a number',
      ["{ x = i == 8 and 'text' or 1 }"] = '"x": sample 5 has a number but sample 8 has a string',
      ["{ x = i == 6 and { 1 } or 1 }"] = '"x": sample 5 has a number but sample 6 has nothing',
      ["{ x = stoker.tensor.zeros(i == 5 and 'uint8' or 'int32', 1) }"] = "but sample 6 has tensor (int32, 1)",
    }
    for sample, expected in pairs(cases) do
      for _, threads in ipairs({ 0, 4 }) do
        local message = loading.failure(
          ROWS .. "function D:get(i) return " .. sample .. " end",
          { batch_size = 4, threads = threads }
        )
        assert.matches(expected, message, 1, true)
        assert.matches("script%d+%.lua:5: cannot collate", message)
      end
    end
  end)

  it("refuses what cannot be a sample", function()
    local cases = {
      ["return i"] = "a sample must be a table of values, got 1",
      ["return { f = print }"] = 'cannot collate "f", which is a function',
      ["return { [true] = 1 }"] = "the keys of a sample must be strings or numbers",
      ["local t = {} t.t = t return t"] = "nested too deeply, or contains itself",
      ["return { x = stoker.tensor.zeros('uint8', 1, 1, 1, 1, 1, 1, 1, 1) }"] = "at most 8 dimensions",
    }
    for body, expected in pairs(cases) do
      assert.matches("^sample 1: .*:1: .*" .. expected, loading.failure("function D:get(i) " .. body .. " end"))
    end
  end)

  it("runs finish on the consumer, with a repeatable stream", function()
    local script = [[function D:get(i) return { index = i } end
      function D:finish(batch, info)
        return { total = batch.index:sum(), count = #info.indices, draw = math.random() }
      end]]
    local batches = loading.epoch(loading.loader(script, { batch_size = 6 }))
    assert.same({ 21, 6, 34, 4 }, { batches[1].total, batches[1].count, batches[2].total, batches[2].count })
    assert.are_not.equal(batches[1].draw, batches[2].draw)
    assert.same(batches, (loading.epoch(loading.loader(script, { batch_size = 6, threads = 0 }))))
  end)

  it("matches a plain reference when padding and skipping meet", function()
    local script = [[
      D.fields = { x = { collate = "pad", pad_value = -1 }, rows = { collate = "concat" } }
      function D:size() return 300 end
      function D:get(i)
        if i % 7 == 0 then stoker.bad_data("file", "broken") end
        local height, width = math.random(0, 3), math.random(2, 3)
        local x, rows = stoker.tensor.zeros("int32", height, width), stoker.tensor.zeros("int32", height)
        return { x = x + i, rows = rows + i, height = height, width = width }
      end]]
    local batches, infos = loading.epoch(loading.loader(script, { batch_size = 3, threads = 3, on_error = "skip" }))
    for n, batch in ipairs(batches) do
      local x, rows = {}, {}
      for b, index in ipairs(infos[n].indices) do
        x[b] = {}
        for row = 1, math.max(unpack(batch.height)) do
          x[b][row] = {}
          for column = 1, math.max(unpack(batch.width)) do
            x[b][row][column] = row <= batch.height[b] and column <= batch.width[b] and index or -1
          end
          rows[#rows + 1] = row <= batch.height[b] and index or nil
        end
      end
      assert.same({ x, rows }, { batch.x, batch.rows })
    end
  end)

  describe("of images", function()
    local TWO_SIZES = PICTURE .. "function D:get(i) return { input = i == 1 and picture(7, 5) or picture(9, 6) } end"

    it("pads to the largest and to size_divisible, in the top-left corner", function()
      for divisor, shape in pairs({ [0] = { 2, 3, 6, 9 }, [4] = { 2, 3, 8, 12 } }) do
        local batch, info, raw = first(TWO_SIZES, { batch_size = 2, size_divisible = divisor })
        assert.same(shape, raw.input:size():totable())
        assert.same({ { 3, 5, 7 }, { 3, 6, 9 } }, info.sizes.input)
        assert.same({ 151, 152, 153, 154, 155, 156, 157, 0, 0 }, { unpack(batch.input[1][2][5], 1, 9) })
        assert.equal(0, raw.input[1]:narrow(2, 6, shape[3] - 5):max())
      end
      assert.matches("sample 1 has image %(uint8, 3x5x7%)", loading.failure(TWO_SIZES, { batch_size = 2 }))
    end)

    it("stores channels last, padded or listed too", function()
      local batch, info, raw = first(TWO_SIZES, { batch_size = 2, size_divisible = 4, channels_last = true })
      assert.same({ 2, 8, 12, 3 }, raw.input:size():totable())
      assert.is_true(raw.input:is_contiguous())
      assert.same({ { 47, 147, 247 }, { 0, 0, 0 } }, { batch.input[1][4][7], batch.input[1][4][8] })
      assert.same({ 5, 7, 3 }, info.sizes.input[1])
      batch = first(TWO_SIZES, { batch_size = 2, channels_last = true, fields = { input = { collate = "list" } } })
      assert.same({ { 12, 112, 212 }, 5, 6 }, { batch.input[1][1][2], #batch.input[1], #batch.input[2] })
    end)

    it("says how the frames of a stacked clip were normalised", function()
      local _, info = first(PICTURE .. [[function D:get()
        local frame = picture(1, 1):normalize(0.5, 0.25)
        return { input = stoker.clip({ frame, frame }):arrange({ length = 2 }) }
      end]])
      assert.same({ kind = "clip", mean = { 0.5, 0.5, 0.5 }, std = { 0.25, 0.25, 0.25 } }, info.kinds.input)
    end)

    it("describes each batch by its own samples, in tables of its own", function()
      local loader = loading.loader(PICTURE .. [[function D:get(i)
        return { input = picture(1, 1):normalize(i <= 8 and 0.5 or 0.25, 1), [i <= 9 and "a" or "b"] = i }
      end]])
      for n, _, info in loader:run() do
        local mean = n <= 8 and 0.5 or 0.25
        assert.same({
          input = { kind = "image", mean = { mean, mean, mean }, std = { 1, 1, 1 } },
          [n <= 9 and "a" or "b"] = { kind = "number" },
        }, info.kinds)
        info.kinds.input.kind, info.kinds.input.mean[1] = "changed", 7
      end
    end)

    it("writes the type asked for, and says how they were normalised", function()
      local script = PICTURE
        .. [[function D:get(i)
          return { input = picture(1, 1):float():normalize({ 0, 0.5, 0.25 }, { 1, 0.5, 0.25 }), label = i }
        end]]
      for dtype, tolerance in pairs({ float32 = 1e-6, float16 = 2e-3, bfloat16 = 2e-2 }) do
        local batch, info, raw = first(script, { dtype = dtype })
        assert.same({ dtype, "float64" }, { raw.input:dtype(), raw.label:dtype() })
        assert.near((211 / 255 - 0.25) / 0.25, batch.input[1][3][1][1], tolerance)
        assert.same({ kind = "image", mean = { 0, 0.5, 0.25 }, std = { 1, 0.5, 0.25 } }, info.kinds.input)
      end
      assert.matches("^sample 1: .*uint8", loading.failure(script, { dtype = "uint8" }))
      local batch =
        first(PICTURE .. "function D:get() return { input = picture(1, 1):float() } end", { dtype = "uint8" })
      assert.same({ { { { 11 } }, { { 111 } }, { { 211 } } } }, batch.input)
    end)
  end)

  it("refuses a tensor or mask whose values the type cannot hold", function()
    local labels = 'stoker.tensor.from({ { 7, 300 } }, "uint16")'
    for _, value in ipairs({ labels, "stoker.mask.from(" .. labels .. ")" }) do
      local script = "function D:get() return { x = " .. value .. " } end"
      assert.matches("x: uint8 cannot hold 300", loading.failure(script, { fields = { x = { dtype = "uint8" } } }))
      assert.same({ { { 7, 300 } } }, first(script, { fields = { x = { dtype = "int16" } } }).x)
    end
  end)

  it("refuses a pad_value that the type cannot hold", function()
    local script = 'function D:get(i) return { x = stoker.tensor.zeros("uint8", i) } end'
    local rule = { collate = "pad", pad_value = -1 }
    local settings = { batch_size = 2, fields = { x = rule } }
    assert.matches("x: uint8 cannot hold the pad_value %-1", loading.failure(script, settings))
    rule.dtype = "int16"
    assert.same({ { 0, -1 }, { 0, 0 } }, first(script, settings).x)
  end)

  it("refuses to mix images of different whites, or to lose their range", function()
    local script = [[function D:get(i)
      local white = stoker.image.new(1, 1, 255)
      return { x = i == 2 and white:float() or white }
    end]]
    local message = loading.failure(script, { batch_size = 2, dtype = "float32" })
    assert.matches("sample 1 .* sample 2 .*gave them different types", message)
    assert.same({ { { { 255 } } }, { { { 255 } } } }, first(script, { batch_size = 2, dtype = "uint8" }).x)
    message = loading.failure(script, { fields = { x = { dtype = "int32" } } })
    assert.matches("sample 2: .*a float32 image cannot be stored as int32", message)
    script = 'function D:get() return { x = stoker.image.new(1, 1, 65535, "uint16") } end'
    assert.matches("a uint16 image cannot be stored as float16", loading.failure(script, { dtype = "float16" }))
  end)
end)
