local base = require("bench.frame.base")
local chart = require("bench.frame.chart")
local contenders = require("bench.frame.contenders")
local files = require("spec.support.files")
local report = require("bench.frame.report")
local summarize = require("bench.frame.summary")
local timing = require("bench.frame.timing")

describe("the benchmark's tables", function()
  local function measured(name, figure, values)
    local contender
    for _, value in ipairs(values) do
      contender = contender or contenders.command(name, {})
      contender.command = { "printf", "noise\\nfigure %s %s\\n", figure, value }
      contenders.run(contender)
    end
    return contender
  end

  local function cells(row)
    row.title = "work"
    return (report.tables({ summarize(row) }):match("([^\n]*)\n$"):gsub(" *| *", "|"))
  end

  it("names the fastest peer, and takes each ratio within a round", function()
    local peers = { measured("slow", "rate", { 100, 900, 200 }), measured("fast", "rate", { 3000, 400, 500 }) }
    local ours = measured("stoker", "rate", { 9000, 1600, 1000 })
    assert.equal("|work|1,600|fast|500|3|2 to 4|||", cells({ ours = ours, peers = peers }))
  end)

  it("takes the least for the best of a figure that is not a rate", function()
    local peers = { measured("large", "memory", { 900 }), measured("small", "memory", { 600 }) }
    local row = { ours = measured("stoker", "memory", { 300 }), peers = peers, figure = "memory" }
    assert.equal("|work|MB|300|small|600|0.5||", cells(row))
  end)

  it("says when no peer is installed", function()
    local row = { ours = measured("stoker", "rate", { 50 }), peers = { contenders.command("absent", {}) } }
    assert.equal("|work|50|not installed||||||", cells(row))
  end)

  it("gives the earlier commit columns of its own", function()
    local row = { ours = measured("stoker", "rate", { 30, 50 }), base = measured("abc1234", "rate", { 20, 20 }) }
    assert.equal("|work|samples/s|40|30 to 50|20|2|1.5 to 2.5|", cells(row))
    assert.matches("| abc1234 | ratio to abc1234 | range      |\n", report.tables({ summarize(row) }), 1, true)
  end)

  it("keeps a yardstick out of the table of loaders", function()
    local row = { ours = measured("stoker", "rate", { 30 }), yardstick = measured("a|b", "rate", { 60 }) }
    assert.equal("|work|samples/s|30|a\\|b|60|0.5||", cells(row))
    assert.matches("^### Other comparisons\n", report.tables({ summarize(row) }))
  end)

  it("does not take a failing peer for an absent one", function()
    assert.error_matches(function()
      contenders.run(contenders.command("broken", { "sh", "-c", "echo figure rate 5; echo it broke; exit 3" }))
    end, "status 3.*it broke")
  end)
end)

describe("the benchmark's chart", function()
  it("draws a bar and its range to the scale of the axis", function()
    local svg = chart({ { title = "work", other = "peer", ratio = "1,500", range = "1,000 to 2,000" } })
    local function tick(label)
      return tonumber(svg:match('<text x="([%d.]+)"[^>]*"middle">' .. label .. "×<"))
    end
    local left, width = svg:match('<rect x="(%d+)" y="%d+" width="([%d.]+)"')
    local from, to = svg:match("M([%d.]+) %d+H([%d.]+)")
    assert.same({ tick(0), tick(1500), tick(1000), tick(2000) }, { left + 0, left + width, from + 0, to + 0 })
  end)

  it("keeps any title and name as text", function()
    local svg = chart({ { title = "`a` <b> & %s\1", other = "</text>]]>", ratio = "0.5" } })
    assert.matches(">a &lt;b&gt; &amp; %s </text>", svg, 1, true)
    assert.matches(">peer: &lt;/text&gt;]]&gt;</text>", svg, 1, true)
  end)
end)

describe("a recipe's own settings", function()
  it("hold until the next recipe's, and yield to a variable", function()
    local program = [[local s = require("bench.frame.settings")
      s.prefer({ threads = 1, seconds = 20 }) io.write(s.threads, " ", s.seconds, " ")
      s.prefer({}) io.write(s.threads, " ", s.seconds)]]
    assert.equal("1 20 2 2", (files.shell("THREADS= SECONDS_EACH= luajit -e " .. files.quote(program))))
    assert.equal("8 20 8 2", (files.shell("THREADS=8 SECONDS_EACH= luajit -e " .. files.quote(program))))
  end)
end)

