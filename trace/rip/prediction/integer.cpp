#include "trace/rip/prediction/integer.h"

#include <utility>

namespace ripwalk::trace {

void run_integer_verb(Cpu& cpu, const Operation& op, const FlagHabits& habits) {
  static constexpr auto table = []<size_t... verbs>(std::index_sequence<verbs...>) {
    return std::array{&IntegerUnit<0>::run<static_cast<Verb>(verbs)>...};
  }(std::make_index_sequence<static_cast<size_t>(Verb::none_wide)>());
  (IntegerUnit<0>(cpu, op, habits).*table[static_cast<size_t>(op.verb)])();
}

}  // namespace ripwalk::trace
