-- Trains a 784-100-10 network on Fashion-MNIST with no framework: plain loops over the FFI, reading
-- stoker's batches in place. Kill it at any time and run it again; it ends with the same weights.
--
--   luajit examples/train_fashion_mnist.lua [OUTPUT_FOLDER [DATA_FOLDER]]
--
-- The data is Debian's package dataset-fashion-mnist, unless a folder is given.

local ffi = require("ffi")
local stoker = require("stoker")
local files, tensor = stoker.files, stoker.tensor

local OUTPUT = arg[1] or files.join(os.getenv("TMPDIR") or "/tmp", "stoker-fashion-mnist")
local DATA = arg[2] or "/usr/share/datasets/fashion-mnist"
local CHECKPOINT = files.join(OUTPUT, "checkpoint")

local INPUTS, HIDDEN, CLASSES = 28 * 28, 100, 10
local BATCH_SIZE, LEARNING_RATE = 50, 0.3
local STEPS, STEPS_BETWEEN_CHECKPOINTS = 3600, 200 -- Three epochs.
if os.getenv("STOKER_EXAMPLE_BRIEF") == "1" then
  STEPS, STEPS_BETWEEN_CHECKPOINTS = 120, 20
end

-- A layer is a matrix with a row for each input, and a last row of biases. Both layers lie in one
-- tensor, so that a whole update is one line of tensor arithmetic.
local SECOND_LAYER = (INPUTS + 1) * HIDDEN
local parameters = tensor.zeros("float64", SECOND_LAYER + (HIDDEN + 1) * CLASSES)
local gradient = parameters:clone()
local hidden, hidden_error = ffi.new("double[?]", HIDDEN), ffi.new("double[?]", HIDDEN)
local scores = ffi.new("double[?]", CLASSES)

local function initialize()
  stoker.random.seed(1)
  for i = 1, #parameters do
    parameters[i] = stoker.random.normal(0, math.sqrt(1 / (i <= SECOND_LAYER and INPUTS or HIDDEN)))
  end
end

---y = y + factor * x
local function add_scaled(y, factor, x, count)
  for i = 0, count - 1 do
    y[i] = y[i] + factor * x[i]
  end
end

local function forward(layer, input, inputs, output, outputs)
  ffi.copy(output, layer + inputs * outputs, outputs * ffi.sizeof("double"))
  for i = 0, inputs - 1 do
    if input[i] > 0 then -- The rectifier. It also skips the half of all pixels that are black.
      add_scaled(output, input[i], layer + i * outputs, outputs)
    end
  end
end

local function add_gradient(layer_gradient, input, inputs, output_error, outputs)
  add_scaled(layer_gradient + inputs * outputs, 1, output_error, outputs)
  for i = 0, inputs - 1 do
    if input[i] > 0 then
      add_scaled(layer_gradient + i * outputs, input[i], output_error, outputs)
    end
  end
end

---Fills `hidden` and `scores`, and returns the likeliest class, from 0.
local function predict(pixels)
  forward(parameters:data(), pixels, INPUTS, hidden, HIDDEN)
  forward(parameters:data() + SECOND_LAYER, hidden, HIDDEN, scores, CLASSES)
  local best = 0
  for class = 1, CLASSES - 1 do
    best = scores[class] > scores[best] and class or best
  end
  return best
end

---Adds one sample's gradient, and returns its cross-entropy loss.
local function learn(pixels, label)
  local highest, total = scores[predict(pixels)], 0
  for class = 0, CLASSES - 1 do
    total = total + math.exp(scores[class] - highest)
  end
  local loss = math.log(total) + highest - scores[label]
  for class = 0, CLASSES - 1 do -- From here on, `scores` holds their errors.
    scores[class] = math.exp(scores[class] - highest) / total - (class == label and 1 or 0)
  end
  local second_layer = parameters:data() + SECOND_LAYER
  for unit = 0, HIDDEN - 1 do
    local sum = 0
    for class = 0, CLASSES - 1 do
      sum = sum + second_layer[unit * CLASSES + class] * scores[class]
    end
    hidden_error[unit] = hidden[unit] > 0 and sum or 0
  end
  add_gradient(gradient:data() + SECOND_LAYER, hidden, HIDDEN, scores, CLASSES)
  add_gradient(gradient:data(), pixels, INPUTS, hidden_error, HIDDEN)
  return loss
end

---@param settings table
local function open(settings)
  settings.dataset, settings.options = "mnist", { root = DATA, variant = "fashion", label_base = 0 }
  settings.batch_size, settings.threads = BATCH_SIZE, 1
  return stoker.loader(settings)
end

---Plain data as Lua text.
---@param value any
---@return string
local function literal(value)
  if type(value) ~= "table" then
    return (type(value) == "string" and "%q" or type(value) == "number" and "%.17g" or "%s"):format(value)
  end
  local entries = {}
  for key, item in pairs(value) do
    entries[#entries + 1] = ("[%s] = %s"):format(literal(key), literal(item))
  end
  return "{" .. table.concat(entries, ", ") .. "}"
end

local function train()
  local read_checkpoint = loadfile(CHECKPOINT, "t", {})
  local saved = read_checkpoint and read_checkpoint()
  if saved and saved.version == 2 and saved.steps == STEPS then
    parameters:copy(tensor.from_bytes(saved.parameters, "float64"))
    print("resuming from " .. CHECKPOINT)
  else
    saved = {}
    initialize()
  end

  local loader, loss = open({ split = "train", seed = 1, iterations = STEPS, resume = saved.loader }), 0
  for step, batch, info in loader:run() do
    gradient:zero()
    for i = 1, #batch.target do
      loss = loss + learn(batch.input:data() + (i - 1) * INPUTS, batch.target[i]) / #batch.target
    end
    parameters:sub(gradient:mul(LEARNING_RATE * (1 - step / STEPS) / #batch.target))
    stoker.release(batch)

    if step % STEPS_BETWEEN_CHECKPOINTS == 0 then
      -- One atomic write, so that the weights and the position in the data always belong together.
      local checkpoint = { version = 2, steps = STEPS, parameters = parameters:bytes(), loader = loader:state() }
      files.write(CHECKPOINT, "return " .. literal(checkpoint))
      print(("epoch %d, step %d of %d: loss %.3f"):format(info.epoch, step, STEPS, loss / STEPS_BETWEEN_CHECKPOINTS))
      loss = 0
    end
  end
  loader:close()
end

local function test()
  local loader, correct = open({ split = "test", limit = STEPS * 10 }), 0
  for _, batch in loader:run() do
    for i = 1, #batch.target do
      correct = correct + (predict(batch.input:data() + (i - 1) * INPUTS) == batch.target[i] and 1 or 0)
    end
    stoker.release(batch)
  end
  print(("test accuracy: %.1f%%"):format(100 * correct / loader:size()))
  loader:close()
end

if not files.is_folder(DATA) then
  io.stderr:write(DATA, " is missing: install dataset-fashion-mnist, or name a folder of its files\n")
  os.exit(1)
end
io.stdout:setvbuf("line")
files.make_folder(OUTPUT)
train()
test()
stoker.npy.save(files.join(OUTPUT, "parameters.npy"), parameters)
os.remove(CHECKPOINT)
print("the weights are in " .. files.join(OUTPUT, "parameters.npy"))
