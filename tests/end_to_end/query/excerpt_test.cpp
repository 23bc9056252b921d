// An excerpt with many gaps is small, and answers as the whole trace does.
#include <filesystem>
#include <random>

#include "tests/end_to_end/query/saved_trace.h"

namespace ripwalk::testing {
namespace {

Json state_in(const std::string& path, const std::string& step) {
  const Outcome outcome = run_ripwalk({"state", path, step, "--format", "json"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return Json::parse(outcome.out);
}

void expect_same_state(const Json& part, const Json& whole) {
  EXPECT_EQ(part["regs"], whole["regs"]);
  for (const char* field : {"rip", "cfa"})
    EXPECT_EQ(column(part["backtrace"].items(), field), column(whole["backtrace"].items(), field));
  const auto top_of_stack = [](const Json& state) {
    std::vector<Json> slots = state["stack"].items();
    const uint64_t limit = state["regs"]["rsp"].hex() + 512;
    std::erase_if(slots, [&](const Json& slot) { return slot["addr"].hex() >= limit; });
    return slots;
  };
  EXPECT_EQ(top_of_stack(part), top_of_stack(whole));
}

// The number in the whole trace of each step of an excerpt.
std::vector<size_t> numbers_in(const std::string& path) {
  std::vector<size_t> numbers;
  const Trace part = Trace::read(path);
  for (size_t next = 0; const Json& record : part.records) {
    if (record.has("dropped")) next += record["dropped"].number();
    if (record["type"].text() == "insn") numbers.push_back(next++);
  }
  return numbers;
}

void expect_same_states(const SavedTrace& whole, const std::string& path) {
  const std::vector<size_t> numbers = numbers_in(path);
  std::mt19937 random(1);
  for (int round = 0; round < 12; ++round) {
    const size_t step = random() % numbers.size();
    SCOPED_TRACE("step " + std::to_string(step));
    expect_same_state(state_in(path, std::to_string(step)),
                      state_in(whole.path(), std::to_string(numbers[step])));
  }
  EXPECT_EQ(state_in(path, "end")["regs"], state_in(whole.path(), "end")["regs"]);
}

TEST(Excerpt, IsSmallerThanADeepTrace) {
  const SavedTrace whole({}, {fixture("run/bulk"), "deep", "1200"});
  const size_t text_size = whole.text("show").size();
  for (const Words& filter : {Words{"--variable", "n"},
                              {"--register", "rax"},
                              {"--register", "zf"},
                              {"--register", "rbp"},
                              {"--register", "rsp"}}) {
    SCOPED_TRACE(filter[1]);
    const std::string path = whole.folder / "part.jsonl";
    whole.text("show", filter + Words{"-o", path});
    EXPECT_LT(std::filesystem::file_size(path), std::filesystem::file_size(whole.path()));
    EXPECT_LT(whole.text("show", filter).size(), text_size);
    if (filter[1] == "n") expect_same_states(whole, path);
  }
}

TEST(Excerpt, KeepsTheStateAcrossCallbacksJumpsAndFoldedCalls) {
  const SavedTrace whole({}, {fixture("query/profile")});
  const std::string path = whole.folder / "part.jsonl";
  for (const Words& filter : {Words{"--variable", "total"},
                              {"--register", "rdx"},
                              {"--function", "compare"},
                              {"--register", "rdi"}}) {
    SCOPED_TRACE(filter[1]);
    whole.text("show", filter + Words{"-o", path});
    expect_same_states(whole, path);
  }
}

TEST(Excerpt, CanBeFilteredAgain) {
  const SavedTrace whole({}, {fixture("query/profile")});
  const std::string once = whole.folder / "once.jsonl";
  const std::string twice = whole.folder / "twice.jsonl";
  whole.text("show", {"--register", "rbp", "-o", once});
  run_ripwalk({"show", once, "--variable", "n", "-o", twice});
  expect_same_states(whole, twice);
}

TEST(Excerpt, CreditsNoStepWithAValueFromAGap) {
  const SavedTrace whole({}, {fixture("run/bulk"), "deep", "3"});
  const std::string path = whole.folder / "part.jsonl";
  whole.text("show", {"--variable", "n", "-o", path});
  EXPECT_THAT(run_ripwalk({"why", path, "end", "rax"}).out,
              AllOf(StartsWith("rax = 7 "), Not(HasSubstr("mov"))));
}

}  // namespace
}  // namespace ripwalk::testing
