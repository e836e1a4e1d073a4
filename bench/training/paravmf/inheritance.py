"""Going on from a trained model, with a vocabulary and vectors made from other text."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from bench.core.errors import BenchError
from bench.models.subwords import WORD_START
from bench.systems.paravmf.checkpoint import Checkpoint, Lexicon
from bench.systems.paravmf.vocabulary import FIRST_WORD

_TABLE = "head.table"
_BY_WORD = ("source_embeddings.", "head.inputs.", "head.outputs.")  # A row for each word.


@torch.no_grad()
def inherit(new: Checkpoint, old: Checkpoint) -> None:
    """Words that both know keep their rows. New words' vectors are mapped into the old space."""
    new_rows, old_rows = _shared_rows(new.lexicon, old.lexicon)
    ours, theirs = new.model.state_dict(), old.model.state_dict()
    for name, tensor in ours.items():
        if name.startswith(_BY_WORD):
            tensor[new_rows] = theirs[name][old_rows]
        elif name != _TABLE:
            tensor.copy_(theirs[name])
    if _TABLE not in ours:
        return

    table, old_table = ours[_TABLE], theirs[_TABLE]
    known, wanted = table[new_rows[FIRST_WORD:]].double(), old_table[old_rows[FIRST_WORD:]].double()
    _require_mappable(known, wanted)
    if new.lexicon.subwords and not old.lexicon.subwords:
        # Word vectors lack the noise that sets subwords apart, so ours are only rotated to them.
        left, _, right = torch.linalg.svd(known.T @ wanted)
        table.copy_(table.double() @ left @ right)
        table[:FIRST_WORD] = old_table[:FIRST_WORD]
    else:
        mapping = torch.linalg.lstsq(known, wanted, driver="gelsd").solution  # [m, m]
        table.copy_(normalize(table.double() @ mapping))
        table[new_rows] = old_table[old_rows]


def _shared_rows(new: Lexicon, old: Lexicon) -> tuple[Tensor, Tensor]:
    """The ids in each of what both have, the special tokens first."""
    ours, theirs = _ids_by_unit(new), _ids_by_unit(old)
    shared = [unit for unit in ours if unit in theirs]
    return (
        torch.tensor([*range(FIRST_WORD), *(ours[unit] for unit in shared)]),
        torch.tensor([*range(FIRST_WORD), *(theirs[unit] for unit in shared)]),
    )


def _ids_by_unit(lexicon: Lexicon) -> dict[str, int]:
    """A whole word is spelled as the subword that opens a word, so that the two kinds can meet."""
    mark = "" if lexicon.subwords else WORD_START
    return {mark + unit: i for i, unit in enumerate(lexicon.vocabulary.words, start=FIRST_WORD)}


def _require_mappable(known: Tensor, wanted: Tensor) -> None:
    """Both are [shared words, m]."""
    shared, m = wanted.shape
    if known.shape[1] != m:
        raise BenchError(
            f"recipe.start_from has vectors of size {m}, and this recipe of {known.shape[1]}. "
            "Use the recipe.data.vector_size and language_gap that it was trained with."
        )
    if shared < m:
        raise BenchError(f"The corpora share only {shared} words with start_from.")
