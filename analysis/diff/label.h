// Why a register or a byte of memory differs between the two runs, if it does.
#pragma once

#include <algorithm>
#include <optional>

#include "analysis/diff/report.h"

namespace ripwalk::analysis::diff {

// A value made from several takes the highest of their labels, so noise never hides a real cause.
enum class Label : uint16_t {
  unseen,   // the traces didn't show it being set
  written,  // it was set, and nothing says that it should differ
  first_noise,
  unlisted =
      first_noise + noise_count,  // a real difference at a place that Findings had no room for
  first_listed,                   // from here on, the difference that it stems from
};

constexpr Label label_of(Noise noise) {
  return static_cast<Label>(static_cast<size_t>(Label::first_noise) + static_cast<size_t>(noise));
}

constexpr bool is_explained(Label label) { return label >= Label::first_noise; }
constexpr bool is_real(Label label) { return label >= Label::unlisted; }

constexpr std::optional<Noise> noise_of(Label label) {
  if (!is_explained(label) || is_real(label)) return std::nullopt;
  return static_cast<Noise>(static_cast<size_t>(label) - static_cast<size_t>(Label::first_noise));
}

// The cause of something that is made from several values, some of which may differ.
class Cause {
 public:
  // Nothing stands for a value that doesn't differ.
  void add(std::optional<Label> label) {
    if (!label) return;
    highest_ = std::max(highest_, *label);
    any_ = true;
    unexplained_ |= !is_explained(*label);
  }
  void add(const Cause& other) {
    if (other.any_) add(other.label());
  }

  bool any() const { return any_; }
  // Noise explains only if it explains all.
  Label label() const { return unexplained_ && !is_real(highest_) ? Label::unseen : highest_; }

 private:
  Label highest_ = Label::unseen;
  bool any_ = false;
  bool unexplained_ = false;
};

constexpr Label leftover = label_of(Noise::leftover);
constexpr Label moved = label_of(Noise::layout);

}  // namespace ripwalk::analysis::diff
