local contenders = require("bench.frame.contenders")
local report = require("bench.frame.report")

describe("the benchmark's table", function()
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
    return (report.table({ row }):match("[^\n]*$"):gsub(" *| *", "|"))
  end

  it("compares medians with the best peer's", function()
    local peers = { measured("slow", "rate", { 100, 900, 200 }), measured("fast", "rate", { 400, 600 }) }
    local ours = measured("stoker", "rate", { 9000, 1200, 1000 })
    assert.equal("|work|samples/s|1,200|fast|500|2.4x|>= 2x|yes||", cells({ ours = ours, peers = peers, at_least = 2 }))
    assert.equal(
      "|work|ms/sample|0.833|fast|2.08|0.4x|<= 0.3x|NO||",
      cells({ ours = ours, peers = peers, figure = "time", at_most = 0.3 })
    )
  end)

  it("judges the figure itself in a row without peers", function()
    local row = { ours = measured("stoker", "memory", { 301 }), figure = "memory", at_most = 300 }
    assert.equal("|work|MB|301||||<= 300|NO|301|", cells(row))
  end)

  it("gives no verdict when the peer is not installed", function()
    local row =
      { ours = measured("stoker", "rate", { 50 }), peers = { contenders.command("absent", {}) }, at_least = 2 }
    assert.equal("|work|samples/s|50|not installed|||>= 2x|||", cells(row))
  end)

  it("does not take a failing peer for an absent one", function()
    assert.error_matches(function()
      contenders.run(contenders.command("broken", { "sh", "-c", "echo figure rate 5; echo it broke; exit 3" }))
    end, "status 3.*it broke")
  end)
end)
