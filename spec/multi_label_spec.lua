local expect = require("spec.support.expect")
local files = require("spec.support.files")
local loading = require("spec.support.loading")
local stoker = require("stoker")

describe("multi-label data", function()
  after_each(loading.clean_up)

  local function read(text, options)
    options.columns = options.columns or { file = "path" }
    return loading.plain({ stoker.lists.multi_hot(files.write(loading.path("labels.csv"), text), options) })
  end

  local function cause_of(text, options)
    return expect.bad_data(read, text, options).cause
  end

  local FILES = { file = { "a.jpg", "b.jpg" } }

  it("comes from a column for each class", function()
    local text = "Labels\n,sea,File,dry land\n0,1,a.jpg,1\n1,0,b.jpg,1\n"
    assert.same({ FILES, { { 1, 1 }, { 0, 1 } }, { "sea", "dry land" } }, read(text, {}))
    assert.same(
      { FILES, { { 1, 1 }, { 1, 0 } }, { "dry_land", "sea" } },
      read(text, { classes = { "dry_land", "sea" } })
    )
    assert.matches('^line 3: "age" is 40, not 0 or 1', cause_of("file,age\na.jpg,1\nb.jpg,40", {}))
    assert.matches("^line 1: no column is left", cause_of("file\na.jpg", {}))
    assert.matches('^line 1: the header has two columns named "cat"', cause_of("file,cat,cat\na.jpg,0,1", {}))
    assert.same({ "C", "C#" }, read("# file,C,C#\na.jpg,0,1", {})[3])
  end)

  it("comes from a column of tags", function()
    assert.same(
      { FILES, { { 1, 1 }, { 0, 0 } }, { "road", "sea" } },
      read("file,tags\na.jpg,sea  road sea\nb.jpg,\n", { tags = "tags", tag_separator = " " })
    )
    local text, options = "file,tags\na.jpg,sea | dry land| \nb.jpg,sea\n", { tags = "tags", tag_separator = "|" }
    assert.same({ FILES, { { 1, 1 }, { 0, 1 } }, { "dry land", "sea" } }, read(text, options))
    options.classes = { "sea", "ice", "dry land" }
    assert.same({ { 1, 0, 1 }, { 1, 0, 0 } }, read(text, options)[2])
    options.classes = { "sea" }
    assert.equal('line 2: the tag "dry land" is not one of the classes', cause_of(text, options))
  end)

  it("keeps classes apart that differ only in case or punctuation", function()
    local text = "File,A,a,t-shirt,tshirt\na.jpg,1,0,0,1\nFile,a,A,tshirt,t-shirt\nb.jpg,1,0,0,1\n"
    assert.same({ FILES, { { 1, 0, 0, 1 }, { 0, 1, 1, 0 } }, { "A", "a", "t-shirt", "tshirt" } }, read(text, {}))
    assert.same({ { 1, 0 }, { 0, 1 } }, read(text, { classes = { "tshirt", "a" } })[2])
    assert.matches('two columns named "T_shirt"', cause_of(text, { classes = { "T_shirt" } }))
  end)

  it("comes from columns as pandas saves them", function()
    local text = ",Unnamed: 0,file,0,1\n0,0,a.jpg,True,\n1,1,b.jpg,False,1.0\n"
    assert.same({ FILES, { { 1, 0 }, { 0, 1 } }, { "0", "1" } }, read(text, { missing = 0 }))
    assert.matches('^line 2: "1" is empty; if that means 0, pass missing = 0', cause_of(text, {}))
    assert.matches('^line 3: this header has the column "b"', cause_of("file,a\na.jpg,1\nfile,a,b\nb.jpg,0,1", {}))
  end)

  it("comes from thousands of columns", function()
    local names, flags = {}, {}
    for i = 1, 4000 do
      names[i], flags[i] = "class " .. i, i % 3 % 2
    end
    local text = ("file,%s\na.jpg,%s\n"):format(table.concat(names, ","), table.concat(flags, ","))
    assert.same({ { file = { "a.jpg" } }, { flags }, names }, read(text, {}))
  end)

  local function tag_table(first, second)
    return ('file,tags\na.jpg,"%s"\nb.jpg,"%s"\n'):format(first:gsub('"', '""'), (second:gsub('"', '""')))
  end

  it("comes from tags that were printed as lists", function()
    for first, second in pairs({
      ["['é, sea', \"men's\"]"] = "[]",
      [" ('é, sea', 'men\\'s') "] = "",
      ["'é, sea', 'men\\'s'"] = "",
      ["{'é, sea', \"men's\"}"] = "set()",
      ["['é, sea'\n \"men's\"]"] = "nan",
      ["[np.str_('é, sea'), np.str_(\"men's\")]"] = "[]",
      ['["\\u00e9, sea", "men\'s"]'] = "[]",
      ['c("é, sea", "men\'s")'] = "character(0)",
    }) do
      for _, separator in ipairs({ " ", "," }) do
        local found = read(tag_table(first, second), { tags = "tags", tag_separator = separator })
        assert.same({ FILES, { { 1, 1 }, { 0, 0 } }, { "men's", "é, sea" } }, found, first)
      end
    end
    local numbers = read(tag_table("[0, 0, 1]", "[7.0]"), { tags = "tags", tag_separator = " " })
    assert.same({ FILES, { { 1, 1, 0 }, { 0, 0, 1 } }, { "0", "1", "7" } }, numbers)
    assert.same({ "(none)", "[x]" }, read(tag_table("(none)", "[x]"), { tags = "tags", tag_separator = " " })[3])
    assert.same({ "[x]", "[y]" }, read(tag_table("[x] [y]", "[x]"), { tags = "tags", tag_separator = " " })[3])
  end)

  it("makes no classes of what is not a list of tags", function()
    for cause, text in pairs({
      ["not a plain list"] = tag_table("{'sea': 1}", "{}"),
      ["is not a plain list"] = tag_table("['sea', 'ro", "[]"),
      ["a plain list"] = tag_table("Index(['sea', 'road'], dtype='object')", ""),
      ["plain list"] = tag_table("<StringArray>\n['sea']\nLength: 1, dtype: str", ""),
      ["cut short"] = tag_table("[1 2 ... 8 9]", "[]"),
      ["a 0 or 1 for each class"] = tag_table("[0, 1]", "[1, 0]"),
      ["0 or 1 for each class"] = tag_table("0 0 1", "0 1 1"),
      ["a missing value"] = tag_table("nan", "sea"),
    }) do
      assert.matches('^line 2: "tags" is .*' .. cause, cause_of(text, { tags = "tags", tag_separator = " " }))
    end
  end)

  it("has its options checked", function()
    for pattern, options in pairs({
      ["go together"] = { tags = "tags" },
      ['has "a" twice'] = { classes = { "a", "a" } },
      ["cannot be in columns"] = { tags = "file", tag_separator = " " },
    }) do
      assert.error_matches(function()
        read("file,tags\na.jpg,a\n", options)
      end, pattern)
    end
  end)

  local SCRIPT = [[
    D.classes = { "road", "sea", "ice" }
    function D:get(i) return { target = stoker.tensor.from({ 1, i % 2, 0 }) } end
  ]]

  it("is counted by class in a check", function()
    local output = files.shell("bin/stoker check " .. files.quote(loading.script(SCRIPT)))
    assert.matches("1 +road +10\n +2 +sea +5\n +3 +ice +0\n", output)
  end)

  it("is named in a preview", function()
    local batch, info = loading.first(SCRIPT)
    local fields = require("stoker.internal.tools.fields").of(batch, info)
    local function note(classes)
      return require("stoker.internal.tools.preview.panels").of_sample(fields, 1, 64, function(label)
        return classes[label]
      end).notes[1]
    end
    assert.equal("target=road, sea", note({ "road", "sea", "ice" }))
    assert.equal("target=road, sea", note({ [0] = "road", "sea", "ice" }))
    assert.equal("target=1 1 0", note({ "road", "sea" }))
  end)
end)
