// What a reader keeps of a trace for as long as it lives: sites, variable names, functions, globals
// and source lines. Reading the trace again gives the same objects.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/event.h"

namespace ripwalk::trace {

class Catalog {
 public:
  // A process and its forks have one image until they exec. Each image has sites of its own.
  enum class ImageNumber : uint32_t {};

  struct Entry {
    Site site;
    ImageNumber image{};
    std::string text;                  // the site's members, as ripwalk writes them
    const Name* usual_name = nullptr;  // the variable that it last touched
  };

  // The latest site at `rip`, if it is still at hand.
  Entry* recent(ImageNumber image, Address rip) const {
    Entry* const entry = recent_[slot_of(rip)];
    return entry && entry->site.rip == rip && entry->image == image ? entry : nullptr;
  }
  // `site` needs only the members that a record has.
  Entry& intern(ImageNumber image, Site site);
  const Name* name(Entry& user, std::string_view text);

  const Function* add(Function function);
  const Global* add(Global global) { return globals_.keep(std::move(global)); }
  const SourceLine* add(SourceLine line);

  // Follows which thread runs which image.
  void follow(const Event& event);
  ImageNumber image_of(ThreadNumber thread);
  void rewind();

 private:
  // The nth record of a kind is the same object in each pass.
  template <typename T>
  struct Kept {
    std::deque<T> all;
    size_t used = 0;

    const T* keep(T value) {
      if (used == all.size()) all.push_back(std::move(value));
      return &all[used++];
    }
  };

  using FunctionKey = std::pair<Address, std::string_view>;  // start and name

  static constexpr size_t recent_count = 1 << 18;
  static size_t slot_of(Address rip) { return (rip.value ^ rip.value >> 18) % recent_count; }
  void link(Entry& entry);
  const Function* function_for(const Entry& entry) const;

  std::deque<Entry> entries_;
  std::map<ImageNumber, std::unordered_map<std::string_view, Entry*>> by_text_;
  std::vector<Entry*> recent_ = std::vector<Entry*>(recent_count);
  std::deque<Name> names_;
  std::unordered_map<std::string_view, const Name*> names_by_text_;

  Kept<Function> functions_;
  Kept<Global> globals_;
  Kept<SourceLine> lines_;
  std::vector<const Function*> unplaced_;  // they belong to the image that runs next
  std::map<std::pair<ImageNumber, FunctionKey>, const Function*> functions_by_image_;
  std::map<FunctionKey, const Function*> latest_functions_;
  std::unordered_map<std::string_view, const SourceLine*> lines_by_src_;

  std::map<ThreadNumber, ProcessNumber> processes_;
  std::map<ProcessNumber, ImageNumber> images_;
  uint32_t execs_ = 0;
};

}  // namespace ripwalk::trace
