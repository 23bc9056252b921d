#include "output/answers/statistics_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "output/text/names.h"
#include "trace/json/json_text.h"

namespace ripwalk::output {
namespace {

using namespace analysis;

struct Row {
  std::string name;  // safe
  uint64_t count = 0;
  std::vector<std::string> more;
};

struct Table {
  std::string name_heading;
  std::string count_heading;
  std::vector<std::string> more_headings;
  std::vector<Row> rows;
  size_t row_count = 0;  // with those that are left out
  uint64_t total = 0;
};

std::string share(uint64_t part, uint64_t whole) {
  return fmt::format("{:.1f}%", whole == 0 ? 0 : 100.0 * part / whole);
}

std::string bar(double fraction, size_t width) {
  constexpr std::array eighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto length = std::max<size_t>(static_cast<size_t>(fraction * width * 8), 1);
  std::string text;
  for (size_t i = 0; i < length / 8; ++i) text += "█";
  return text + eighths[length % 8];
}

// The headings, then the rows; a last row sums up those left out.
std::vector<std::vector<std::string>> cells_of(const Table& table) {
  std::vector<std::vector<std::string>> lines = {
      {table.name_heading, table.count_heading, "share", "running"}};
  std::ranges::copy(table.more_headings, std::back_inserter(lines.back()));
  uint64_t running = 0;
  for (const Row& row : table.rows) {
    running += row.count;
    lines.push_back(
        {row.name, grouped(row.count), share(row.count, table.total), share(running, table.total)});
    std::ranges::copy(row.more, std::back_inserter(lines.back()));
  }
  if (const size_t rest = table.row_count - table.rows.size())
    lines.push_back({grouped(rest) + " more", grouped(table.total - running),
                     share(table.total - running, table.total)});
  return lines;
}

std::string table_text(const Table& table, const Terminal& terminal) {
  constexpr size_t gap = 2;
  constexpr size_t shortest_bar = 8;
  constexpr size_t longest_bar = 30;
  if (table.rows.empty()) return "";
  const auto lines = cells_of(table);
  std::vector<size_t> widths(lines[0].size());
  for (const auto& cells : lines)
    for (size_t i = 0; i < cells.size(); ++i)
      widths[i] = std::max(widths[i], display_width(cells[i]));
  const size_t numbers = std::accumulate(widths.begin() + 1, widths.end(), gap * widths.size());
  const size_t room = std::max(terminal.width, numbers + 2 * shortest_bar + 1) - numbers - 1;
  widths[0] = std::min(widths[0], room - shortest_bar);

  std::string text = "\n";
  for (size_t line = 0; line < lines.size(); ++line) {
    std::string row = padded(shortened(lines[line][0], widths[0]), widths[0]);
    for (size_t i = 1; i < lines[line].size(); ++i)
      row += right_aligned(lines[line][i], widths[i] + gap);
    if (line == 0 || line > table.rows.size()) {
      row = terminal.paint(line == 0 ? Style::bold : Style::faint, row);
    } else if (const uint64_t count = table.rows[line - 1].count) {
      row += "  " + terminal.paint(Style::value, bar(1.0 * count / table.rows[0].count,
                                                     std::min(room - widths[0], longest_bar)));
    }
    text += row + '\n';
  }
  return text;
}

template <typename T>
Table filled(Table table, const std::vector<T>& items, uint64_t T::* count, size_t rows,
             const auto& row_of) {
  table.row_count = items.size();
  for (const T& item : items) {
    table.total += item.*count;
    if (table.rows.size() < rows) table.rows.push_back(row_of(item));
  }
  return table;
}

void write_tallies(trace::JsonText& json, const std::vector<Tally>& tallies) {
  json.object([&] {
    for (const Tally& tally : tallies) json.any_key(tally.name).number(tally.count);
  });
}

void write_trace_members(trace::JsonText& json, const Statistics& statistics) {
  json.key("branches").array(statistics.branches, [&](const BranchTally& branch) {
    json.object([&] {
      json.key("rip").hex(branch.site->rip);
      json.string_if_any("loc", branch.site->loc);
      json.string_if_any("src", branch.site->src);
      json.key("asm").string(branch.site->assembly);
      json.key("count").number(branch.count);
      json.key("taken").number(branch.taken);
    });
  });
  write_tallies(json.key("syscalls"), statistics.system_calls);
  json.key("folded").object([&] {
    for (const FoldedTally& folded : statistics.folded) {
      json.any_key(folded.name).object([&] {
        json.key("instructions").number(folded.instructions);
        json.key("calls").number(folded.calls);
      });
    }
  });
}

}  // namespace

std::string statistics_text(const Statistics& statistics, size_t rows, const Terminal& terminal) {
  const size_t name_width = terminal.width / 3;
  const auto tally_row = [](const Tally& tally) { return Row{safe_text(tally.name), tally.count}; };
  const auto function_row = [&](const FunctionTally& function) {
    Row row{brief_name(function.name, name_width), function.self};
    if (statistics.of_trace)
      row.more = {grouped(function.total), share(function.total, statistics.instructions),
                  grouped(function.calls)};
    return row;
  };
  const auto branch_row = [&](const BranchTally& branch) {
    const Site& site = *branch.site;
    const std::string place = brief_place(site.loc, site.rip, name_width);
    return Row{fmt::format("{} {} {}",
                           padded(safe_text(site.assembly.substr(0, site.assembly.find(' '))), 3),
                           place, brief_src(site.src)),
               branch.count,
               {share(branch.taken, branch.count)}};
  };
  const auto folded_row = [&](const FoldedTally& folded) {
    return Row{brief_name(folded.name, name_width), folded.instructions, {grouped(folded.calls)}};
  };
  const Table function_headings = statistics.of_trace
                                      ? Table{"function", "self", {"total", "share", "calls"}}
                                      : Table{"function", "instructions"};
  const Table folded = filled({"folded call", "instructions", {"calls"}}, statistics.folded,
                              &FoldedTally::instructions, rows, folded_row);

  std::string text = terminal.paint(Style::bold, counted(statistics.instructions, "instruction"));
  text += statistics.of_trace ? " traced" : " in the file's code";
  if (folded.total > 0) text += fmt::format(", and {} more in folded calls", grouped(folded.total));
  text += '\n';
  for (const Table& table :
       {filled({"mnemonic", "count"}, statistics.mnemonics, &Tally::count, rows, tally_row),
        filled({"register", "named"}, statistics.registers, &Tally::count, rows, tally_row),
        filled(function_headings, statistics.functions, &FunctionTally::self, rows, function_row),
        filled({"branch", "count", {"taken"}}, statistics.branches, &BranchTally::count, rows,
               branch_row),
        folded,
        filled({"system call", "count"}, statistics.system_calls, &Tally::count, rows, tally_row)})
    text += table_text(table, terminal);
  return text;
}

std::string statistics_json(const Statistics& statistics) {
  trace::JsonText json;
  json.object([&] {
    json.key("instructions").number(statistics.instructions);
    write_tallies(json.key("mnemonics"), statistics.mnemonics);
    write_tallies(json.key("registers"), statistics.registers);
    json.key("functions").object([&] {
      for (const FunctionTally& function : statistics.functions) {
        json.any_key(function.name).object([&] {
          json.key("self").number(function.self);
          if (!statistics.of_trace) return;
          json.key("total").number(function.total);
          json.key("calls").number(function.calls);
        });
      }
    });
    if (statistics.of_trace) write_trace_members(json, statistics);
  });
  json.end_line();
  return json.text();
}

}  // namespace ripwalk::output