describe("the benchmark's timing", function()
  ---The figures of a loader of two threads whose batches of ten arrive after `wait(epoch, n)` seconds on a made-up
  ---clock, and how many batches were taken in each epoch. Opening takes 5 seconds, and a batch a millisecond of CPU.
  local function figures_of(batches, limit, wait)
    local now, cpu, figures, taken = 0, 0, {}, {}
    local real = { timing.now, timing.thread_cpu, timing.figure }
    finally(function()
      timing.now, timing.thread_cpu, timing.figure = unpack(real)
    end)
    function timing.now()
      return now
    end
    function timing.thread_cpu()
      return cpu
    end
    function timing.figure(name, value)
      figures[name] = value
    end
    local function epoch()
      taken[#taken + 1] = 0
      return function()
        local n = taken[#taken] + 1
        if n <= batches then
          now, cpu, taken[#taken] = now + wait(#taken, n), cpu + 0.001, n
          return n
        end
      end
    end
    timing.measure(function()
      now = now + 5
      return { threads = 2, batch_size = 10, batches = batches, epoch = epoch }
    end, limit)
    return figures, taken
  end

  it("keeps the start, the first epoch and the later ones apart", function()
    local figures, taken = figures_of(10, { seconds = 7 }, function(epoch)
      return epoch == 1 and 2 or 1
    end)
    assert.same({ 7, 5, 10 }, { figures.seconds, figures.first_rate, figures.rate })
    assert.near(100, figures.cpu, 1e-9)
    assert.same({ 10, 10, 4 }, taken)
  end)

  it("counts neither the filling nor the draining of a queue that delivers in bursts", function()
    local waits = { 60, 0, 1, 0, 1, 0, 1, 0, 1, 30, 30 }
    local figures, taken = figures_of(#waits, { epochs = 2 }, function(_, n)
      return waits[n]
    end)
    assert.same({ 20, 20 }, { figures.first_rate, figures.rate })
    assert.same({ 11, 11, 11 }, taken)
  end)

  it("refuses an epoch that is all filling and draining", function()
    assert.error_matches(function()
      figures_of(5, { seconds = 1 }, error)
    end, "three batches for each thread")
  end)
end)

describe("the benchmark's earlier commit", function()
  if select(2, files.shell("git --version")) ~= 0 then
    return pending("needs git")
  end
  local repository, parent

  local function commit(answer)
    files.write(repository .. "/lua/answer.lua", "return " .. answer)
    files.shell_in(repository, "git add -A && git -c user.name=a -c user.email=a@example.org commit -qm change")
  end

  local function run_on(earlier, source)
    local contender = base.contender(earlier, contenders.command("stoker", { "luajit", "-e", source }))
    contenders.run(contender)
    return contender
  end

  local stderr = io.stderr

  before_each(function()
    rawset(io, "stderr", io.tmpfile())
    repository, parent = files.temporary_folder(), files.temporary_folder()
    files.shell_in(repository, "git init -q")
    files.write(repository .. "/Makefile", "built:\n\techo once >> $@\n")
    commit(41)
    commit(42)
  end)

  after_each(function()
    io.stderr:close()
    rawset(io, "stderr", stderr)
  end)

  it("is built once, and runs with its own modules", function()
    base.prepare(repository, "HEAD~1", parent)
    local earlier = base.prepare(repository, "HEAD^", parent)
    assert.equal("once\n", files.read(earlier.folder .. "/built"))
    assert.same({ { rate = 41 } }, run_on(earlier, 'print("figure rate " .. require("answer"))').results)
  end)

  it("cannot run a program that needs a module of today's", function()
    local lacking = run_on(base.prepare(repository, "HEAD", parent), 'require("stoker") print("figure rate 1")')
    local row = { title = "work", ours = contenders.command("stoker", {}), base = lacking }
    assert.matches("| cannot run |", report.tables({ summarize(row) }), 1, true)
  end)

  it("refuses what is not a commit, and keeps its text from the shell and from git's options", function()
    for _, text in ipairs({ "nonesuch", "HEAD:Makefile", "HEAD~1..HEAD", "--all", "HEAD'; echo '", "$(echo HEAD)" }) do
      assert.has_error(function()
        base.prepare(repository, text, parent)
      end, ('BASE: "%s" is not a commit of this repository'):format(text))
    end
  end)
end)
