-- Keeps LuaJIT from fusing a multiplication with an addition, which rounds once where the interpreter rounds twice.
-- A result would then depend on whether its code had been compiled yet.

-- Before 2023 there was no flag for just this, and "fuse" governed it.
if jit.arch == "arm64" and not pcall(jit.opt.start, "-fma") then
  jit.opt.start("-fuse")
end
