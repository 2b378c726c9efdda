"""Find an encoder's files, in a folder or on the Hugging Face Hub, and its tokenizer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from miner.errors import MinerError

_WEIGHTS, _OLDER_WEIGHTS = "model*.safetensors*", "pytorch_model*.bin*"
_FAST_TOKENIZER = "tokenizer.json"
_TOKENIZER_PARTS = ["tokenizer*", "vocab.*", "merges.txt", "*_tokens*.json", "*.model"]


class Source(NamedTuple):
    """Where an encoder comes from. For a hub model, the commit and the files that it needs."""

    name: str
    revision: str | None = None
    files: Sequence[str] = ()
    weight_bytes: int = 0  # so that a driver can size its pools without a download

    @classmethod
    def find(cls, name: str) -> "Source":
        if Path(name).is_dir():
            return cls(str(Path(name).resolve()), weight_bytes=_weight_bytes(Path(name)))
        from huggingface_hub import snapshot_download

        patterns = ["config.json"]
        with _fetching(name):
            for usual, others in (_FAST_TOKENIZER, _TOKENIZER_PARTS), (_WEIGHTS, [_OLDER_WEIGHTS]):
                folder = Path(snapshot_download(name, allow_patterns=[*patterns, usual]))
                patterns += [usual] if any(folder.glob(usual)) else others
            folder = Path(snapshot_download(name, allow_patterns=patterns))
        files = {path.name for pattern in patterns for path in folder.glob(pattern)}
        return cls(name, folder.name, sorted(files), _weight_bytes(folder))

    def folder(self) -> Path:
        """A local folder as it is; a hub model from this machine's cache, downloaded if need be."""
        if self.revision is None:
            if not Path(self.name).is_dir():
                raise MinerError(f"The model needs its encoder in {self.name}. Put it back there.")
            return Path(self.name)
        from huggingface_hub import hf_hub_download

        with _fetching(self.name):
            # With a commit as the revision, cached files are found without the network.
            paths = [hf_hub_download(self.name, at, revision=self.revision) for at in self.files]
        return Path(paths[0]).parent


def _weight_bytes(folder: Path) -> int:
    files = [*folder.glob(_WEIGHTS)] or folder.glob(_OLDER_WEIGHTS)
    return sum(path.stat().st_size for path in files)


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise MinerError(
            f"Cannot get the encoder {name} ({type(error).__name__}). Check its name and the "
            "network, or point HF_HOME at a cache that holds it. --relations explicit needs none."
        ) from error


class Vocabulary:
    """An encoder's tokenizer. Text never turns into a special piece, whatever it spells."""

    def __init__(self, encoder_folder: Path) -> None:
        if (encoder_folder / _FAST_TOKENIZER).is_file():
            self._tokenizer = Tokenizer.from_file(str(encoder_folder / _FAST_TOKENIZER))
        else:
            from transformers import AutoTokenizer  # takes seconds

            self._tokenizer = AutoTokenizer.from_pretrained(encoder_folder).backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self._added = self._tokenizer.get_added_tokens_decoder()  # the unknown word among them
        masks = [index for index, token in self._added.items() if "mask" in token.content.lower()]
        if not masks:
            raise MinerError(f"{encoder_folder} has no mask token. Use a masked language model.")
        self.mask = masks[0]
        self.opening, self.closing = self._tokenizer.encode("").ids

    def __call__(self, texts: list[str]) -> list[list[int]]:
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def piece_of(self, word: str) -> int | None:
        """The word's piece after a space, if it has just one."""
        (pieces,) = self([f" {word}"])
        return pieces[0] if len(pieces) == 1 and pieces[0] not in self._added else None

    def answer_piece(self, word: str) -> int:
        if (piece := self.piece_of(word)) is None:
            raise MinerError(f"The answer {word!r} is not one token for this encoder. Use another.")
        return piece
