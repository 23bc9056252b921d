// Between two builds, diff names the line at which their runs first part.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "tests/end_to_end/diff/diff.h"

namespace ripwalk::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

using Edit = std::pair<std::string, std::string>;

class Lines : public Diff {
 protected:
  void SetUp() override { build("a/old.c", original_); }

  // The program is the source's name without its ending.
  void build(const std::string& file, const std::string& source, const char* compiler = "gcc") {
    std::filesystem::create_directories(std::filesystem::path(folder_ / file).parent_path());
    write_file(folder_ / file, source);
    const Outcome outcome =
        run({compiler, "-O2", "-g", file, "-o", file.substr(0, file.rfind('.'))}, here_);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  std::string edited(const std::vector<Edit>& edits) const {
    std::string source = original_;
    for (const auto& [from, to] : edits) source.replace(source.find(from), from.size(), to);
    return source;
  }

  // ":12", for the original's line that has the text.
  std::string line_with(const std::string& text) const {
    const std::string before = original_.substr(0, original_.find(text));
    return fmt::format(":{}", 1 + std::ranges::count(before, '\n'));
  }

  Comparison compare_builds() const {
    return compare({"--run", folder_ / "a/old 60", folder_ / "other/new 60"});
  }

  Comparison compare_with(const std::vector<Edit>& edits) {
    build("other/new.c", edited(edits));
    return compare_builds();
  }

  const std::string original_ = read_file(source_path("fixtures/diff/stock.c"));
  const RunOptions here_{.folder = folder_.path()};
};

TEST_F(Lines, NamesAnEditInAnInlinedFunction) {
  const Json first = compare_with({{"amount + 5", "amount + 6"}}).first();
  EXPECT_THAT(first["a"]["src"].text(), EndsWith("old.c" + line_with("amount + 5")));
  EXPECT_THAT(first["b"]["src"].text(), EndsWith("new.c" + line_with("amount + 5")));
  EXPECT_TRUE(first["line"]["edited"].is_true());
  EXPECT_THAT(first["line"]["b"].text(), HasSubstr("amount + 6"));
  const Outcome outcome = text({"--run", folder_ / "a/old 60", folder_ / "other/new 60"});
  EXPECT_THAT(lines_of(outcome.out).at(0), HasSubstr("new.c" + line_with("amount + 5")));
}

TEST_F(Lines, NamesARemovedLineInSavedTraces) {
  build("other/new.c", edited({{"  shelf->sold += wanted * 3;\n", ""}}));
  const Json first = compare({record("a.jsonl", {}, {folder_ / "a/old", "60"}),
                              record("b.rip", {}, {folder_ / "other/new", "60"})})
                         .first();
  EXPECT_THAT(first["a"]["src"].text(), EndsWith(line_with("wanted * 3")));
  EXPECT_THAT(first["line"]["a"].text(), HasSubstr("wanted * 3"));
  EXPECT_FALSE(first["line"].has("b"));
}

TEST_F(Lines, NamesTheFirstUseOfAMacroOrTable) {
  EXPECT_THAT(compare_with({{"BULK 40", "BULK 20"}}).first()["a"]["src"].text(),
              EndsWith(line_with("amount > BULK")));
  EXPECT_THAT(compare_with({{"7, 12}", "8, 12}"}}).first()["a"]["src"].text(),
              EndsWith(line_with("discounts[amount")));
}

TEST_F(Lines, HarmlessEditsAreNoDifferenceAndHideNone) {
  std::vector<Edit> edits = {{"  const int days", "  // One sale a day.\n  const int span"},
                             {"day < days", "day < span"},
                             {"state >> 16;", "state / 65536;  // the low bits repeat"}};
  EXPECT_EQ(compare_with(edits).status, 0);
  edits.emplace_back("sum * 31", "sum * 37");
  EXPECT_THAT(compare_with(edits).first()["a"]["src"].text(), EndsWith(line_with("sum * 31")));
}

TEST_F(Lines, TheProgramsOwnPathIsNoDifference) {
  build("other/new.c", original_, "clang");
  std::filesystem::copy(folder_ / "a/old", folder_ / "other/copied");
  for (const char* other : {"other/new", "other/copied"}) {
    const Outcome outcome = text({"--run", folder_ / "a/old", folder_ / other});
    EXPECT_EQ(outcome.status, 0) << outcome.out;
  }
  build("other/new.c", edited({{"DAYS", "WEEKS"}}));
  EXPECT_EQ(text({"--run", folder_ / "a/old", folder_ / "other/new"}).status, 1);
}

TEST_F(Lines, NamesMostSeededEdits) {
  constexpr int rounds = 5;  // for each compiler
  const std::vector<Edit> changes = {{" + ", " - "}, {" * ", " + "},   {" -= ", " += "},
                                     {" < ", " > "}, {" == ", " != "}, {"0", "1"},
                                     {"2", "3"},     {"5", "7"},       {" += ", " = "}};
  const std::vector<std::string> lines = lines_of(original_);
  std::mt19937 random(16);
  int apart = 0;
  int in_place = 0;
  for (const char* compiler : {"gcc", "clang"}) {
    build("a/old.c", original_, compiler);
    const std::string expected = run({folder_ / "a/old", "60"}).out;
    for (int round = 0; round < rounds;) {
      const std::string& line = lines[random() % lines.size()];
      const auto& [from, to] = changes[random() % changes.size()];
      const bool is_statement = line.starts_with("  ") && line.ends_with(';');
      if (!is_statement || line.find(from) == std::string::npos) continue;
      const std::string source =
          edited({{line, std::string(line).replace(line.find(from), from.size(), to)}});
      build("other/new.c", source, compiler);
      if (run({folder_ / "other/new", "60"}).out == expected) continue;
      ++round;
      const auto is_named = [&](const std::string& text_of_old) {
        write_file(folder_ / "a/old.c", text_of_old);
        const Comparison result = compare_builds();
        EXPECT_EQ(result.status, 1) << line;
        return result.first()["a"]["src"].text().ends_with(line_with(line));
      };
      apart += is_named(original_);
      in_place += is_named(source);
    }
  }
  EXPECT_GE(apart, 9);
  EXPECT_GE(in_place, 8);
}

}  // namespace
}  // namespace ripwalk::testing
