#include "tests/support/random_events.h"

#include <deque>
#include <random>

#include "model/step_batch.h"

namespace ripwalk::testing {
namespace {

class Generator {
 public:
  Generator(uint64_t seed, EventSink& sink) : random_(seed), sink_(sink) {}

  void run() {
    sink_.accept(Header{pick(Architecture::x86_32), text(), text(), many(&Generator::text), scope(),
                        text(), vector_size_, pick(Syntax::att), coin(), coin(), coin()});
    for (int i = 0; i < 60; ++i) coin() ? send_steps() : sink_.accept(other());
    sink_.accept(End{steps_, pick(End::Reason::interrupted), status()});
    sink_.finish();
  }

 private:
  uint64_t below(uint64_t limit) { return random_() % limit; }
  bool coin() { return below(2) == 0; }
  uint64_t word() { return random_() >> below(64); }
  Address address() { return {word() >> 1}; }
  int small() { return static_cast<int>(below(300)) - 100; }
  ThreadNumber thread() { return ThreadNumber(1 + below(12)); }
  ProcessNumber process() { return ProcessNumber(1 + below(3)); }
  uint8_t byte() { return random_(); }

  template <typename Enum>
  Enum pick(Enum last) {
    return static_cast<Enum>(below(static_cast<uint64_t>(last) + 1));
  }
  template <typename T>
  std::vector<T> many(T (Generator::*make)(), uint64_t most = 3) {
    std::vector<T> all;
    for (uint64_t n = below(most + 1); n > 0; --n) all.push_back((this->*make)());
    return all;
  }
  template <typename T>
  std::optional<T> maybe(T value) {
    return coin() ? std::optional(value) : std::nullopt;
  }

  std::string text() {
    static const std::array parts = {
        "main", "std::vector<int>", " ",        "\"",           "\\",          "é",
        "😀",   "\x1b[2J",          "\xc2\x9b", "\xee\xbe\x80", "\xe2\x80\xa8"};
    std::string made;
    for (uint64_t n = below(below(20) == 0 ? 80 : 4); n > 0; --n)
      made +=
          below(5) == 0 ? std::string(1, static_cast<char>(byte())) : parts[below(parts.size())];
    return made;
  }

  AddressRange range() {
    const Address start = address();
    return {start, start + below(1 << 20)};
  }
  Scope scope() {
    return {pick(Scope::Reach::all),
            many(&Generator::text),
            text(),
            text(),
            many(&Generator::text),
            below(9),
            static_cast<double>(below(9)) / 10,
            below(9),
            coin(),
            coin()};
  }
  Field field() { return {text(), below(64), type()}; }
  Type type() { return {text(), pick(TypeKind::structure), below(64), many(&Generator::field, 1)}; }
  Parameter parameter() {
    return {text(), type(), maybe(pick(Register::vector0)), maybe<int64_t>(small())};
  }
  Variable variable() { return {text(), type(), pick(FrameBase::rsp), small(), word(), word()}; }
  InlinedCall inlined() { return {text(), text()}; }
  Frame frame() {
    return {address(), text(), text(), many(&Generator::inlined), pick(Via::call), address()};
  }
  Argument argument() { return {word(), pick(ArgumentType::string), maybe(text()), coin()}; }
  Call call() { return {text(), many(&Generator::argument, 6), maybe(argument()), text(), coin()}; }
  MemoryBlock block() { return {address(), many(&Generator::byte, 20)}; }
  ExitStatus status() { return {maybe(small()), text()}; }

  RegisterSubset registers() {
    RegisterSubset subset;
    subset.values.vector_size = vector_size_;
    for (size_t i = 0; i < register_count; ++i) {
      subset.present[i] = coin();
      for (uint8_t& value : subset.values.bytes(Register::rax + i)) value = byte();
    }
    return subset;
  }

