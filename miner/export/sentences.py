"""Turns a relation's arguments into two sentences that do not show where the connective was."""

from collections.abc import Callable
from functools import partial

import polars as pl

from miner.mined import lower_case, one_line, upper_case
from miner.text.language import Language

MASK = "<mask>"

_JOINING = r"[\s,;:—–…]"
# A hyphen that touches a word or a number belongs to it: "-5", "pre-".
_LEADING = rf"^(?:{_JOINING}|[.!?-]+(?:\s|$)|--+|[)\]}}”’»])+"
_TRAILING = rf"(?:{_JOINING}|\s-+|--+|[(\[{{“‘«])+$"
_CLOSERS = r"""["'”’»)\]]*"""


def with_sentences(relations: pl.DataFrame, language: Language) -> pl.DataFrame:
    """Add `sentence1` and `sentence2`, each on one line, capitalised and with a final stop.

    Clauses are made to look like sentences, or their shape alone would tell `because` from
    `however`.
    """
    return relations.with_columns(
        sentence1=_as_sentence(relations, "arg1", language),
        sentence2=_as_sentence(relations, "arg2", language),
    )


def masked_text(relations: pl.DataFrame, language: Language) -> pl.Series:
    """Both arguments in the text's order, with one mask where the connective stands.

    A predicted connective stands before Arg2; a discontinuous one stands at its first part.
    After a predicted one, `common_words` lose their capital, as they do after a written one.
    """
    word = lower_case(pl.col("arg2").str.extract(r"^(\p{Lu}\p{Ll}*)\b"), language)
    recased = word + pl.col("arg2").str.slice(word.str.len_chars())
    is_recased = (pl.col("type") != "explicit") & word.is_in(list(common_words(language)))
    first_start = pl.col("arg1_spans").list.first().struct["start"]
    second_start = pl.col("arg2_spans").list.first().struct["start"]
    parts = relations.select(
        "within_sentence",
        arg2_first=second_start < first_start,
        arg1=one_line(pl.col("arg1")),
        arg2=pl.when(is_recased).then(recased).otherwise("arg2"),
        cut=_chars_before_connective("arg2", part=0).fill_null(0),
    )
    before, after = _halves("arg2")
    masked = one_line(pl.concat_str(before, pl.lit(MASK), after, separator=" "))
    parts = parts.with_columns(arg2=masked)
    first = pl.when("arg2_first").then("arg2").otherwise("arg1")
    second = pl.when("arg2_first").then("arg1").otherwise("arg2")
    first = (
        pl.when(~pl.col("within_sentence"))
        .then(_with_stop(first))
        .when("arg2_first")
        .then(first.str.replace(_TRAILING, "") + ",")
        .otherwise(first)
    )
    text = parts.select(text=first + " " + second)
    return _apply(text, _without_lone_quote, _trimmed, partial(_capitalised, language), _with_stop)


def common_words(language: Language) -> set[str]:
    """The words that have a capital only at the start of a sentence."""
    return {*language.function_words.split(), *language.openers.split()} - {"i"}


def _as_sentence(relations: pl.DataFrame, argument: str, language: Language) -> pl.Series:
    parts = relations.select(argument, cut=_chars_before_connective(argument, part=-1).fill_null(0))
    before, after = _halves(argument)
    # "The plan, however, failed" loses both commas.
    joined = before.str.replace(_TRAILING, "") + " " + after.str.replace(r"^[\s,]+", "")
    text = parts.select(text=pl.when(pl.col("cut") > 0).then(joined).otherwise(argument))
    capitalised = partial(_capitalised, language)
    return _apply(text, one_line, _trimmed, _without_lone_quote, _trimmed, capitalised, _with_stop)


def _apply(text: pl.DataFrame, *steps: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    # One select a step, since a step may use its input several times.
    for step in steps:
        text = text.select(text=step(pl.col("text")))
    return text.to_series()


def _chars_before_connective(argument: str, part: int) -> pl.Expr:
    """The length of the argument's string up to one span of the connective; null if it has none."""
    starts, ends = (
        pl.col(f"{argument}_spans").list.eval(pl.element().struct[edge])
        for edge in ("start", "end")
    )
    connective = pl.col("connective_spans").list.get(part, null_on_oob=True).struct["start"]
    spans_before = (ends - connective.fill_null(0)).list.eval(pl.element() <= 0).list.sum()
    return (ends - starts + 1).list.head(spans_before).list.sum()


def _halves(argument: str) -> tuple[pl.Expr, pl.Expr]:
    text = pl.col(argument)
    return text.str.head(pl.col("cut")), text.str.slice(pl.col("cut"))


def _trimmed(text: pl.Expr) -> pl.Expr:
    return (
        text.str.replace(_LEADING, "")
        .str.replace(_TRAILING, "")
        .str.replace(rf"[,;:]({_CLOSERS})$", "$1")
        .str.replace_all(r" ([,.;:!?])(\s|$)", "$1$2")
    )


def _without_lone_quote(text: pl.Expr) -> pl.Expr:
    """A clause cut from a quotation keeps one of its marks, mostly at its edge."""
    lone = text.str.count_matches('["“”«»]') == 1
    bare = text.str.replace('^["“«]', "").str.replace(r'["”»]([.!?]*)( |$)', "$1$2")
    return pl.when(lone).then(bare).otherwise(text)


def _capitalised(language: Language, text: pl.Expr) -> pl.Expr:
    """A first word with a capital of its own, such as "mRNA", is left alone."""
    opening = text.str.extract(r"""^(["'“‘«(\[]*\p{Ll})\p{Ll}*\b""").fill_null("")
    return upper_case(opening, language) + text.str.slice(opening.str.len_chars())


def _with_stop(text: pl.Expr) -> pl.Expr:
    text = text.str.replace(_TRAILING, "")
    return pl.when(text.str.contains(rf"[.!?。！？]{_CLOSERS}$")).then(text).otherwise(text + ".")
