#include "analysis/diff/lines/listing.h"

#include <fmt/format.h>

#include <charconv>

#include "abi/call_traits.h"
#include "analysis/diff/evidence.h"

namespace ripwalk::analysis::diff {
namespace {

std::pair<std::string, int64_t> split_src(std::string_view src) {
  const size_t colon = src.rfind(':');
  uint32_t number = 0;
  std::from_chars(src.data() + (colon + 1), src.data() + src.size(), number);
  return {std::string(src.substr(0, colon)), number};
}

}  // namespace

Listing::Listing(EventSource& source, size_t its_side) : side(its_side) {
  SiteTable<bool> seen;
  source.rewind();
  while (const Event* const event = source.next()) {
    if (const auto* steps = std::get_if<Steps>(event)) {
      for (const Step& step : steps->steps)
        seen.get(*step.site, [&](const Site& site) {
          add(site, steps->first + (&step - steps->steps.data()));
          return true;
        });
    } else if (const auto* text = std::get_if<const SourceLine*>(event)) {
      const auto [file, number] = split_src((*text)->src);
      line(file, number).source = *text;
    } else if (const auto* module = std::get_if<Module>(event)) {
      modules.push_back(module->range);
    }
  }
  split_words();
}

ListedLine& Listing::line(const std::string& file, int64_t number) {
  const auto [entry, is_new] = files[file].try_emplace(number);
  if (is_new) entry->second = {side, fmt::format("{}:{}", file, number)};
  return entry->second;
}

const ListedLine* Listing::line_of(const Site& site) const {
  if (site.src.empty()) return nullptr;
  const auto [file, number] = split_src(site.src);
  return &files.at(file).at(number);
}

const ListedFunction* Listing::function_of(const Site& site) const {
  return site.function ? &functions.at(site.function->name) : nullptr;
}

void Listing::add(const Site& site, uint64_t step) {
  const Operation operation(site, modules);
  if (site.function) {
    ListedFunction& function = functions[site.function->name];
    const auto [file, number] = split_src(site.function->src);
    if (!file.empty()) line(file, number).defines = abi::plain_name(site.function->name);
    function.file = file;
    function.size = site.function->range.size();
    function.forms[site.rip - site.function->range.start] = operation.form;
  }
  if (site.src.empty()) return;
  const auto [file, number] = split_src(site.src);
  ListedLine& listed = line(file, number);
  if (site.function) functions[site.function->name].lines.insert(&listed);
  if (operation.is_work()) listed.shapes.insert(operation.shape);
  if (!listed.first_run) listed.first_run = location_of(site, step);
}

void Listing::split_words() {
  for (auto& [name, file] : files) {
    WordSplitter splitter;
    for (auto& [number, listed] : file) {
      if (!file.contains(number - 1)) splitter = {};
      if (listed.source) listed.words = splitter.split(listed.source->text);
    }
  }
}

}  // namespace ripwalk::analysis::diff
