-- What the variables of `make bench` ask for.

local THREADS, SECONDS_EACH = 2, 2

---@param name string
---@return string?
local function text(name)
  local value = os.getenv(name)
  return value ~= "" and value or nil
end

---@param name string
---@param default number
---@return number
local function positive(name, default)
  local value = tonumber(text(name) or default)
  if not (value and value > 0) then
    error(("%s must be a number above 0, got %q"):format(name, text(name)), 0)
  end
  return value
end

local settings = {
  data = text("DATA"),
  base = text("BASE"),
  rows = text("ROWS") or "",
  rounds = math.ceil(positive("ROUNDS", 3)),
  folder = text("BENCH_FOLDER") or "build/bench",
  luajit = text("LUAJIT") or "luajit",
  torch_python = text("TORCH_PYTHON") or "python3",
  dali_python = text("DALI_PYTHON") or "python3",
  torch7_program = text("TORCH7_PROGRAM"),
  resnet_program = text("RESNET_PROGRAM"),
  vitmatte_program = text("VITMATTE_PROGRAM"),
  rvm_program = text("RVM_PROGRAM"),
}

---Sets `threads` and `seconds` for the data and the contenders that are made from now on. A recipe that needs its own
---calls this first. A variable that was given to `make bench` has the last word.
---@param wanted { threads: integer?, seconds: number? }
function settings.prefer(wanted)
  settings.threads = math.ceil(positive("THREADS", wanted.threads or THREADS))
  settings.seconds = positive("SECONDS_EACH", wanted.seconds or SECONDS_EACH)
end

settings.prefer({})

return settings
