#include "analysis/machine/machine.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <random>

#include "analysis/last/last_steps.h"
#include "tests/support/capturing_sink.h"

namespace ripwalk::analysis {
namespace {

constexpr AddressRange stack = {{0x70000}, {0x80000}};
constexpr Address heap{0x10000};

const Site store_site{.rip = {0x400}, .assembly = "mov"};

State state_at(uint64_t rsp, State::Reason reason = State::Reason::start,
               ThreadNumber thread = first_thread) {
  State state{.thread = thread, .reason = reason};
  state.registers.values[Register::rsp] = rsp;
  state.registers.present.set(index_of(Register::rsp));
  return state;
}

// A step that puts `value` in rax and at `address`.
void add_store(StepBatch& batch, Address address, uint64_t value) {
  const Step& step = batch.add(store_site, 1, 0, 1);
  *step.first_register = {Register::rax, 8, {.word = value}};
  *step.first_access = {.address = address,
                        .value = {.word = value},
                        .size = 8,
                        .has_value = true,
                        .on_stack = stack.contains(address)};
}

Syscall system_call(const std::string& name, const std::vector<uint64_t>& arguments,
                    uint64_t result = 0) {
  Syscall syscall{first_thread, {.name = name, .result = Argument{result}}};
  for (const uint64_t argument : arguments) syscall.call.args.push_back({argument});
  return syscall;
}

class MachineTest : public ::testing::Test {
 protected:
  MachineTest() {
    machine.apply(ThreadStart{first_thread, first_process});
    machine.apply(Region{first_process, Region::Kind::stack, stack, first_thread});
    machine.apply(state_at(0x7f000));
    for (const Address address :
         {heap, heap + 0x1000, Address{0x7e000}, Address{0x7ef80}, Address{0x7f000}})
      store(address, 7);
  }

  void store(Address address, uint64_t value, ThreadNumber thread = first_thread) {
    StepBatch batch;
    add_store(batch, address, value);
    machine.apply(Steps{thread, 0, batch.steps()});
  }
  std::optional<uint64_t> at(Address address, ProcessNumber process = first_process) {
    return machine.process(process).memory.read_value<uint64_t>(address);
  }

  Machine machine{Follow::all_memory};
};

TEST_F(MachineTest, AFoldedCallSpoilsItsFramesAndWrites) {
  machine.apply(
      Folded{.thread = first_thread, .cfa = {0x7f000}, .writes = {range_at(heap + 4, 1)}});
  EXPECT_EQ(at(heap), std::nullopt);
  EXPECT_EQ(at({0x7e000}), std::nullopt);
  EXPECT_EQ(at(heap + 0x1000), 7U);
  EXPECT_EQ(at({0x7f000}), 7U);
}

TEST_F(MachineTest, SystemCallsSpoilWhatTheyRemap) {
  machine.apply(system_call("madvise", {heap.value, 1, MADV_DONTNEED}));
  EXPECT_EQ(at(heap), std::nullopt);
  EXPECT_EQ(at(heap + 0x1000), 7U);
  Syscall unknown = system_call("ioctl", {});
  unknown.call.unlisted_writes = true;
  machine.apply(unknown);
  EXPECT_EQ(at(heap + 0x1000), std::nullopt);
}

TEST_F(MachineTest, SharedMemoryIsNeverKnown) {
  machine.apply(system_call("mmap", {0, 4096, PROT_WRITE, MAP_SHARED}, heap.value));
  store(heap, 8);
  EXPECT_EQ(at(heap), std::nullopt);
  EXPECT_EQ(machine.process(first_process).kind_of(heap), AddressKind::mapping);
}

TEST_F(MachineTest, ASignalFrameSparesTheRedZone) {
  machine.apply(state_at(0x7e000, State::Reason::signal_handler));
  EXPECT_EQ(at({0x7e000}), std::nullopt);
  EXPECT_EQ(at({0x7ef80}), 7U);
  EXPECT_EQ(machine.thread(first_thread).calls.size(), 1U);
}

TEST_F(MachineTest, ANewThreadSpoilsNothingButAGapSpoilsAll) {
  machine.apply(state_at(0x5f000, State::Reason::start, ThreadNumber{2}));
  EXPECT_EQ(at(heap), 7U);
  machine.apply(state_at(0x7f000));
  EXPECT_EQ(at(heap), std::nullopt);
  EXPECT_EQ(machine.thread(first_thread).value_of(Register::rax), std::nullopt);
}

TEST_F(MachineTest, ForkCopiesAndExecForgets) {
  const ProcessNumber child{2};
  machine.apply(Fork{first_thread, first_process, child});
  machine.apply(ThreadStart{ThreadNumber{2}, child});
  store(heap, 8);
  EXPECT_EQ(at(heap, child), 7U);
  machine.apply(Exec{ThreadNumber{2}, child});
  EXPECT_EQ(at(heap, child), std::nullopt);
  EXPECT_EQ(at(heap), 8U);
}

TEST(LastSteps, KeepsTheLastNWhateverTheBatches) {
  std::mt19937 random(4);
  for (const uint64_t wanted : {1, 100, 1000, 3000, 100000}) {
    testing::CapturingSink out;
    LastSteps last(wanted, out);
    last.accept(Header{});
    last.accept(state_at(0x7f000));
    StepBatch batch;
    uint64_t total = 0;
    for (int round = 0; round < 30; ++round, batch.clear()) {
      for (size_t count = 1 + random() % (round % 2 ? 20 : 1024); count > 0; --count)
        add_store(batch, {0x7f000}, ++total);
      last.accept(Steps{first_thread, total - batch.size(), batch.steps(),
                        random() % 2 ? &batch : nullptr});
    }
    last.accept(End{total});
    last.finish();

    const uint64_t dropped = total - std::min(total, wanted);
    ASSERT_EQ(out.steps().size(), total - dropped);
    for (size_t i = 0; i < out.steps().size(); ++i)
      ASSERT_EQ(out.steps()[i].registers()[0].value.word, dropped + i + 1);
    const State opening = out.all<State>().at(0);
    EXPECT_EQ(opening.dropped, dropped);
    EXPECT_EQ(opening.registers.values[Register::rax], dropped);
    EXPECT_EQ(opening.stack.size(), dropped > 0 ? 1U : 0U);
    EXPECT_TRUE(std::holds_alternative<Header>(out.events().front()));
    EXPECT_EQ(out.all<Steps>().front().first, 0U);
    EXPECT_EQ(out.all<End>().at(0).steps, total - dropped);
  }
}

TEST(LastSteps, BoundsTheSystemCallsOfAnEndlessFoldedCall) {
  testing::CapturingSink out;
  LastSteps last(10, out);
  for (uint64_t i = 1; i <= 20000; ++i) last.accept(system_call("read", {}, i));
  last.finish();
  const std::vector<Syscall> kept = out.all<Syscall>();
  EXPECT_LT(kept.size(), 10000U);
  EXPECT_TRUE(kept.front().call.unlisted_writes);
  EXPECT_EQ(kept.back().call.result->value, 20000U);
}

}  // namespace
}  // namespace ripwalk::analysis
