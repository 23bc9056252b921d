#include "trace/jsonl/program_records.h"

#include "trace/jsonl/json_value.h"
#include "trace/jsonl/record_reading.h"
#include "trace/jsonl/vocabulary.h"

namespace ripwalk::trace {
namespace {

int64_t read_offset(const JsonValue& value) { return value.integer(INT64_MIN, INT64_MAX); }

void write_type(JsonText& json, const Type& type) {
  json.object([&] {
    json.string_if_any("name", type.name);
    json.key("kind").string(word_for(type.kind));
    json.key("size").number(type.size);
    json.array_if_any("fields", type.fields, [&](const Field& field) {
      json.object([&] {
        json.string_if_any("name", field.name);
        json.key("offset").number(field.offset);
        write_type(json.key("data_type"), field.type);
      });
    });
    json.string_if_any("pointee", type.pointee);
    if (type.first_index != 0) json.key("first_index").number(type.first_index);
    json.flag_if_set("column_major", type.is_column_major);
  });
}

// The parser's limit on nesting bounds the recursion.
Type read_type(const JsonValue& type) {
  Type read{type["name"].text(), type["kind"].word<TypeKind>(), type["size"].count()};
  if (read.kind == TypeKind::pointer) read.pointee = type["pointee"].text();
  if (read.kind == TypeKind::array) {
    read.first_index = read_offset(type["first_index"]);
    read.is_column_major = type["column_major"].flag();
  }
  read.fields = type["fields"].list([](const JsonValue& field) {
    return Field{field["name"].text(), field["offset"].count(), read_type(field["data_type"])};
  });
  return read;
}

void write_pointees(JsonText& json, const std::vector<Pointee>& pointees) {
  json.array_if_any("pointees", pointees, [&](const Pointee& pointee) {
    json.object([&] {
      json.key("id").string(pointee.id);
      write_type(json.key("data_type"), pointee.type);
    });
  });
}

std::vector<Pointee> read_pointees(const JsonValue& record) {
  return record["pointees"].list(
      [](const JsonValue& one) { return Pointee{one["id"].text(), read_type(one["data_type"])}; });
}

void write_pieces(JsonText& json, std::string_view key, const std::vector<Storage>& pieces) {
  json.array_if_any(key, pieces, [&](const Storage& piece) {
    json.object([&] {
      json.key("kind").string(word_for(piece.kind));
      json.key("size").number(piece.size);
      if (piece.kind == Storage::Kind::reg) json.key("reg").string(register_name(piece.reg, 16));
      json.string_if_any("formula", piece.formula);
    });
  });
}

Storage read_piece(const JsonValue& piece) {
  Storage read{piece["kind"].word<Storage::Kind>(), piece["size"].count()};
  if (read.kind != Storage::Kind::reg) {
    read.formula = piece["formula"].text();
    return read;
  }
  const std::optional<Register> reg = find_register(piece["reg"].raw_text());
  if (!reg) piece["reg"].reject("a register");
  read.reg = *reg;
  return read;
}

void write_span_members(JsonText& json, CodeSpan span) {
  json.key("from").hex(span.from);
  json.key("to").hex(span.to);
}

CodeSpan read_span(const JsonValue& span) { return {span["from"].hex(), span["to"].hex()}; }

void write_local(JsonText& json, const Local& local) {
  json.object([&] {
    json.key("name").string(local.name);
    write_type(json.key("data_type"), local.type);
    json.flag_if_set("parameter", local.is_parameter);
    json.array_if_any("homes", local.homes, [&](const Local::Home& home) {
      json.object([&] {
        write_span_members(json, home.span);
        write_pieces(json, "pieces", home.pieces);
      });
    });
  });
}

Local read_local(const JsonValue& local) {
  return {local["name"].text(), read_type(local["data_type"]), local["parameter"].flag(),
          local["homes"].list([](const JsonValue& home) {
            return Local::Home{read_span(home), home["pieces"].list(read_piece)};
          })};
}

void write_block(JsonText& json, const LexicalBlock& block) {
  json.object([&] {
    json.key("spans").array(
        block.spans, [&](CodeSpan span) { json.object([&] { write_span_members(json, span); }); });
    json.string_if_any("function", block.inlined.function);
    json.string_if_any("called_at", block.inlined.called_at);
    json.flag_if_set("system", block.is_system);
    json.array_if_any("locals", block.locals, [&](const Local& one) { write_local(json, one); });
  });
}

LexicalBlock read_block(const JsonValue& block) {
  return {block["spans"].list(read_span),
          {block["function"].text(), block["called_at"].text()},
          block["system"].flag(),
          block["locals"].list(read_local)};
}

void write_parameter(JsonText& json, const Parameter& one) {
  json.object([&] {
    json.key("name").string(one.name);
    write_type(json.key("data_type"), one.type);
    if (one.reg) json.key("reg").string(register_name(*one.reg, 16));
    if (one.cfa_offset) json.key("cfa_offset").number(*one.cfa_offset);
    write_pieces(json, "pieces", one.pieces);
  });
}

Parameter read_parameter(const JsonValue& one) {
  return {one["name"].text(), read_type(one["data_type"]), find_register(one["reg"].raw_text()),
          one["cfa_offset"].optional(read_offset), one["pieces"].list(read_piece)};
}

void write_variable(JsonText& json, const Variable& one) {
  json.object([&] {
    json.key("name").string(one.name);
    write_type(json.key("data_type"), one.type);
    json.key("base").string(word_for(one.base));
    json.key("offset").number(one.offset);
    json.key("live_from").hex(one.live_from);
    json.key("live_to").hex(one.live_to);
  });
}

Variable read_variable(const JsonValue& one) {
  return {one["name"].text(),         read_type(one["data_type"]), one["base"].word<FrameBase>(),
          read_offset(one["offset"]), one["live_from"].hex(),      one["live_to"].hex()};
}

}  // namespace

void write_members(JsonText& json, const Function& function) {
  json.key("name").string(function.name);
  json.key("module").string(function.module);
  json.key("start").hex(function.range.start);
  json.key("end").hex(function.range.end);
  json.string_if_any("src", function.src);
  json.flag_if_set("system", function.is_system);
  if (function.allocator != Allocator::none)
    json.key("allocator").string(word_for(function.allocator));

  const Type& result = function.result;
  if (result.kind != TypeKind::unknown || result.size != 0 || !result.name.empty())
    write_type(json.key("result"), result);
  write_pieces(json, "result_pieces", function.result_pieces);
  json.array_if_any("parameters", function.parameters,
                    [&](auto& one) { write_parameter(json, one); });
  json.array_if_any("variables", function.variables, [&](auto& one) { write_variable(json, one); });
  json.array_if_any("blocks", function.blocks, [&](auto& one) { write_block(json, one); });
  write_pointees(json, function.pointees);
}

Function read_function(const JsonValue& record) {
  return {.name = record["name"].text(),
          .module = record["module"].text(),
          .range = read_range(record),
          .src = record["src"].text(),
          .result = read_type(record["result"]),
          .parameters = record["parameters"].list(read_parameter),
          .variables = record["variables"].list(read_variable),
          .blocks = record["blocks"].list(read_block),
          .result_pieces = record["result_pieces"].list(read_piece),
          .pointees = read_pointees(record),
          .allocator = record["allocator"].word<Allocator>(),
          .is_system = record["system"].flag()};
}

void write_members(JsonText& json, const Global& global) {
  json.key("name").string(global.name);
  json.key("addr").hex(global.address);
  write_type(json.key("data_type"), global.type);
  write_pointees(json, global.pointees);
}

Global read_global(const JsonValue& record) {
  return {record["name"].text(), record["addr"].address(), read_type(record["data_type"]),
          read_pointees(record)};
}

}  // namespace ripwalk::trace
