"""What an export is asked for."""

from dataclasses import dataclass, fields

from miner.errors import MinerError

PAIR_FORMATS = ("pairs", "cloze", "chat", "discovery", "dissent")
DOCUMENT_FORMATS = ("text", "disrpt", "conll16")
LABELS = ("connective", "sense1", "sense2", "sense3")

# Options that only some formats can honour. The others apply to all.
_FORMATS_OF = {
    "label": ("pairs", "chat", "cloze"),
    "min_words": PAIR_FORMATS,
    "max_words": PAIR_FORMATS,
    "max_length_ratio": PAIR_FORMATS,
    "min_per_label": PAIR_FORMATS,
    "max_per_label": PAIR_FORMATS,
    "balance": PAIR_FORMATS,
    "exclude": PAIR_FORMATS,
    "tag": ("text",),
}


@dataclass(frozen=True)
class ExportOptions:
    """One field for each option of `miner export`. Empty `type` and `sense` select all."""

    format: str = "pairs"
    type: tuple[str, ...] = ()
    sense: tuple[str, ...] = ()
    min_confidence: float = 0.0
    min_argument_confidence: float = 0.0
    validation: float = 0.05
    test: float = 0.05
    label: str = "connective"
    min_words: int = 5
    max_words: int = 50
    max_length_ratio: float = 5.0
    min_per_label: int = 1
    max_per_label: int | None = None
    balance: bool = False
    exclude: tuple[str, ...] = ()
    tag: bool = False

    def check(self) -> None:
        for name, formats in _FORMATS_OF.items():
            if self.format not in formats and getattr(self, name) != getattr(ExportOptions, name):
                raise MinerError(
                    f"{flag(name)} does not apply to --format {self.format}. "
                    f"Leave it out, or choose {', '.join(formats)}."
                )
        for name in ("min_confidence", "min_argument_confidence", "validation", "test"):
            if not 0 <= getattr(self, name) <= 1:
                raise MinerError(f"{flag(name)} is {getattr(self, name)}. Use 0 to 1.")
        for name in ("min_words", "max_length_ratio", "min_per_label", "max_per_label"):
            if getattr(self, name) is not None and not getattr(self, name) >= 1:
                raise MinerError(f"{flag(name)} is {getattr(self, name)}. Use 1 or more.")
        if self.validation + self.test > 1:
            raise MinerError(
                f"--validation {self.validation} and --test {self.test} add up to more than 1. "
                "Lower one."
            )
        if self.min_words > self.max_words:
            raise MinerError(
                f"--min-words {self.min_words} is above --max-words {self.max_words}. Change one."
            )

    def in_effect(self) -> dict[str, object]:
        """The options that this format honours, by flag."""
        return {
            flag(field.name): getattr(self, field.name)
            for field in fields(self)
            if self.format in _FORMATS_OF.get(field.name, (self.format,))
        }


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
