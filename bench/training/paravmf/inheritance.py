"""Going on from a trained model, with a vocabulary and vectors made from other text."""

import torch

from bench.core.errors import BenchError
from bench.systems.paravmf.checkpoint import Checkpoint
from bench.systems.paravmf.vocabulary import FIRST_WORD, UNKNOWN

_TABLE = "head.table"
_BY_WORD = ("source_embeddings.", "head.inputs.", "head.outputs.")  # A row for each word.


@torch.no_grad()
def inherit(new: Checkpoint, old: Checkpoint) -> None:
    """Words that both know keep their rows. New words' vectors are mapped into the old space."""
    ids = torch.tensor(old.lexicon.vocabulary.encode(new.lexicon.vocabulary.words))
    new_words, old_words = FIRST_WORD + (ids != UNKNOWN).nonzero()[:, 0], ids[ids != UNKNOWN]
    new_rows, old_rows = (torch.cat([torch.arange(FIRST_WORD), w]) for w in (new_words, old_words))
    ours, theirs = new.model.state_dict(), old.model.state_dict()
    if _TABLE in ours:
        table, m = ours[_TABLE], theirs[_TABLE].shape[1]
        if table.shape[1] != m:
            raise BenchError(
                f"recipe.start_from has vectors of size {m}, and this recipe of {table.shape[1]}. "
                "Use the recipe.data.vector_size and language_gap that it was trained with."
            )
        if len(new_words) < m:
            raise BenchError(f"The corpora share only {len(new_words)} words with start_from.")
        known, wanted = table[new_words].double(), theirs[_TABLE][old_words].double()
        mapping = torch.linalg.lstsq(known, wanted, driver="gelsd").solution  # [m, m]
        table.copy_(torch.nn.functional.normalize(table.double() @ mapping))
    for name, tensor in ours.items():
        if name.startswith((_TABLE, *_BY_WORD)):
            tensor[new_rows] = theirs[name][old_rows]
        else:
            tensor.copy_(theirs[name])
