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

  it("names the fastest peer, and takes each ratio within a round", function()
    local peers = { measured("slow", "rate", { 100, 900, 200 }), measured("fast", "rate", { 3000, 400, 500 }) }
    local ours = measured("stoker", "rate", { 9000, 1600, 1000 })
    assert.equal("|work|samples/s|1,600|fast|500|3x (2-4)||", cells({ ours = ours, peers = peers }))
  end)

  it("takes the least for the best of a figure that is not a rate", function()
    local peers = { measured("large", "memory", { 900 }), measured("small", "memory", { 600 }) }
    local row = { ours = measured("stoker", "memory", { 300 }), peers = peers, figure = "memory" }
    assert.equal("|work|MB|300|small|600|0.5x|300 (600)|", cells(row))
  end)

  it("says when no peer is installed", function()
    local row = { ours = measured("stoker", "rate", { 50 }), peers = { contenders.command("absent", {}) } }
    assert.equal("|work|samples/s|50|not installed||||", cells(row))
  end)

  it("gives the earlier commit columns of its own", function()
    local row = { ours = measured("stoker", "rate", { 30, 50 }), base = measured("abc1234", "rate", { 20, 20 }) }
    assert.equal("|work|samples/s|40|||||20|2x (1.5-2.5)|", cells(row))
    assert.matches("| abc1234 | ratio to abc1234 (range) |\n", report.table({ row }), 1, true)
  end)

  it("does not take a failing peer for an absent one", function()
    assert.error_matches(function()
      contenders.run(contenders.command("broken", { "sh", "-c", "echo figure rate 5; echo it broke; exit 3" }))
    end, "status 3.*it broke")
  end)
end)
