#include "tracer/scope/places.h"

#include <algorithm>
#include <utility>

namespace ripwalk::tracer {

std::vector<AddressRange> Places::update(symbols::AddressSpace& space, const MemoryReader& memory) {
  const auto old_marks = std::exchange(marks_, {});
  const auto old_unfolded = std::exchange(unfolded_, {});
  if (!executable_ && space.file_at(image_.entry)) {
    executable_ = space.file_at(image_.entry);
    space.use_debug_info(*executable_);
    main_ = symbols::find_main(*executable_);
  }

  if (ends_with_main() && main_) marks_[*main_] |= trait::main;
  if (ends_with_main() && scope_->from.empty())
    marks_[main_.value_or(image_.entry)] |= trait::opens;
  for (const std::string& name : scope_->functions) mark(name, trait::enters, space, memory);
  if (!scope_->from.empty()) mark(scope_->from, trait::opens, space, memory);
  if (!scope_->to.empty()) mark(scope_->to, trait::closes, space, memory);

  std::vector<std::pair<const Address, Traits>> remarked;
  std::ranges::set_symmetric_difference(old_marks, marks_, std::back_inserter(remarked));
  std::vector<AddressRange> changed;
  changed.reserve(remarked.size());
  for (const auto& [address, traits] : remarked) changed.push_back({address, address + 1});
  for (const symbols::LoadedFile* file : unfolded_) {
    space.use_debug_info(*file);
    if (!old_unfolded.contains(file)) changed.push_back(file->module().range);
  }
  return changed;
}

void Places::mark(const std::string& text, Traits trait, const symbols::AddressSpace& space,
                  const MemoryReader& memory) {
  // The loader has private copies of strlen, malloc and the like, which nobody means.
  const bool may_be_in_loader = scope_->reach == Scope::Reach::all || text.starts_with("_dl_") ||
                                symbols::parse_location(text).name != text;
  std::vector<const symbols::LoadedFile*> libraries;
  for (const symbols::LoadedFile* file : space.files())
    if (file != executable_ && (may_be_in_loader || file != space.file_at(image_.loader)))
      libraries.push_back(file);

  const auto kind =
      trait == trait::enters ? NameSearch::Kind::function : NameSearch::Kind::location;
  for (const NameSearch::Match& match : search_->find(text, kind, executable_, libraries)) {
    const std::optional<Address> address = choice_of(match, memory);
    if (!address) {
      marks_[match.function.entry] |= trait::resolver;
      continue;
    }
    marks_[*address] |= trait;
    if (const symbols::LoadedFile* file = space.file_at(*address); file && trait != trait::closes)
      unfolded_.insert(file);
  }
}

std::optional<Address> Places::choice_of(const NameSearch::Match& match,
                                         const MemoryReader& memory) const {
  if (!match.function.is_ifunc) return match.function.entry;
  if (const auto seen = chosen_.find(match.function.entry); seen != chosen_.end())
    return seen->second;
  // In a running process the resolver has long returned. Until then a slot points to the PLT.
  for (const Address slot : match.function.ifunc_slots) {
    const Address choice{memory.read_word(slot, match.file->architecture()).value_or(0)};
    const symbols::Routine* routine = match.file->routine_at(choice);
    if (routine && !routine->is_plt && choice != match.function.entry) return choice;
  }
  return std::nullopt;
}

bool Places::is_skipped(const symbols::LoadedFile& file, const symbols::Routine& routine) const {
  const auto [answer, is_new] = skipped_.try_emplace(&routine);
  if (is_new)
    answer->second = std::ranges::any_of(scope_->skip, [&](const std::string& glob) {
      return symbols::matches_glob(file, routine, glob);
    });
  return answer->second;
}

Traits Places::traits_at(Address address, const symbols::LoadedFile* file) const {
  const auto mark = marks_.find(address);
  const Traits marks = mark == marks_.end() ? 0 : mark->second;
  // Code without a file is the program's own making.
  if (!file) return marks | trait::shown;
  const bool folds_libraries = scope_->reach == Scope::Reach::executable && image_.loader.value;
  if (!folds_libraries && scope_->skip.empty()) return marks | trait::shown;

  const symbols::Routine* routine =
      file == executable_ || !scope_->skip.empty() ? file->routine_at(address) : nullptr;
  const Traits folded = marks | trait::hidden |
                        (file->allocator_at(address) == Allocator::none ? 0 : trait::allocator);
  if (routine && !(marks & trait::starting) && is_skipped(*file, *routine))
    return folded | trait::skipped;
  if (!folds_libraries) return marks | trait::shown;
  const bool is_outside =
      file == executable_ ? routine && is_library_code(*routine) : !unfolded_.contains(file);
  return is_outside ? folded : marks | trait::shown;
}

// A function in which tracing is to start is shown wherever it comes from, and so are its kin.
bool Places::is_library_code(const symbols::Routine& routine) const {
  const auto starts_in_header = [&](const auto& mark) {
    const symbols::Routine* const marked = executable_->routine_at(mark.first);
    return (mark.second & trait::starting) && marked && executable_->is_from_system_header(*marked);
  };
  return routine.is_plt || (executable_->is_from_system_header(routine) &&
                            std::ranges::none_of(marks_, starts_in_header));
}

std::vector<Address> Places::marked(Traits traits) const {
  std::vector<Address> addresses;
  for (const auto& [address, marks] : marks_)
    if (marks & traits) addresses.push_back(address);
  return addresses;
}

bool Places::is_main(Address address) const {
  if (!main_) return false;
  const symbols::Routine* routine = executable_->routine_at(*main_);
  return routine && routine->range.contains(address);
}

}  // namespace ripwalk::tracer
