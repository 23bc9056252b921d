// The functions and globals of one program image, by address, as far as a trace has named them.
#pragma once

#include <map>

#include "model/frame.h"
#include "model/site.h"

namespace ripwalk::analysis {

class Image {
 public:
  void add(const Function& function);
  void add(const Global& global) { globals_[global.address] = &global; }

  // What an instruction's operand called an address; the trace may never describe what is there.
  void label(Address address, std::string_view name) { labels_[address] = name; }

  std::string_view label_at(Address address) const {
    const auto found = labels_.find(address);
    return found == labels_.end() ? std::string_view() : found->second;
  }
  const Function* function_at(Address address) const;
  const Global* global_at(Address address) const;
  // Its namespaces may be left out. Of several, the one in the `preferred` range.
  const Global* global_named(std::string_view name, AddressRange preferred) const;
  const std::map<Address, const Global*>& globals() const { return globals_; }

  // A site in place of a call that the trace didn't show, such as one made before it began. It has
  // the frame's function and `src`, and its next_rip() is the frame's rip. It has no instruction
  // and no id, so it can't index a SiteTable.
  const Site& stand_in(const Frame& caller);
  bool is_stand_in(const Site& site) const;
  // The frame of the function that made a call, be it a real one or a stand-in.
  Frame caller_frame(const Site& call) const;

 private:
  struct StandIn {
    Site site;
    Frame frame;
  };

  std::map<Address, const Function*> functions_;
  std::map<Address, const Global*> globals_;
  std::map<Address, std::string> labels_;
  std::map<std::pair<Address, std::string>, StandIn> stand_ins_;  // by rip and loc
};

// The frame of a function that is about to run `site`.
Frame frame_at(const Site& site);

}  // namespace ripwalk::analysis
