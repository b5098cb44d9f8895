local chart = require("bench.frame.chart")
local files = require("spec.support.files")

---The rows of the first table after a heading, each as a table from a column's heading to its cell.
local function table_after(path, heading)
  local text = assert(files.read(path):match("\n#+ " .. heading .. "\n.-\n(|.-\n)\n"))
  local lines, rows = {}, {}
  for line in text:gmatch("|([^\n]*)\n") do
    local cells = {}
    for cell in line:gmatch(" *(.-) *|") do
      cells[#cells + 1] = cell
    end
    lines[#lines + 1] = cells
  end
  for i = 3, #lines do
    rows[i - 2] = {}
    for column, name in ipairs(lines[1]) do
      rows[i - 2][name] = lines[i][column]
    end
  end
  return rows
end

describe("the headline figures", function()
  local headlines, measured = table_after("README.md", "Speed"), {}
  for _, row in ipairs(table_after("docs/performance.md", "Beside other loaders")) do
    measured[row.work] = row
  end

  it("are the same in the README as on the page of figures", function()
    assert.is_true(#headlines > 5)
    for _, shown in ipairs(headlines) do
      local row = assert(measured[shown.work], shown.work .. " is not in docs/performance.md")
      assert.same({ work = row.work, ["fastest peer"] = row["fastest peer"], ratio = row.ratio }, shown)
    end
  end)

  it("are the same in the chart, which has the README's rows and no others", function()
    local summaries = {}
    for i, shown in ipairs(headlines) do
      local row = measured[shown.work]
      summaries[i] = { title = row.work, other = row["fastest peer"], ratio = row.ratio, range = row.range }
    end
    assert.equal(chart(summaries), files.read("docs/images/speed.svg"))
    assert.matches("](docs/images/speed.svg)", files.read("README.md"), 1, true)
  end)
end)
