"""GPT-2's loss on a run's sources and on its outputs, in nats a token."""

import argparse
import json
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from bench.data import Example
from bench.selection import select

GPT2 = "openai-community/gpt2"


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a run folder")
    parser.add_argument("--selections", nargs="+", default=["top", "30", "45"])
    arguments = parser.parse_args()
    with (arguments.folder / "candidates.jsonl").open(encoding="utf-8") as file:
        records = [record for record in map(json.loads, file) if record.get("candidates")]
    examples = [Example(str(index), record["source"]) for index, record in enumerate(records)]
    candidates = [[each["text"] for each in record["candidates"]] for record in records]
    columns = {"sources": [example.source for example in examples]}
    for each in select(arguments.selections, candidates, examples):
        columns[each.name] = each.outputs(candidates)

    tokenizer, model = (
        AutoTokenizer.from_pretrained(GPT2),
        AutoModelForCausalLM.from_pretrained(GPT2),
    )
    for name, texts in columns.items():
        total, tokens = 0.0, 0
        for text in texts:
            ids = torch.tensor([tokenizer.bos_token_id, *tokenizer.encode(text)])
            logits = model(ids[None, :-1]).logits[0]
            total += float(torch.nn.functional.cross_entropy(logits, ids[1:], reduction="sum"))
            tokens += len(ids) - 1
        print(f"{name}: {total / tokens:.2f} on {len(texts)} texts")


if __name__ == "__main__":
    main()
