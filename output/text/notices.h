// One line for each event that is no instruction. The text is safe, and has no colour or newline.
#pragma once

#include <string>

#include "model/event.h"

namespace ripwalk::output {

std::string notice(const Header& header);
std::string notice(const State& state);
std::string notice(const Signal& signal);
std::string notice(const ThreadStart& start);
std::string notice(const Fork& fork);
std::string notice(const Exec& exec);
std::string notice(const Exit& exit);
std::string notice(const End& end);

}  // namespace ripwalk::output
