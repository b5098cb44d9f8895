local errors = require("stoker.internal.base.errors")
local expect = require("spec.support.expect")
local stoker = require("stoker")
local support = require("spec.support.files")

local lists = stoker.lists

describe("stoker.lists", function()
  local root

  local function saved(text, encoding)
    local path = support.write(root .. "/list", text)
    if encoding then
      assert.same({ "", 0 }, { support.shell(("iconv -f UTF-8 -t %s -o %s.2 %s"):format(encoding, path, path)) })
      return path .. ".2"
    end
    return path
  end

  local function assert_bad_data(pattern, action, ...)
    local fault = expect.bad_data(action, ...)
    assert.matches("/list", fault.file)
    assert.matches(pattern, fault.cause)
  end

  setup(function()
    root = support.temporary_folder()
  end)

  describe("paths", function()
    local MARK = "\239\187\191"
    local CLEAN = "a/b c.JPG\n猫/é.png\n😀.png\n"
    local FORMS = {
      ["a clean file"] = { CLEAN },
      ["CRLF"] = { (CLEAN:gsub("\n", "\r\n")) },
      ["CR alone"] = { (CLEAN:gsub("\n", "\r")) },
      ["a byte-order mark"] = { MARK .. CLEAN },
      ["files joined with their marks"] = { MARK .. CLEAN:gsub("\n", "\n" .. MARK) },
      ["UTF-16LE"] = { MARK .. CLEAN:gsub("\n", "\r\n"), "UTF-16LE" },
      ["UTF-16BE"] = { MARK .. CLEAN, "UTF-16BE" },
      ["UTF-32LE"] = { MARK .. CLEAN, "UTF-32LE" },
      ["blank lines and spaces"] = { "\n \n" .. CLEAN:gsub("\n", " \t\n\n  ") },
      ["no final newline"] = { CLEAN:sub(1, -2) },
      ["backslashes"] = { (CLEAN:gsub("/", "\\")) },
      ["quotes"] = { (CLEAN:gsub("[^\n]+", '"%0"')) },
    }
    for name, form in pairs(FORMS) do
      it("reads " .. name, function()
        assert.same({ "a/b c.JPG", "猫/é.png", "😀.png" }, lists.paths(saved(unpack(form))):totable())
      end)
    end

    it("puts relative paths under the root", function()
      assert.same({ "data/a", "/b" }, lists.paths(saved("a\n/b"), { root = "data" }):totable())
      assert.equal(0, #lists.paths(saved("")))
    end)

    it("does not guess an encoding", function()
      assert_bad_data("line 2 is not valid UTF%-8", lists.paths, saved("a\r\n\233.png"))
      assert_bad_data("line 1 has a zero byte.*UTF%-16", lists.paths, saved("a\nb", "UTF-16LE"))
      assert_bad_data("line 1 is not valid UTF%-16LE", lists.paths, saved("\255\254a\0b"))
      assert.equal("é€", lists.paths(saved("\233\128"), { encoding = "CP1252" })[1])
      assert.equal("\233", lists.paths(saved("\233"), { encoding = "bytes" })[1])
      assert.error_matches(function()
        lists.paths(saved("a"), { encoding = "Klingon" })
      end, 'cannot read the encoding "Klingon"')
    end)
  end)

  it("numbers lines as an editor does", function()
    local found = {}
    for number, text in lists.lines(saved("\r\n a\\b 1 \r\n\r\nc")) do
      found[number] = text
    end
    assert.same({ [2] = "a\\b 1", [4] = "c" }, found)
  end)

  describe("table", function()
    local function read(text, options)
      options = options or {}
      options.columns = options.columns or { file_name = "path", label = "integer", weight = "number" }
      local columns, lines = lists.table(saved(text), options)
      for name, column in pairs(columns) do
        columns[name] = column:totable()
      end
      return columns, lines:totable()
    end

    local EXPECTED = { file_name = { "a/b c.jpg", "d.jpg" }, label = { 3, -1 }, weight = { 0.5, 1000 } }
    local FORMS = {
      ["commas"] = { "file_name,label,weight\na/b c.jpg,3,0.5\nd.jpg,-1,1e3\n" },
      ["tabs"] = { "file_name\tlabel\tweight\r\na\\b c.jpg\t3\t.5\r\nd.jpg\t-1\t1000" },
      ["semicolons"] = { "sep=;\nfile_name;label;weight\na/b c.jpg;3;0,5\nd.jpg;-1;1000\n", { decimal = "," } },
      ["quotes"] = { '"file_name","label","weight"\n"a/b c.jpg", "3" ,"0.5"\n"d.jpg",-1.0,1000\n' },
      ["another header"] = { ",WEIGHT,x,File Name,Label\n0,0.5,,a/b c.jpg,3\n1,1000,y,d.jpg,-1\n" },
      ["titles"] = { "Birds, 2020\n\nfile_name , label , weight,\n,,\na/b c.jpg , 3 , 0.5,\n\nd.jpg,-1,1000,,\n" },
      ["a repeated header"] = { "file_name,label,weight\na/b c.jpg,3,0.5\nfile_name,label,weight\nd.jpg,-1,1e3" },
      ["no header"] = { "a/b c.jpg;3;0.5\nd.jpg;-1;1000", { header = { "file_name", "label", "weight" } } },
      ["spaces"] = { 'file_name  label\tweight\n"a/b c.jpg"  3 0.5 \n d.jpg -1 1000', { separator = " " } },
    }
    for name, form in pairs(FORMS) do
      it("reads a table with " .. name, function()
        assert.same(EXPECTED, (read(unpack(form))))
      end)
    end

    it("keeps what is inside quotes, and counts its lines", function()
      local columns, lines = read('id,note\n1,"a, ""b""\nc "\n2,\n3,5" nail\n', { columns = { note = "string" } })
      assert.same({ 'a, "b"\nc ', "", '5" nail' }, columns.note)
      assert.same({ 2, 4, 5 }, lines)
    end)

    it("gives empty columns for a header alone", function()
      assert.same({ file_name = {}, label = {}, weight = {} }, (read("file_name,label,weight")))
    end)

    it("names the line and the cause of what it cannot trust", function()
      for rows, cause in pairs({
        ["a,1"] = "expected 3 fields, found 2",
        ["a,1,0,5"] = "expected 3 fields, found 4",
        ["a,1.5,1"] = '"label" is "1.5", which is not a whole number',
        ["a,9007199254740993,1"] = "not a whole number below",
        ["a,0x10,1"] = "is not a number",
        ["a,1,nan"] = "is not a number",
        ['a,1,"1,234"'] = 'pass decimal = ","',
        [",1,1"] = '"file_name" is empty',
        ['"a,1,1\nb,1,1'] = "a quote is never closed",
        ['"a"b,1,1'] = "text after a closing quote",
      }) do
        assert_bad_data("^line 3: .*" .. cause, read, "file_name,label,weight\nz,1,1\n" .. rows)
      end
      assert_bad_data('line 1: no column is named "label" among "file_name, class"', read, "file_name;class\na;1")
      assert_bad_data('two columns named "label"', read, "file_name,label,Label,weight")
      assert_bad_data("no header line", read, "\n")
    end)

    it("reads back random fields, and meets damage with bad data only", function()
      stoker.random.seed(5)
      local PIECES = { "a", "é", ",", ";", '"', "\n", " ", "\t", "1" }
      local function piece()
        return stoker.random.choice(PIECES)
      end
      for _ = 1, 300 do
        local separator, expected = stoker.random.choice({ ",", ";", "\t" }), { x = {}, y = {} }
        local text = "x" .. separator .. "y\n"
        for row = 1, 4 do
          local x, y = piece() .. piece() .. piece(), piece()
          expected.x[row], expected.y[row] = x, y
          text = text .. ('"%s"%s"%s"\n'):format(x:gsub('"', '""'), separator, (y:gsub('"', '""')))
        end
        assert.same(expected, (read(text, { columns = { x = "string", y = "string" } })))
        local at = stoker.random.integer(1, #text)
        local damaged = text:sub(1, at - 1) .. piece() .. text:sub(at + 1)
        local ok, message = pcall(read, damaged, { columns = { x = "string", y = "path" } })
        assert(ok or errors.as_bad_data(message), message)
      end
    end)
  end)
end)
