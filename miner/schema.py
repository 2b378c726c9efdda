"""The output format. `schemas/` publishes it and docs/output.md explains it."""

import pyarrow as pa

SCHEMA_VERSION = 1

SPANS = pa.list_(pa.struct([("start", pa.int32()), ("end", pa.int32())]))

ORIGIN_FIELDS = [
    pa.field("doc_id", pa.string()),
    pa.field("source", pa.string()),
    pa.field("row", pa.int64()),
]

RELATION_FIELDS = [
    pa.field("type", pa.string()),
    pa.field("connective", pa.string()),
    pa.field("arg1", pa.string()),
    pa.field("arg2", pa.string()),
    pa.field("connective_spans", SPANS),
    pa.field("arg1_spans", SPANS),
    pa.field("arg2_spans", SPANS),
    pa.field("sense", pa.string()),
    pa.field("confidence", pa.float32()),
    pa.field("argument_confidence", pa.float32()),
    pa.field("within_sentence", pa.bool_()),
]

_VERSION = {"discourse_miner.schema_version": str(SCHEMA_VERSION)}

RELATIONS = pa.schema(ORIGIN_FIELDS + RELATION_FIELDS, _VERSION)

DOCUMENTS = pa.schema(
    [*ORIGIN_FIELDS, pa.field("words", pa.int64()), pa.field("skipped", pa.string())], _VERSION
)
