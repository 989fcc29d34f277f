#include "server/web/template.h"

#include "server/web/pages/source_diff.h"
#include "tests/support.h"

namespace gpubench::web {
namespace {

std::string Fill(const std::string& text, const Object& values) {
  return Templates({{"main", text}, {"item", "<{{.}}>"}}).Render("main", values);
}

TEST(Template, AValueStaysText) {
  EXPECT_EQ(Fill("{{a}}|{{{a}}}|{{missing}}", {{"a", "<'\"&>{{a}}"}}),
            "&lt;&apos;&quot;&amp;&gt;{{a}}|<'\"&>{{a}}|");
}

TEST(Template, SectionsRepeatNestAndInvert) {
  const std::string text =
      "{{#rows}}{{name}}{{#cells}}{{>item}}{{/cells}}{{^cells}}-{{/cells}};{{/rows}}";
  const List rows = {Object{{"name", "a"}, {"cells", List{"1", "2"}}}, Object{{"cells", List()}},
                     Object{{"name", false}}};
  EXPECT_EQ(Fill(text, {{"rows", rows}, {"name", "outer"}}), "a<1><2>;outer-;-;");
}

TEST(Template, OneThatIsNotClosedIsAnError) {
  for (const char* text : {"{{a", "{{#a}}", "{{#a}}{{/b}}", "{{/a}}"})
    EXPECT_THAT(ErrorOf([&] { Fill(text, {}); }), testing::HasSubstr("close")) << text;
}

TEST(SourceDiff, ShowsChangedLinesWithTheirNumbersAndNeighbours) {
  const auto diff = [](const std::string& before, const std::string& after) {
    const Object values = SourceDiff(
        Parse<v1::Sources>("files { path: 'k' digest: 'old' }"),
        Parse<v1::Sources>("files { path: 'k' digest: 'new' }"),
        [&](const std::string& digest, std::size_t) { return digest == "old" ? before : after; });
    return Fill(
        "{{#files}}{{excuse}}{{#lines}}{{#after_gap}}| "
        "{{/after_gap}}{{old}},{{new}}{{sign}}{{code}} {{/lines}}{{/files}}",
        values);
  };
  EXPECT_EQ(diff("a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n", "A\r\nb\r\nc\r\nd\r\ne\r\nf\r\ng\r\nh\r\ni"),
            "1,-a ,1+A 2,2 b 3,3 c 4,4 d | 7,7 g 8,8 h 9,9 i 10,-j ");
  EXPECT_EQ(diff("a\n", "a\r\n"), "Only its line ends differ.");
  EXPECT_EQ(diff("", std::string(3000, '\n')), "It has too many changes to show.");
}

}  // namespace
}  // namespace gpubench::web
