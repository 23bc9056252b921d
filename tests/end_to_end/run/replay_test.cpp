// Replays a trace's writes, and checks that every later read and old value agrees with them.
#include <map>

#include "model/address.h"
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

class Replay {
 public:
  explicit Replay(const Trace& trace) {
    for (const Json& record : trace.records) {
      // The kernel has written a signal frame, or a whole new image.
      if (record["type"].text() == "state" || record["type"].text() == "exec") memory_.clear();
      if (record["type"].text() != "insn") continue;
      for (const Json& read : record["reads"].items()) check(read, "value", record);
      for (const Json& write : record["writes"].items()) check(write, "old", record);
      for (const Json& write : record["writes"].items()) store(write);
      if (record.has("syscall")) follow(record["syscall"]);
      if (::testing::Test::HasFailure()) return;
    }
  }

  size_t confirmed_bytes() const { return confirmed_; }

 private:
  void check(const Json& access, std::string_view field, const Json& step) {
    if (!access.has(field)) return;
    uint64_t address = access["addr"].hex();
    for (const uint8_t byte : access[field].bytes(access["size"].number())) {
      const auto [known, is_new] = memory_.emplace(address, byte);
      if (!rseq_.contains({address++})) {
        ASSERT_EQ(known->second, byte) << "at " << std::hex << known->first << " in " << step;
      }
      confirmed_ += is_new ? 0 : 1;
    }
  }

  void store(const Json& write) {
    uint64_t address = write["addr"].hex();
    if (!write.has("value")) return forget(address, write["size"].number());
    for (const uint8_t byte : write["value"].bytes(write["size"].number()))
      memory_[address++] = byte;
  }

  void follow(const Json& call) {
    const std::string name = call["name"].text();
    const auto arg = [&](size_t index) { return call["args"][index].hex(); };
    if (call["unlisted_writes"].is_true() || name == "mremap") memory_.clear();
    if (name == "mmap" || name == "mmap2") forget(call["result"].hex(), arg(1) + 4095);
    if (name == "madvise") forget(arg(0), arg(1));
    if (name == "brk") forget(call["result"].hex(), 1 << 30);
    // The kernel writes the CPU's number there whenever it likes.
    if (name == "rseq") rseq_ = {{arg(0)}, {arg(0) + arg(1)}};
  }

  void forget(uint64_t start, uint64_t size) {
    memory_.erase(memory_.lower_bound(start), memory_.lower_bound(start + size));
  }

  std::map<uint64_t, uint8_t> memory_;
  AddressRange rseq_;
  size_t confirmed_ = 0;
};

struct Replaying : EngineTest {
  static void replay(const Words& options, const Words& command) {
    const TracedRun run = traced(options, command);
    ASSERT_EQ(run.end()["reason"].text(), "exit") << run.err;
    EXPECT_GT(Replay(run).confirmed_bytes(), 1000U);
  }
};

TEST_P(Replaying, ARealProgram) { replay({"--all"}, {"/bin/ls", "-n", source_path("cmake")}); }
TEST_P(Replaying, ImplicitOperands) { replay({}, {fixture("run/odd_accesses")}); }
TEST_P(Replaying, ThreadsThatRace) {
  replay({"--function", "in_thread"}, {fixture("run/family"), "threads"});
}
TEST_P(Replaying, A32BitProgram) { replay({"--all"}, {fixture("run/family32"), "child"}); }

INSTANTIATE_FOR_EACH_ENGINE(Replaying);

}  // namespace
}  // namespace ripwalk::testing
