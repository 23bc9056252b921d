#include "analysis/moment/source_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "model/error.h"

namespace ripwalk::analysis {
namespace {

bool is_at(std::string_view src, std::string_view line) {
  return src.ends_with(line) && (src.size() == line.size() || src.rbegin()[line.size()] == '/');
}

// A line goes on after the calls that it makes.
class Arrivals {
 public:
  explicit Arrivals(std::unordered_set<const Site*> sites) : sites_(std::move(sites)) {}

  void follow(const Steps& steps) {
    std::vector<int32_t>& depths = depths_in_line_[steps.thread];
    for (uint64_t number = steps.first; const Step& step : steps.steps) {
      while (!depths.empty() && depths.back() > step.depth) depths.pop_back();
      const bool was_in_line = !depths.empty() && depths.back() == step.depth;
      const bool is_in_line = sites_.contains(step.site);
      if (was_in_line && !is_in_line) depths.pop_back();
      if (is_in_line && !was_in_line) {
        depths.push_back(step.depth);
        latest_[step.site] = number;
      }
      ++number;
    }
  }

  std::vector<uint64_t> latest() const {
    std::vector<uint64_t> steps;
    steps.reserve(latest_.size());
    for (const auto& [site, step] : latest_) steps.push_back(step);
    std::ranges::sort(steps, std::greater());
    return steps;
  }

 private:
  std::unordered_set<const Site*> sites_;
  std::map<ThreadNumber, std::vector<int32_t>> depths_in_line_;
  std::map<const Site*, uint64_t> latest_;
};

}  // namespace

bool is_source_line(std::string_view text) {
  const size_t colon = text.find_last_not_of("0123456789");
  return colon != 0 && colon < text.size() - 1 && text[colon] == ':';
}

std::vector<uint64_t> arrivals_at(const Moment& moment, trace::RipReader& store) {
  store.allow_packed(false);
  for (size_t chunk = store.chunks().size(); chunk-- > 0;) {
    std::unordered_set<const Site*> sites;
    for (const Site* site : store.sites_of(chunk))
      if (is_at(site->src, moment.line)) sites.insert(site);
    if (sites.empty()) continue;

    Arrivals arrivals(std::move(sites));
    store.seek(chunk, chunk + 1);
    while (const Event* event = store.next())
      if (const auto* steps = std::get_if<Steps>(event);
          steps && steps->thread == moment.thread.value_or(steps->thread))
        arrivals.follow(*steps);
    if (std::vector<uint64_t> steps = arrivals.latest(); !steps.empty()) return steps;
  }
  throw Error(fmt::format(
      "no step of the trace is at {}; give a line that ran, in code built with -g", moment.line));
}

}  // namespace ripwalk::analysis
