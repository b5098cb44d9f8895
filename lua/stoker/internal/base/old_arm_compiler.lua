-- Turns off the compiler of LuaJIT's betas on ARM. Debian 12's crashes in side traces, where it copies half of a
-- pointer. It also fuses multiplications with additions, so that a result would depend on whether its code had been
-- compiled yet. Numbered releases do neither.

if jit.arch == "arm64" and jit.version:find("beta", 1, true) then
  jit.off()
end
