#include "output/html/data/register_roots.h"

#include "output/html/data/shown_text.h"

namespace ripwalk::output::html {

RegisterPointers register_pointers_at(const Site& site) {
  if (!site.function) return {};
  RegisterPointers pointers = analysis::register_variables(*site.function, site.rip);
  std::erase_if(pointers, [](const analysis::RegisterVariable& one) {
    return one.is_system || !is_general(one.reg) || !one.part.type ||
           one.part.type->kind != TypeKind::pointer;
  });
  return pointers;
}

void RegisterRoots::paint(StepIndex now, const analysis::ThreadState& thread,
                          const RegisterPointers& pointers) {
  constexpr size_t most_roots = 32;
  const size_t depth = thread.calls.size();
  std::vector<Root> own;
  for (const analysis::RegisterVariable& pointer : pointers)
    if (const auto arrow = blocks_.follow(
            *pointer.part.type, {thread.value_of(pointer.reg).value_or(0)}, *thread.process))
      own.push_back({depth, variable_title(pointer.part.name), *arrow});

  const auto first_own = std::ranges::lower_bound(roots_, depth, {}, &Root::depth);
  if (std::ranges::equal(std::span(first_own, roots_.end()), own)) return;
  roots_.erase(first_own, roots_.end());
  std::ranges::move(own, std::back_inserter(roots_));
  track_.add_if_new(now, pool_.add([&](trace::JsonText& json) {
    json.array(std::span(roots_).last(std::min(roots_.size(), most_roots)), [&](const Root& root) {
      json.object([&] {
        json.key("name").string(root.name);
        root.arrow.write(json.key("arrow"));
      });
    });
  }));
}

}  // namespace ripwalk::output::html
