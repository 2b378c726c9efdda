"""The checks that a pair must pass, each on its own."""

import polars as pl

from miner.export.options import ExportOptions
from miner.export.tally import Tally
from miner.mined import lower_case
from miner.text.language import Language

_SIDES = (pl.col("sentence1"), pl.col("sentence2"))
_MIN_LETTER_SHARE = 0.75
_MARKUP = r"</?[A-Za-z][^<>]*>|<\|[^<>]*\|>|&#?[A-Za-z0-9]{2,8};|https?://|www\.|\x{FFFD}"
# English words that the detector may leave in an argument, though they belong to the connective.
_COORDINATORS = "and|but|or"
_MODIFIERS = (  # "only when", "partly because"
    "according|especially|even|just|largely|mainly|merely|not|only|particularly|partly|perhaps"
    "|possibly|precisely|shortly|simply|so far|than|whether"
)
_ADVERBS = (  # "and so", "but rather"
    "Also|Consequently|Else|Hence|However|Instead|Rather|So|Then|Therefore|Thus|Yet"
)
_JOIN_CHARS = 40  # longer than any connective
# How many connectives to either side are checked for sharing a relation's arguments.
_NEIGHBOURS = (-2, -1, 1, 2)


def with_second_connective(relations: pl.DataFrame) -> pl.DataFrame:
    """Add `second_connective`: another connective links these arguments, from inside Arg2.

    In "A, and then B" the pair for `and` still says "then". Needs all of a document's relations,
    so it runs before any are removed.
    """
    places = relations.with_row_index("index").select(
        "index",
        "source",
        "row",
        at=_edge("connective_spans", "start"),
        start1=_edge("arg1_spans", "start"),
        end1=_edge("arg1_spans", "end"),
        start2=_edge("arg2_spans", "start"),
        end2=_edge("arg2_spans", "end"),
    )

    def shares_arguments(step: int) -> pl.Expr:
        def other(column: str) -> pl.Expr:
            return pl.col(column).shift(step)

        return pl.all_horizontal(
            other("source") == pl.col("source"),
            other("row") == pl.col("row"),
            other("at").is_between("start2", "end2", closed="left"),
            other("start1") < pl.col("end1"),
            other("end1") > pl.col("start1"),
        )

    shared = (
        places.sort("source", "row", pl.coalesce("at", "start2"), "index")
        .filter(pl.any_horizontal(shares_arguments(step) for step in _NEIGHBOURS))
        .get_column("index")
    )
    return relations.with_columns(second_connective=pl.int_range(pl.len()).is_in(shared.implode()))


def keep_sound_pairs(
    pairs: pl.DataFrame, options: ExportOptions, language: Language, tally: Tally
) -> pl.DataFrame:
    """Also adds `key1` and `key2`: each side without case, spacing or punctuation."""
    words = [side.str.count_matches(r"[\p{L}\p{N}]\S*") for side in _SIDES]
    keys = [_key(side, language) for side in _SIDES]
    pairs = pairs.with_columns(words1=words[0], words2=words[1], key1=keys[0], key2=keys[1])
    shorter, longer = pl.min_horizontal("words1", "words2"), pl.max_horizontal("words1", "words2")
    checks = {
        f"A side under {options.min_words} words": shorter >= options.min_words,
        f"A side over {options.max_words} words": longer <= options.max_words,
        f"One side over {options.max_length_ratio:g} times the other": (
            longer <= shorter * options.max_length_ratio
        ),
        "Markup, a link or a broken character": ~pl.any_horizontal(
            side.str.contains(_MARKUP) for side in _SIDES
        ),
        "Too few letters": pl.all_horizontal(_mostly_letters(side) for side in _SIDES),
        "Unbalanced brackets or quotes": pl.all_horizontal(_balanced(side) for side in _SIDES),
        "Both sides the same": pl.col("key1") != pl.col("key2"),
        "A connective left in the pair": ~pl.any_horizontal(
            "second_connective", _repeats_connective(language), _has_part_of_connective()
        ),
    }
    for reason, condition in checks.items():
        pairs = tally.keep(pairs, condition, reason)
    return pairs


def _key(text: pl.Expr, language: Language) -> pl.Expr:
    return lower_case(text.str.normalize("NFKC"), language).str.replace_all(
        r"[^\p{L}\p{M}\p{N}]+", ""
    )


def _edge(spans: str, edge: str) -> pl.Expr:
    return pl.col(spans).list.get(0 if edge == "start" else -1, null_on_oob=True).struct[edge]


def _mostly_letters(side: pl.Expr) -> pl.Expr:
    visible = side.str.len_chars() - side.str.count_matches(" ", literal=True)
    return side.str.count_matches(r"[^\p{L}\p{M} ]") <= (1 - _MIN_LETTER_SHARE) * visible


def _balanced(side: pl.Expr) -> pl.Expr:
    def count(marks: str) -> pl.Expr:
        return side.str.count_matches(marks, literal=True)

    # Quotes are counted together, since web text opens with one kind and closes with another.
    return pl.all_horizontal(
        side.str.count_matches('["“”„«»]') % 2 == 0,
        *(count(opening) == count(closing) for opening, closing in ("()", "[]", "{}")),
    )


def _repeats_connective(language: Language) -> pl.Expr:
    """The connective's own words stand where the sides meet."""

    def words(text: pl.Expr) -> pl.Expr:
        return (" " + lower_case(text, language) + " ").str.replace_all(r"\W+", " ")

    connective = words(pl.col("connective"))
    end, start = words(_SIDES[0].str.tail(_JOIN_CHARS)), words(_SIDES[1].str.head(_JOIN_CHARS))
    return (connective != " ") & (end.str.ends_with(connective) | start.str.starts_with(connective))


def _has_part_of_connective() -> pl.Expr:
    """The "only" of "only when" tells the label nearly as well as "when" does."""
    first = pl.col("arg2_spans").list.first()
    # Arg2 is in pieces if it has words before its connective.
    first_piece = pl.col("arg2").str.head(first.struct["end"] - first.struct["start"])
    return pl.any_horizontal(
        _SIDES[0].str.contains(rf" (?:{_COORDINATORS})\.$"),
        pl.col("arg1").str.contains(rf"\s(?:{_MODIFIERS})$"),
        first_piece.str.contains(rf"(?i)^(?:{_MODIFIERS})$"),
        _SIDES[1].str.contains(rf"^(?:{_ADVERBS})[ ,]"),
    )
