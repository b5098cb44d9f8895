local literal = require("stoker.internal.tools.command.literal")

describe("a table on the command line", function()
  it("reads as it does in Lua", function()
    for _, text in ipairs({
      "{}",
      "{ 1, -2.5e1, .5, true, false, }",
      "{sizes = {320, 416} , step=10, 7}",
      [[{"a, b", 'say "x"', "it\\\"s", "1", {{}}}]],
    }) do
      assert.same(loadstring("return " .. text)(), literal.table(text))
    end
  end)

  it("keeps every other word as text", function()
    assert.same(
      { "end", "3-1", "nil", "traffic light", "a/b.json", "é", "os.exit()", COCO = "../coco" },
      literal.table("{end, 3-1, nil, traffic light , a/b.json, é, os.exit(), COCO = ../coco}")
    )
  end)

  it("is refused if it is malformed", function()
    for _, text in ipairs({ "{1", "{1}}", "{1} {2}", "{,}", "{a =}", '{"a}', '{"a" b}', "{a = b = c}" }) do
      assert.is_nil(literal.table(text), text)
    end
    assert.is_nil(literal.table(("{"):rep(1e5) .. ("}"):rep(1e5)))
  end)
end)
