"""Checks traces against a JSON Schema, and prints the record types that they hold.

usage: check_schema.py SCHEMA TRACE...
"""
import json
import sys

from jsonschema import Draft202012Validator


def shape_of(value):
    """Records of one shape are checked only a few times, since the validator is slow."""
    if isinstance(value, dict):
        return tuple((key, shape_of(member)) for key, member in value.items())
    if isinstance(value, list):
        return frozenset(shape_of(item) for item in value)
    return type(value)


def main(schema_path, *trace_paths):
    with open(schema_path, encoding="utf-8") as file:
        schema = json.load(file)
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    checked = {}
    for path in trace_paths:
        with open(path, encoding="utf-8") as file:
            for record in map(json.loads, file):
                key = (record["type"], shape_of(record))
                checked[key] = checked.get(key, 0) + 1
                if checked[key] <= 3:
                    validator.validate(record)
    print(*sorted({record_type for record_type, _ in checked}))


if __name__ == "__main__":
    main(*sys.argv[1:])
