// The scope options as addresses in one process: which code is shown, and where tracing starts
// and ends.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "model/memory_reader.h"
#include "model/scope.h"
#include "symbols/address_space.h"
#include "tracer/code/known_site.h"
#include "tracer/scope/name_search.h"

namespace ripwalk::tracer {

class Places {
 public:
  // From the auxiliary vector: they tell the executable and the dynamic loader from the libraries.
  struct EntryPoints {
    Address entry;
    Address loader;  // 0 in a static program
  };

  Places(const Scope& scope, NameSearch& search, EntryPoints image)
      : scope_(&scope), search_(&search), image_(image) {}

  // For a program that the loader starts. Its entry is 0 until it is mapped; update() must follow.
  void set_entry_points(EntryPoints image) { image_ = image; }
  // After files have come or gone. Gives the code whose traits have changed.
  std::vector<AddressRange> update(symbols::AddressSpace& space, const MemoryReader& memory);
  // An IFUNC's resolver has returned; update() must follow.
  void choose(Address resolver, Address implementation) { chosen_[resolver] = implementation; }

  Traits traits_at(Address address, const symbols::LoadedFile* file) const;
  std::vector<Address> marked(Traits traits) const;
  const symbols::LoadedFile* executable() const { return executable_; }
  bool is_main(Address address) const;

  // Whether the scope runs from main to its return, rather than from end to end or by --function.
  bool ends_with_main() const {
    return scope_->functions.empty() && scope_->reach != Scope::Reach::all;
  }

 private:
  void mark(const std::string& text, Traits trait, const symbols::AddressSpace& space,
            const MemoryReader& memory);
  std::optional<Address> choice_of(const NameSearch::Match& match,
                                   const MemoryReader& memory) const;
  bool is_library_code(const symbols::Routine& routine) const;  // in the executable
  bool is_skipped(const symbols::LoadedFile& file, const symbols::Routine& routine) const;

  const Scope* scope_;
  NameSearch* search_;
  EntryPoints image_;
  const symbols::LoadedFile* executable_ = nullptr;
  std::optional<Address> main_;
  std::map<Address, Traits> marks_;
  std::map<Address, Address> chosen_;
  std::set<const symbols::LoadedFile*> unfolded_;  // libraries in which tracing is to start
  mutable std::map<const symbols::Routine*, bool> skipped_;
};

}  // namespace ripwalk::tracer
