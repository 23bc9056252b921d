#include "trace/jsonl/catalog.h"

#include "trace/json/hex.h"
#include "trace/jsonl/part_writing.h"
#include "x86/instruction.h"

namespace ripwalk::trace {

Catalog::Entry& Catalog::intern(ImageNumber image, Site site) {
  JsonText json;
  write_site_members(json, site);
  auto& known = by_text_[image];
  auto found = known.find(json.text());
  if (found == known.end()) {
    site.id = entries_.size();
    Entry& entry = entries_.emplace_back(Entry{std::move(site), image, json.text()});
    link(entry);
    found = known.emplace(entry.text, &entry).first;
  }
  return *(recent_[slot_of(found->second->site.rip)] = found->second);
}

void Catalog::link(Entry& entry) {
  Site& site = entry.site;
  if (const auto instruction = x86::decode(site.bytes.span(), site.rip, site.architecture)) {
    site.flow = instruction->flow;
    site.loads_rsp = instruction->loads_rsp;
  }
  if (const auto line = lines_by_src_.find(site.src); line != lines_by_src_.end())
    site.source = line->second;
  const Function* const function = function_for(entry);
  if (function && function->range.contains(site.rip)) site.function = function;
}

const Function* Catalog::function_for(const Entry& entry) const {
  constexpr std::string_view plus = "+0x";
  const std::string& loc = entry.site.loc;
  const std::string_view name = function_of(loc);
  uint64_t offset = 0;
  if (name.size() < loc.size()) read_hex_number(&loc[name.size() + plus.size()], offset);
  const FunctionKey key{entry.site.rip - offset, name};
  if (const auto own = functions_by_image_.find({entry.image, key});
      own != functions_by_image_.end())
    return own->second;
  const auto latest = latest_functions_.find(key);
  return latest == latest_functions_.end() ? nullptr : latest->second;
}

const Name* Catalog::name(Entry& user, std::string_view text) {
  if (user.usual_name && user.usual_name->text == text) return user.usual_name;
  auto found = names_by_text_.find(text);
  if (found == names_by_text_.end()) {
    const Name& added =
        names_.emplace_back(Name{static_cast<uint32_t>(names_.size()), std::string(text)});
    found = names_by_text_.emplace(added.text, &added).first;
  }
  return user.usual_name = found->second;
}

const Function* Catalog::add(Function function) {
  const Function* const kept = functions_.keep(std::move(function));
  latest_functions_[{kept->range.start, kept->name}] = kept;
  unplaced_.push_back(kept);
  return kept;
}

const SourceLine* Catalog::add(SourceLine line) {
  const SourceLine* const kept = lines_.keep(std::move(line));
  return lines_by_src_[kept->src] = kept;
}

void Catalog::follow(const Event& event) {
  if (const auto* start = std::get_if<ThreadStart>(&event))
    processes_[start->thread] = start->process;
  if (const auto* fork = std::get_if<Fork>(&event)) images_[fork->process] = images_[fork->parent];
  if (const auto* exec = std::get_if<Exec>(&event)) {
    processes_[exec->thread] = exec->process;
    images_[exec->process] = ImageNumber{++execs_};
  }
}

Catalog::ImageNumber Catalog::image_of(ThreadNumber thread) {
  const ImageNumber image = images_[processes_.try_emplace(thread, first_process).first->second];
  for (const Function* function : unplaced_)
    functions_by_image_[{image, {function->range.start, function->name}}] = function;
  unplaced_.clear();
  return image;
}

void Catalog::rewind() {
  functions_.used = globals_.used = lines_.used = 0;
  unplaced_.clear();
  processes_.clear();
  images_.clear();
  execs_ = 0;
}

}  // namespace ripwalk::trace
