local expect = require("spec.support.expect")
local files = require("spec.support.files")
local notices = require("stoker.internal.base.notices")
local stoker = require("stoker")

describe("lists.table, on tables as programs and people leave them", function()
  local path = files.temporary_folder() .. "/table"
  local LABELS = { file = "path", label = "string" }

  ---The columns as lists, and the warnings.
  local function read(text, columns, options)
    options = options or {}
    options.columns = columns
    local found
    local said = notices.gather(function()
      found = stoker.lists.table(files.write(path, text), options)
    end)
    for name, column in pairs(found) do
      found[name] = column:totable()
    end
    return found, table.concat(said.warnings, "\n")
  end

  local function cause_of(...)
    local fault = expect.bad_data(read, ...)
    assert.equal(path, fault.file)
    return fault.cause
  end

  describe("with another file joined on", function()
    it("follows its header", function()
      for _, second in ipairs({ "Label,File\ndog,b.jpg", "FILE,label\nb.jpg,dog", ",label,age,file\n0,dog,3,b.jpg" }) do
        local text = "file,label\na.jpg,cat\n" .. second
        assert.same({ { file = { "a.jpg", "b.jpg" }, label = { "cat", "dog" } }, "" }, { read(text, LABELS) })
        assert.same({ label = { "cat", "dog" } }, (read(text, { label = "string" })))
      end
    end)

    it("objects to a header that lacks a column", function()
      assert.matches(
        '^line 3: no column is named "label"',
        cause_of("file,label\na.jpg,cat\nfile,class\nb.jpg,x", LABELS)
      )
      assert.matches('line 3, "class,image", is taken', select(2, read("file,label\na.jpg,cat\nclass,image", LABELS)))
    end)

    it("does not take a sample for a header", function()
      assert.same({ label = { "label", "id" } }, (read("id,label\n1,label\n2,id", { label = "string" })))
      assert.matches('^line 3: "n" is "x"', cause_of("id,label,n\n1,a,5\n2,n,x", { n = "integer" }))
      local numbered = { ["0"] = "integer", ["1"] = "integer" }
      assert.same({ ["0"] = { 1, 0 }, ["1"] = { 0, 1 } }, (read("0,1\n1,0\n0,1\n", numbered)))
      assert.same({ ["0"] = { 1, 0 }, ["1"] = { 5, 1 } }, (read(",0,1\n0,1,5\n,0,1\n0,0,1\n", numbered)))
    end)
  end)

  describe("with stray quotes", function()
    local TEXT = 'file\tlabel\na.jpg\t"big dog\nb.jpg\tcat\nc.jpg\ta screen of 15"\nd.jpg\tx\n'

    it("does not let them swallow rows", function()
      for _, separator in ipairs({ "\t", ",", "|" }) do
        for _, extension in ipairs({ ".jpg", "" }) do
          local text = TEXT:gsub("\t", separator):gsub("%.jpg", extension)
          assert.matches("^line 2: .*closes on line 4.*quoting = false", cause_of(text, LABELS))
        end
      end
      assert.matches("^line 2: .*quoting = false", cause_of('file\tlabel\na.jpg\t"Hi" she said', LABELS))
    end)

    it("obeys the option", function()
      assert.same({ '"big dog', "cat", 'a screen of 15"', "x" }, read(TEXT, LABELS, { quoting = false }).label)
      assert.same({ "a.jpg", "d.jpg" }, read(TEXT, LABELS, { quoting = true }).file)
    end)

    it("still reads prose of several lines", function()
      local text = 'file,label\na.jpg,"one, two\nthree, four"\n'
      assert.same({ "one, two\nthree, four" }, read(text, LABELS).label)
      for _, prose in ipairs({ "steps:\n2, stir", "one\nwell, two\nyes, three" }) do
        assert.same({ prose }, read('file,label\n1,"' .. prose .. '"\n', LABELS).label)
      end
    end)
  end)

  describe("with a total", function()
    local COUNTS = { file = "string", n = "integer" }
    local NAMED, NUMBERED = "file,label,n\na.jpg,cat,1\nb.jpg,dog,2\n", "file,label,n\n7,cat,1\n8,dog,2\n"

    it("passes over a plain one, and says so", function()
      for _, last in ipairs({ "Total,,123", "GRAND TOTAL:,,3", ",Sum,3", "Total images,2,3", "合计,,3", "Mean,,1.5" }) do
        local found, warnings = read(NAMED .. last, COUNTS)
        assert.same({ file = { "a.jpg", "b.jpg" }, n = { 1, 2 } }, found)
        assert.matches("line 4 is passed over as a total", warnings)
      end
    end)

    it("asks about a doubtful one", function()
      for _, text in ipairs({ NUMBERED .. "Total,,123", NUMBERED .. "all,2,3", NAMED .. "Razem,,5", NAMED .. ",,5" }) do
        assert.matches("^line 4: .* looks like a total", cause_of(text, COUNTS))
        assert.same({ 1, 2 }, read(text, COUNTS, { totals = true }).n)
        assert.equal(3, #read(text, COUNTS, { totals = false }).n)
      end
    end)

    it("asks about one with a sum of money, and warns of one that other rows follow", function()
      assert.matches("^line 4: .* looks like a total", cause_of(NUMBERED .. "Total,,$123", LABELS))
      assert.matches("line 4 may be a total", select(2, read(NUMBERED .. "Total,,3\n9,cat,1", COUNTS)))
    end)

    it("keeps a last sample whose name has no extension", function()
      assert.same({ 0, 1, 1 }, read("file,n\na.jpg,0\nb.jpg,1\nc,1", COUNTS).n)
      assert.same({ "cat", "" }, read("file,label\na.jpg,cat\nb,", LABELS).label)
    end)

    it("keeps samples that only have the word", function()
      assert.same({ "cat", "Total" }, read("label,file\ncat,a.jpg\nTotal,total.jpg", LABELS).label)
      assert.same({ "a.jpg", "all of/b" }, read("file,n\na.jpg,1\nall of/b,2", COUNTS).file)
      assert.same(
        { { file = { "a", "total", "b" }, n = { 1, 1, 2 } }, "" },
        { read("file,n\na,1\ntotal,1\nb,2", COUNTS) }
      )
      local found, warnings = read("file,n\na,1\nb,2\nmean,5", COUNTS)
      assert.same({ 1, 2, 5 }, found.n)
      assert.matches("line 4 may be a total", warnings)
    end)
  end)

  it("reads pandas' truths, and fills in missing values on request", function()
    local text = "id,n\na,True\nb,FALSE\nc,\nd,<NA>\ne,nan\nNA,3.0\n"
    local found = read(text, { id = "string", n = "integer" }, { missing = -1 })
    assert.same({ id = { "a", "b", "c", "d", "e", "NA" }, n = { 1, 0, -1, -1, -1, 3 } }, found)
    assert.equal("nan", tostring(read(text, { n = "number" }, { missing = 0 / 0 }).n[3]))
    assert.matches('^line 4: "n" is empty', cause_of(text, { n = "integer" }, { missing = 0.5 }))
  end)

  it("refuses an id that a spreadsheet has rounded", function()
    assert.matches("a spreadsheet has rounded", cause_of("id\n1.23457E+11", { id = "integer" }))
    assert.same({ 123457000000 }, read("id\n1.23457E+11", { id = "number" }).id)
  end)

  it("reads R's row names", function()
    local expected = { file = { "a.jpg" }, label = { "cat" } }
    assert.same(expected, (read('"file" "label"\n"1" "a.jpg" "cat"\n', LABELS, { separator = " " })))
    assert.same(expected, (read("file,label\nx,a.jpg,cat\n", LABELS, { row_names = true })))
    assert.matches("row_names = true", cause_of("file,label\nx,a.jpg,cat\n", LABELS))
  end)

  it("reads what numpy.savetxt writes", function()
    local columns, expected = { x = "integer", y = "number" }, { x = { 1 }, y = { 0.25 } }
    local text = "# x y\n1.000000000000000000e+00 2.500000000000000000e-01\n"
    assert.same(expected, (read(text, columns, { separator = " " })))
    assert.same(expected, (read("# x,y\n1.000000000000000000e+00,2.500000000000000000e-01\n", columns)))
    assert.same(expected, (read("# x y\n7 1 0.25\n", columns, { separator = " " })))
  end)

  it("names a file that is not text", function()
    assert.matches("workbook", cause_of("PK\3\4\20\0", LABELS))
    assert.matches("gzip", cause_of("\31\139\8\0", LABELS))
    assert.same({ PAR1 = { 5 } }, (read("PAR1\n5", { PAR1 = "integer" })))
  end)

  it("reads the same wherever a piece of the file ends", function()
    local PIECE, ROW = 65536, '"😀\r\né",1\r\n'
    for short = 0, #ROW + 1 do
      local long = ("x"):rep(PIECE - #"label,n\r\n,0\r\n" - short)
      local text = "label,n\r\n" .. long .. ",0\r\n" .. ROW .. ("y"):rep(3 * PIECE) .. ",2\r\n"
      assert.same({ long, "😀\né", ("y"):rep(3 * PIECE) }, read(text, { label = "string" }).label)
      assert.matches("^line 6 is not valid UTF%-8", cause_of(text .. "\255", { label = "string" }))
    end
  end)
end)
