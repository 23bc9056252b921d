#include "analysis/origins/inputs.h"

#include "abi/argument.h"
#include "analysis/origins/history.h"

namespace ripwalk::analysis {

int rank_of(const Link& origin) {
  if (origin.input) return 0;
  switch (origin.kind) {
    case Link::Kind::system_call: return 1;
    case Link::Kind::earlier: return 3;
    case Link::Kind::constant:
    case Link::Kind::stack_address: return 4;
    default: return 2;
  }
}

std::optional<Input> file_input(const Link& link, const Call& call, const ProcessState& process) {
  const AddressRange made = link.made.place.memory;
  const std::optional<FileSpot> spot = process.files.source_of(call);
  if (made.empty() || !spot || !call.result) return std::nullopt;
  const Address buffer{call.name.starts_with("mmap") ? call.result->value : abi::argument(call, 1)};
  Input input{Input::Kind::file, spot->path};
  if (spot->offset) input.offset = *spot->offset + (made.start - buffer);
  return input;
}

std::optional<Input> start_up_input(Address address, const ProcessState& process) {
  const Region* const region = process.region_at(address);
  if (region && region->kind == Region::Kind::environment) return Input{Input::Kind::environment};
  if (!region || region->kind != Region::Kind::arguments) return std::nullopt;

  // From the end, since the kernel puts a script's interpreter before the arguments.
  Address start = region->range.end;
  for (size_t index = process.argv.size(); index-- > 0;) {
    start = start - (process.argv[index].size() + 1);
    if (start <= address)
      return Input{Input::Kind::argument, process.argv[index], index, address - start};
  }
  return std::nullopt;
}

std::string parameter_in(Register reg, const Site& entry) {
  if (!entry.loc.ends_with("+0x0")) return {};
  if (entry.function && !entry.function->src.empty()) {
    const auto& parameters = entry.function->parameters;
    const auto found = std::ranges::find(parameters, reg, &Parameter::reg);
    return found == parameters.end() ? "" : found->name;
  }
  const auto found = std::ranges::find(argument_registers, reg);
  if (found == argument_registers.end() || entry.architecture != Architecture::x86_64) return {};
  return std::to_string(found - argument_registers.begin() + 1);
}

std::vector<const Link*> ranked_origins(std::span<const Link> links) {
  constexpr int ranks = 5;
  std::vector<const Link*> origins;
  for (int rank = 0; rank < ranks; ++rank)
    for (const Link& link : links)
      if (link.is_origin() && rank_of(link) == rank) origins.push_back(&link);
  return origins;
}

}  // namespace ripwalk::analysis
