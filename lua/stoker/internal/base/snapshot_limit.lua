-- Lifts the compiler's limit on a trace's snapshots out of reach. To record a call to C that returns a bool, LuaJIT
-- moves the stack's base while it takes a snapshot. If that is one too many, it never moves the base back, and
-- crashes. The limit on a trace's instructions, which is safe to reach, always comes first.

jit.opt.start("maxsnap=65535")
