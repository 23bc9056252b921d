#include "analysis/diff/values/system_calls.h"

#include <algorithm>

#include "analysis/diff/evidence.h"
#include "analysis/diff/values/call_inquiry.h"

namespace ripwalk::analysis::diff {
namespace {

using Buffers = Both<const Access*>;

std::vector<Buffers> differing_buffers(std::span<const Access> a, std::span<const Access> b) {
  std::vector<Buffers> pairs;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    if (a[i].has_value && b[i].has_value && !std::ranges::equal(a[i].bytes(), b[i].bytes()))
      pairs.push_back({&a[i], &b[i]});
  return pairs;
}

bool have_one_size(const Buffers& buffers) { return buffers[0]->size == buffers[1]->size; }

ValuePair describe(const Buffers& buffers, const Lanes& lanes) {
  return {ValuePair::Role::data, byte_values({buffers[0]->bytes(), buffers[1]->bytes()}, lanes)};
}

}  // namespace

void compare_system_calls(const Lanes& lanes, ThreadLabels& labels, Findings& findings,
                          uint64_t place) {
  const Step& a = *lanes[0]->step();
  const Step& b = *lanes[1]->step();
  const Call& call = *a.syscall();
  CallInquiry inquiry(lanes, labels, {&call, b.syscall()});
  inquiry.compare_arguments();
  if (const auto noise = lanes[0]->files().follow(lanes[0]->process().number, call))
    inquiry.add_input(label_of(*noise));
  for (const Buffers& reads : differing_buffers(a.reads(), b.reads())) {
    const Label label = have_one_size(reads) ? labels.of_read(reads, *a.site) : inquiry.inputs();
    inquiry.add_memory_input(label);
    inquiry.add_difference(label, describe(reads, lanes));
  }

  // What the kernel wrote is judged as if the program had read it.
  std::vector<Mark> marks;
  for (const Access& write : a.writes()) {
    labels.note_write(write, Label::written);
    add_kernel_marks(call, write.range(), marks);
  }
  inquiry.apply(marks);
  for (const Buffers& writes : differing_buffers(a.writes(), b.writes())) {
    const bool is_judged = !is_explained(inquiry.inputs()) && have_one_size(writes);
    inquiry.add_incoming_data(is_judged ? labels.of_read(writes, *a.site) : inquiry.inputs(),
                              describe(writes, lanes));
  }
  inquiry.compare_results();
  inquiry.note(findings, place, {lanes[0]->number(), lanes[1]->number()});

  if (inquiry.found_any() && is_explained(inquiry.label()))
    for (const Access& write : a.writes()) labels.note_write(write, inquiry.label());
  // The instruction itself leaves rip in rcx, and rflags in r11.
  for (const RegisterValue& value : a.registers())
    labels[value.reg] = value.reg == Register::r11 ? leftover : moved;
  inquiry.label_result();
}

}  // namespace ripwalk::analysis::diff
