// The kind of link that a step's transfer or another event makes.
#pragma once

#include "analysis/origins/history.h"
#include "analysis/origins/link.h"

namespace ripwalk::analysis {

inline Link::Kind kind_of(Transfer::Kind kind) {
  switch (kind) {
    case Transfer::Kind::copy:
    case Transfer::Kind::signed_copy: return Link::Kind::copy;
    case Transfer::Kind::constant: return Link::Kind::constant;
    case Transfer::Kind::stack_address: return Link::Kind::stack_address;
    case Transfer::Kind::system_call: return Link::Kind::system_call;
    case Transfer::Kind::processor: return Link::Kind::processor;
    default: return Link::Kind::computation;
  }
}

inline Link::Kind kind_of(HistoryEntry::Kind kind) {
  switch (kind) {
    case HistoryEntry::Kind::folded_call: return Link::Kind::folded_call;
    case HistoryEntry::Kind::system_call: return Link::Kind::system_call;
    case HistoryEntry::Kind::kernel: return Link::Kind::kernel;
    case HistoryEntry::Kind::allocation: return Link::Kind::allocation;
    default: return Link::Kind::earlier;
  }
}

}  // namespace ripwalk::analysis