  Event other() {
    switch (below(12)) {
      case 0: return Module{process(), text(), text(), range(), word(), coin(), range()};
      case 1: return Region{process(), pick(Region::Kind::mapping), range(), maybe(thread())};
      case 2:
        return &functions_.emplace_back(Function{text(), text(), range(), text(), type(),
                                                 many(&Generator::parameter),
                                                 many(&Generator::variable)});
      case 3: return &globals_.emplace_back(Global{text(), address(), type()});
      case 4: return &lines_.emplace_back(SourceLine{text(), text()});
      case 5:
        return State{thread(),        pick(State::Reason::gap), small(),
                     registers(),     many(&Generator::block),  many(&Generator::frame),
                     maybe(below(99))};
      case 6:
        return Folded{thread(),    small(),
                      call(),      text(),
                      coin(),      pick(Folded::Ending::cut),
                      below(9999), registers(),
                      address(),   many(&Generator::range)};
      case 7: return Syscall{thread(), call(), many(&Generator::block), many(&Generator::block)};
      case 8:
        return Signal{thread(),         small(),   text(),       small(),
                      maybe(address()), address(), site().bytes, text(),
                      text(),           text(),    coin(),       many(&Generator::frame)};
      case 9: return ThreadStart{thread(), process(), small()};
      case 10: return Exit{process(), maybe(thread()), status()};
      default:
        if (coin()) return Fork{thread(), process(), process(), small()};
        return Exec{thread(), process(), pick(Architecture::x86_32), text(),
                    many(&Generator::text)};
    }
  }

  // Few addresses, so that different sites share one.
  const Site& site() {
    if (!sites_.empty() && below(30) != 0) return sites_[below(sites_.size())];
    const bool branches = coin();
    return sites_.emplace_back(
        Site{.id = static_cast<uint32_t>(sites_.size()),
             .flow = branches ? Flow::conditional : Flow::next,
             .architecture = pick(Architecture::x86_32),
             .rip = {0x401000 + below(40)},
             .bytes = {{static_cast<uint8_t>(branches ? 0x7e : 0xb0), byte()}, 2},
             .assembly = text(),
             .loc = text(),
             .src = text(),
             .inlined = text(),
             .target = text()});
  }

  const Name* name() {
    if (!names_.empty() && below(30) != 0) return coin() ? &names_[below(names_.size())] : nullptr;
    return &names_.emplace_back(Name{static_cast<uint32_t>(names_.size()), text()});
  }

  Datum datum(uint32_t size) {
    std::vector<uint8_t> bytes(size);
    for (size_t i = below(size + 1); i > 0; --i) bytes[i - 1] = byte();
    return batch_.store(bytes);
  }

  void add_step() {
    std::vector<Register> written;
    for (size_t i = below(40); i < register_count; i += 1 + below(90))
      written.push_back(Register::rax + i);
    const Site& at = site();
    const uint32_t reads = below(3);
    Step& step = batch_.add(at, written.size(), reads, below(3));
    step.depth = small();
    step.taken = at.flow == Flow::conditional && coin();
    for (size_t i = 0; i < written.size(); ++i) {
      const uint8_t size = register_size(written[i], vector_size_);
      step.first_register[i] = {written[i], size, datum(size)};
    }
    for (size_t i = 0; i < step.accesses().size(); ++i) {
      const uint32_t size = below(200) == 0 ? max_access_size
                            : coin()        ? 1 << below(7)
                                            : 1 + below(40);
      step.first_access[i] = {address(),
                              datum(size),
                              datum(size),
                              name(),
                              size,
                              below(9) != 0,
                              i >= reads && below(9) != 0,
                              coin()};
    }
    if (below(20) == 0)
      batch_.detail_of(step) = {maybe(below(99)), coin(), maybe(call()), many(&Generator::frame)};
  }

  void send_steps() {
    batch_.clear();
    for (uint64_t n = 1 + below(40); n > 0; --n) add_step();
    sink_.accept(Steps{thread(), steps_, batch_.steps()});
    steps_ += batch_.size();
  }

  std::mt19937_64 random_;
  EventSink& sink_;
  uint32_t vector_size_ = 16 << below(3);
  uint64_t steps_ = 0;
  StepBatch batch_;
  std::deque<Site> sites_;
  std::deque<Name> names_;
  std::deque<Function> functions_;
  std::deque<Global> globals_;
  std::deque<SourceLine> lines_;
};

}  // namespace

void send_random_events(uint64_t seed, EventSink& sink) { Generator(seed, sink).run(); }

}  // namespace ripwalk::testing
